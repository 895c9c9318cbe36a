package variance

import (
	"math"
	"math/cmplx"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

// modal is the eigenvector route. The covariance of a polynomial is a sum of exponentials, and a clock sums each in
// closed form, so a rotation costs one pass over the terms.
type modal struct {
	clock  clock
	smooth bool // f depends on position alone, so the covariance of each band is flat at lag 0
	bands  []band
	still  estimate // the bands of frequency 0, which no rotation changes
	cost   float64  // of one rotation, roughly in nanoseconds
}

func newModal(bands []band, c clock, smooth bool) *modal {
	m := &modal{clock: c, smooth: smooth}
	termCost := 2.0
	switch {
	case c.spacing > 0:
		bands, termCost = foldRates(bands, c.spacing), 4
	case !c.continuous():
		termCost = 10
		for i, b := range bands {
			bands[i].ends = make([]complex128, len(b.terms))
			for j, t := range b.terms {
				bands[i].ends[j] = cmplx.Exp(-t.rate * complex(c.horizon, 0))
			}
		}
	}
	for _, b := range bands {
		if b.frequency == 0 {
			m.still = m.still.plus(m.sum(b, 0))
		} else {
			m.bands, m.cost = append(m.bands, b), m.cost+termCost*float64(len(b.terms))
		}
	}
	return m
}

// foldRates replaces each rate l by tanh(lΔ/2), which is all that a sum over the lags needs.
func foldRates(bands []band, spacing float64) (folded []band) {
	for _, b := range bands {
		terms := make([]term, len(b.terms))
		for i, t := range b.terms {
			sin, cos := math.Sincos(imag(t.rate) * spacing / 2)
			tanh := math.Tanh(real(t.rate) * spacing / 2)
			terms[i] = term{t.share, complex(tanh*cos, sin) / complex(cos, tanh*sin)}
		}
		b.terms = terms
		folded = append(folded, b)
	}
	return folded
}

func (m *modal) at(rotation float64) estimate {
	total := m.still
	for _, b := range m.bands {
		total = total.plus(m.sum(b, rotation*b.frequency))
	}
	switch {
	case m.clock.spacing > 0 && math.Abs(total.value) <= 4*total.rounding:
		return estimate{} // such as BAOAB's at half a turn a step
	case total.within(precise) || !m.smooth || !m.clock.continuous():
		return total
	}
	total = m.still
	for _, b := range m.bands {
		xi := rotation * b.frequency
		total = total.plus(m.sum(b, xi).better(b.scaled(sumFar(b.terms, xi))))
	}
	return total
}

// scaled takes the sum of a band's terms and of their sizes.
func (b band) scaled(sum, size float64) estimate {
	return estimate{b.weight * sum, b.weight * size * linalg.Epsilon * float64(b.degree)}
}

func (m *modal) sum(b band, xi float64) estimate {
	switch {
	case m.clock.spacing > 0:
		sum, size := sumRegular(b.terms, xi*m.clock.spacing)
		return b.scaled(m.clock.spacing*sum, m.clock.spacing*size)
	case m.clock.continuous():
		return b.scaled(sumContinuous(b.terms, xi))
	}
	return b.scaled(sumFinite(b, xi, m.clock.horizon))
}

func taxicab(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }

// sumOf returns Re Σ share·f(rate), and the sum of the terms' sizes.
func sumOf(terms []term, f func(rate complex128) complex128) (sum, size float64) {
	for _, t := range terms {
		value := t.share * f(t.rate)
		sum, size = sum+real(value), size+taxicab(value)
	}
	return sum, size
}

// sumContinuous is [sumOf] for 2/(rate + iξ), written out because a curve spends its time here.
func sumContinuous(terms []term, xi float64) (sum, size float64) {
	for _, t := range terms {
		re, im := real(t.rate), imag(t.rate)+xi
		scale := 2 / (re*re + im*im)
		along, across := real(t.share)*re, imag(t.share)*im
		sum += (along + across) * scale
		size += math.Abs(real(t.share)*im) * scale
		size += (math.Abs(along) + math.Abs(across)) * scale
	}
	return sum, size
}

// sumFar is [sumContinuous] less the first three powers of 1/ξ. They add up to 0 for a covariance that is flat at
// lag 0, but their rounding would swamp a variance that falls as ξ⁻⁴.
func sumFar(terms []term, xi float64) (sum, size float64) {
	return sumOf(terms, func(rate complex128) complex128 {
		ratio := complex(real(rate)/xi, imag(rate)/xi)
		return -2i * ratio * ratio * ratio / (rate + complex(0, xi))
	})
}

// sumRegular is [sumOf] for coth((lΔ + iθ)/2), the sum of exp(−(lΔ + iθ)k) over both sides. Rates are tanh(lΔ/2).
func sumRegular(terms []term, theta float64) (sum, size float64) {
	sin, cos := math.Sincos(theta / 2)
	for _, t := range terms {
		re, im := real(t.rate)*cos, imag(t.rate)*cos+sin
		value := t.share * complex(cos-imag(t.rate)*sin, real(t.rate)*sin) * complex(re, -im)
		scale := 1 / (re*re + im*im)
		sum, size = sum+real(value)*scale, size+taxicab(value)*scale
	}
	return sum, size
}

// sumFinite is [sumOf] for twice the integral of (1 − t/T)exp(−(rate + iξ)t) up to the horizon T.
func sumFinite(b band, xi, horizon float64) (sum, size float64) {
	turn := cmplx.Rect(1, -xi*horizon)
	for i, t := range b.terms {
		x := complex(real(t.rate)*horizon, (imag(t.rate)+xi)*horizon)
		value := t.share * rampIntegral(0, x, b.ends[i]*turn)
		sum, size = sum+real(value), size+taxicab(value)
	}
	return 2 * horizon * sum, 2 * horizon * size
}

// rampIntegral returns the integral of uᵏ(1 − u)exp(−xu) over [0, 1], for k ≤ 2 and Re x ≥ 0. end is exp(−x).
func rampIntegral(k int, x, end complex128) complex128 {
	if taxicab(x) < 2 {
		sum, power := 0i, 1+0i
		for j := 0; taxicab(power) > 1e-18; j++ {
			sum += power * complex(1/float64((j+k+1)*(j+k+2)), 0)
			power *= x * complex(-1/float64(j+1), 0)
		}
		return sum
	}
	scale := 1 / (real(x)*real(x) + imag(x)*imag(x))
	inverse := complex(real(x)*scale, -imag(x)*scale)
	moment := (1 - end) * inverse // of uʲ
	for j := 1; ; j++ {
		next := (complex(float64(j), 0)*moment - end) * inverse
		if j > k {
			return moment - next
		}
		moment = next
	}
}

// weighted returns the sum over the turning bands of factor(band)·Re Σ share·f(rate).
func (m *modal) weighted(factor func(band) float64, f func(rate complex128) complex128) (total estimate) {
	for _, b := range m.bands {
		sum, size := sumOf(b.terms, f)
		total = total.plus(b.scaled(factor(b)*sum, factor(b)*size))
	}
	return total
}

func (m *modal) curvature() estimate {
	spacing, horizon := m.clock.spacing, m.clock.horizon
	return m.weighted(func(b band) float64 { return b.frequency * b.frequency }, func(rate complex128) complex128 {
		switch {
		case spacing > 0:
			return complex(-spacing*spacing*spacing/2, 0) * (1 - rate*rate) / (rate * rate * rate)
		case m.clock.continuous():
			return -4 / (rate * rate * rate)
		}
		x := rate * complex(horizon, 0)
		return complex(-2*horizon*horizon*horizon, 0) * rampIntegral(2, x, cmplx.Exp(-x))
	})
}

func (m *modal) regularity() estimate {
	return m.weighted(func(b band) float64 { return b.frequency * b.frequency * math.Pow(float64(b.degree), -1.5) },
		func(complex128) complex128 { return 1 })
}

func (m *modal) tail() estimate {
	return m.weighted(func(b band) float64 { return math.Pow(b.frequency, -4) },
		func(rate complex128) complex128 { return -2 * rate * rate * rate })
}
