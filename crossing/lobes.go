package crossing

import "math/big"

// lobes bounds |r(t)|ⁿ by a row of Gaussian bumps, one for each half period T = π/Ω of the correlation r, where
// Ω² = 1 − γ²/4. Bump m has the variance s² = 1/(nΩ²) and the height qᵐ, with q = exp(−nγT/2). docs/crossings.md has
// the proofs. Every bound grows with q, so an upper bound on q serves.
type lobes struct {
	n                    enclosure
	gamma, omega, period enclosure
	q                    enclosure
}

// newLobes needs a friction below 2.
func newLobes(friction *big.Rat, degree int) lobes {
	l := lobes{n: exactly(float64(degree)), gamma: enclose(friction)}
	l.omega = product(l.gamma, l.gamma, exactly(0.25)).complement().sqrt()
	l.period = pi.over(l.omega)
	l.q = product(l.n, l.gamma, l.period, exactly(0.5)).decayBound()
	return l
}

// endsHarm reports whether the first lobe outweighs all the negative ones, which proves that neither this degree nor
// any higher one has a crossing.
func (l lobes) endsHarm() bool {
	one, q2 := exactly(1), l.q.power(2)
	negative := product(l.q, q2.polynomial(1, 6, 1)).over(q2.complement().power(3)) // Σ m²qᵐ over odd m
	left := product(l.n.polynomial(5, 2), sum(one, exactly(0.5).over(l.n)), sum(pi.power(2), one.over(l.n)), negative)
	return left.high < l.omega.power(3).low
}

// tailDegree returns the least odd degree that ends the harm.
func tailDegree(friction *big.Rat) int {
	// Once the inequality holds it goes on holding, so the degree can be bisected for.
	low, high := -1, 1
	for !newLobes(friction, high).endsHarm() {
		low, high = high, 2*high+1
	}
	for high-low > 2 {
		if middle := (low+high)/2 | 1; newLobes(friction, middle).endsHarm() {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// A curvature bounds how the drop Δ(ξ) = Sₙ(0) − Sₙ(ξ) can bend: |Δ″| ≤ 2·second, and |(Δ/ξ²)″| ≤ fourth/6. The two are
// at least the integrals of t²|r|ⁿ and t⁴|r|ⁿ over t ≥ 0.
type curvature struct{ second, fourth float64 }

func (l lobes) curvature() curvature {
	s2, t2, rest := exactly(1).over(product(l.n, l.omega.power(2))), l.period.power(2), l.q.complement()
	mass := product(exactly(2), pi, s2).sqrt()
	// The sums of qᵐ, m²qᵐ and m⁴qᵐ over the bumps, of which the first is half a one.
	z0 := sum(exactly(0.5), l.q.over(rest))
	z2 := l.q.polynomial(0, 1, 1).over(rest.power(3))
	z4 := l.q.polynomial(0, 1, 11, 11, 1).over(rest.power(5))
	second := sum(product(z0, s2), product(z2, t2))
	fourth := sum(product(exactly(3), z0, s2, s2), product(exactly(6), z2, t2, s2), product(z4, t2, t2))
	return curvature{product(mass, second).high, product(mass, fourth).high}
}

// cutoff returns a frequency beyond which Sₙ stays below the given positive value.
//
// Sₙ/2π is the density of a sum of n draws from S₁/2π, one of which is at least ξ/n in size. So for ξ > n it is at most
// 2γn/((ξ/n)² − 1)².
func (l lobes) cutoff(value float64) float64 {
	return product(l.n, sum(exactly(1), product(exactly(2), l.gamma, l.n).over(exactly(value)).sqrt()).sqrt()).high
}
