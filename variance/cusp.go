package variance

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/gyre-sampler/gyre/spectrum"
)

// A Cusp is the curve V(μ) = Σ m⁻ᵖ S₂ₘ(2mμ) of Proposition 6, summed over all m ≥ 1 to about ten digits. Its
// observable is Σ m^(−p/2) φ₂ₘ, where φₙ is Re (q₁ + iq₂)ⁿ at unit variance, in a plane of speed 1. For p ≤ 3/2 it
// has no second derivative at 0.
type Cusp struct {
	spectrum        spectrum.Kinetic
	friction, power float64
}

const (
	lastCuspTerm = spectrum.MaxDegree/2 - 4
	// leastCuspRotation is where the terms that matter, near 1/μ², approach the last.
	leastCuspRotation = 1e-5
)

// NewCusp returns the curve for the power p at the friction γ.
func NewCusp(friction, power float64) (Cusp, error) {
	if !(power > 1 && power <= 100) {
		return Cusp{}, fmt.Errorf("the power of the cusp is %g: give one above 1 and up to 100", power)
	}
	if !(friction >= 0.01 && friction <= 100) {
		return Cusp{}, fmt.Errorf("the friction is %g: for a cusp, give one from 0.01 to 100", friction)
	}
	s, err := spectrum.NewKinetic(friction)
	return Cusp{s, friction, power}, err
}

// At returns V(μ).
func (c Cusp) At(rotation float64) (float64, error) {
	end := c.end(rotation)
	sum, err := c.sum(c.spectrum.Density, rotation, end)
	return sum + c.beyond(rotation, end), err
}

// Drop returns V(0) − V(μ), without subtracting the two.
func (c Cusp) Drop(rotation float64) (float64, error) {
	end := max(c.end(0), c.end(rotation))
	sum, err := c.sum(c.spectrum.Drop, rotation, end)
	return sum + (c.beyond(0, end) - c.beyond(rotation, end)), err
}

// Curvature returns V″(0), which is −∞ for p ≤ 3/2.
func (c Cusp) Curvature() (float64, error) {
	if c.power <= 1.5 {
		return math.Inf(-1), nil
	}
	end := min(100*c.end(0), lastCuspTerm)
	sum, err := c.sum(func(n int, _ float64) (float64, error) {
		drop, err := c.spectrum.ScaledDrop(n, 0)
		return 2 * float64(n) * float64(n) * drop, err
	}, 0, end)
	// −Sₙ″(0) = √(2π) n^(−3/2) + 8γ/(3n²) + …
	return -sum - 2*math.SqrtPi*c.tail(-0.5, end) - 8*c.friction/3*c.tail(0, end), err
}

// Law returns the form (18) or (20) that V(0) − V(μ) takes as μ → 0, or NaN for p > 3/2.
func (c Cusp) Law(rotation float64) float64 {
	mu, p := math.Abs(rotation), c.power
	switch {
	case p > 1.5:
		return math.NaN()
	case p == 1.5 && mu > 0:
		return -2 * math.SqrtPi * mu * mu * math.Log(mu)
	case mu == 0:
		return 0
	}
	return math.SqrtPi * math.Gamma(1.5-p) * math.Pow(mu, 2*p-1) / (p - 0.5)
}

// direct returns how many terms are added one by one. Later ones are smooth in m, as the oscillator's echoes have
// died out.
func (c Cusp) direct() float64 { return math.Ceil(max(512, 12/c.friction)) }

// end returns the m from which on S₂ₘ(2mμ) has its limiting form.
func (c Cusp) end(rotation float64) float64 {
	end := 1e8 * max(1, c.friction*c.friction)
	if mu := math.Abs(rotation); mu > 0 {
		end = max(400/(mu*mu), 1000*c.friction/mu, 1000/mu, 100*c.direct())
	}
	return min(end, lastCuspTerm)
}

// tail returns the integral of m^(−p−k) from end on.
func (c Cusp) tail(k, end float64) float64 { return math.Pow(end, 1-c.power-k) / (c.power + k - 1) }

// beyond sums the terms from end on, by Sₙ(0) = √(2π/n) + 2γ/(3n) + … and Sₙ(ξ) = 2nγ/ξ⁴ + ….
func (c Cusp) beyond(rotation, end float64) float64 {
	if rotation == 0 {
		return math.SqrtPi*c.tail(0.5, end) + c.friction/3*c.tail(1, end)
	}
	return c.friction / 4 * c.tail(3, end) / math.Pow(rotation, 4)
}

// sum adds m⁻ᵖ f(2m, 2mμ) up to end: the first terms directly, and the rest by the Euler–Maclaurin formula.
func (c Cusp) sum(f func(n int, xi float64) (float64, error), rotation, end float64) (sum float64, err error) {
	if mu := math.Abs(rotation); mu != 0 && !(mu >= leastCuspRotation && mu <= 1e12) {
		return 0, fmt.Errorf("the rotation is %g: for a cusp, give 0 or one from %g to 1e12", rotation, leastCuspRotation)
	}
	term := func(m float64) float64 {
		value, fault := f(2*int(m), 2*m*rotation)
		err = cmp.Or(err, fault)
		return value * math.Pow(m, -c.power)
	}
	between := func(x float64) float64 { // interpolates, as degrees are whole numbers
		m := math.Floor(x)
		t := x - m
		if m > 1e6 {
			return (1-t)*term(m) + t*term(m+1)
		}
		return (t+1)*(t-2)/2*((t-1)*term(m)-t*term(m+1)) + t*(t-1)/6*((t+1)*term(m+2)-(t-2)*term(m-1))
	}
	last := c.direct()
	sum = (term(last+1) - term(last)) / 24
	for m := last; m >= 1; m-- {
		sum += term(m)
	}
	const panel, nodes = 1.5, 10 // in log m
	for from := math.Log(last + 0.5); from < math.Log(end); from += panel {
		sum += quad.Fixed(func(u float64) float64 { return math.Exp(u) * between(math.Exp(u)) },
			from, min(from+panel, math.Log(end)), nodes, quad.Legendre{}, 0)
	}
	return sum, err
}
