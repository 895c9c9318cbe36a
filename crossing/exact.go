package crossing

import (
	"math/big"
)

// An exactSpectrum evaluates Sₙ at a rational friction without rounding.
type exactSpectrum struct {
	friction *big.Rat
	degree   int
	atZero   fraction
}

// A fraction is not reduced, since the common factors would cost more to find than to carry. Its denominator is
// positive.
type fraction struct{ numerator, denominator *big.Int }

func newExactSpectrum(friction *big.Rat, degree int) exactSpectrum {
	s := exactSpectrum{friction: friction, degree: degree}
	s.atZero = s.density(new(big.Rat))
	return s
}

// Density returns Sₙ(ξ) exactly, for a positive friction and a positive degree. The work grows as n².
func Density(friction *big.Rat, n int, xi *big.Rat) *big.Rat {
	f := exactSpectrum{friction: friction, degree: n}.density(xi)
	return new(big.Rat).SetFrac(f.numerator, f.denominator)
}

// density runs the continued fraction of [spectrum.Kinetic] in Gaussian integers. With l a common denominator of γ and
// ξ, u/v is l·zₖ.
func (s exactSpectrum) density(xi *big.Rat) fraction {
	var l, l2, gamma, frequency big.Int
	l.Mul(s.friction.Denom(), xi.Denom())
	l2.Mul(&l, &l)
	gamma.Mul(s.friction.Num(), xi.Denom())
	frequency.Mul(xi.Num(), s.friction.Denom())

	// Each is a real and an imaginary part.
	u, v, next := &[2]big.Int{*big.NewInt(1)}, new([2]big.Int), new([2]big.Int)
	var damping, coupling, term, small big.Int
	for k := int64(s.degree); k >= 0; k-- {
		damping.Mul(&gamma, small.SetInt64(k))
		coupling.Mul(&l2, small.SetInt64((k+1)*(int64(s.degree)-k)))
		for i := range next {
			next[i].Mul(&damping, &u[i])
			next[i].Add(&next[i], term.Mul(&coupling, &v[i]))
		}
		next[0].Sub(&next[0], term.Mul(&frequency, &u[1]))
		next[1].Add(&next[1], term.Mul(&frequency, &u[0]))
		u, v, next = next, u, v
	}

	dot := func(a, b *[2]big.Int) *big.Int {
		total := new(big.Int).Mul(&a[0], &b[0])
		return total.Add(total, term.Mul(&a[1], &b[1]))
	}
	numerator := dot(v, u)
	return fraction{numerator.Mul(numerator, l.Lsh(&l, 1)), dot(u, u)}
}

// drop returns a lower bound on Sₙ(0) − Sₙ(ξ), which is positive only if that is.
func (s exactSpectrum) drop(xi float64) (atLeast float64, positive bool) {
	at := s.density(new(big.Rat).SetFloat64(xi))
	difference := new(big.Int).Mul(s.atZero.numerator, at.denominator)
	difference.Sub(difference, at.numerator.Mul(at.numerator, s.atZero.denominator))
	return fraction{difference, at.denominator.Mul(at.denominator, s.atZero.denominator)}.floor(), difference.Sign() > 0
}

// floor returns the largest float that is at most f. Below 10⁻³⁰⁸ it may round up, but every bound that the proof
// compares it with is far above that.
func (f fraction) floor() float64 {
	const bits = 53
	quotient := new(big.Float).SetPrec(bits).SetMode(big.ToNegativeInf)
	v, _ := quotient.Quo(new(big.Float).SetInt(f.numerator), new(big.Float).SetInt(f.denominator)).Float64()
	return v
}
