package spectrum

import (
	"fmt"
	"math"
)

// Kinetic is the spectrum of kinetic Langevin dynamics on the unit Gaussian: r″ + γr′ + r = 0, r(0) = 1, r′(0) = 0.
// Its values have a relative error near 10⁻¹⁵, and up to 10⁻¹⁶/γ close to the resonances of a weak friction.
//
// The products rⁿ⁻ᵏ(r′)ᵏ obey a tridiagonal system, so Sₙ(ξ) = 2 Re 1/z₀ for the continued fraction
// zₖ = iξ + kγ + (k+1)(n−k)/zₖ₊₁. Its real parts are sums of positive terms, and critical damping is no special case.
type Kinetic struct{ friction float64 }

// NewKinetic returns the spectrum at the friction γ.
func NewKinetic(friction float64) (Kinetic, error) {
	return Kinetic{friction}, checkFriction(friction, 1e-30, 1e30)
}

// Correlation returns r(t).
func (s Kinetic) Correlation(t float64) float64 {
	t, half := math.Abs(t), s.friction/2
	gap := math.Sqrt(math.Abs((1 - half) * (1 + half)))
	switch {
	case half < 1:
		sin, cos := math.Sincos(gap * t)
		return math.Exp(-half*t) * (cos + half*sin/gap)
	case half == 1:
		return (1 + t) * math.Exp(-t)
	}
	slow := 1 / (half + gap)
	return math.Exp(-slow*t) * (1 - slow*math.Expm1(-2*gap*t)/(2*gap))
}

// Levels returns how many levels of the continued fraction matter at degree n. Each takes a few nanoseconds.
func (s Kinetic) Levels(n int) int {
	const always = 40
	if n <= always {
		return n
	}
	root := math.Cbrt(60 * math.Sqrt(float64(n)) / s.friction)
	return int(min(float64(n), always+math.Ceil(root*root)))
}

func (s Kinetic) check(n int, xi float64) (levels int, err error) {
	const maxLevels = 20_000_000
	if s.friction == 0 {
		_, err := NewKinetic(0)
		return 0, err
	}
	if err := checkPoint(n, xi); err != nil {
		return 0, err
	}
	if levels = s.Levels(n); levels > maxLevels {
		return 0, fmt.Errorf("degree %d is too high for a friction as weak as %g: give a degree up to %d",
			n, s.friction, maxLevels)
	}
	return levels, nil
}

// Density returns Sₙ(ξ).
func (s Kinetic) Density(n int, xi float64) (float64, error) {
	levels, err := s.check(n, xi)
	if err != nil {
		return 0, err
	}
	gamma, degree, square := s.friction, float64(n), xi*xi
	x, y := float64(levels)*gamma, 1.0 // z = x + iξy
	for k := float64(levels - 1); k >= 0; k-- {
		t := (k + 1) * (degree - k) / (x*x + square*y*y)
		x, y = k*gamma+t*x, 1-t*y
	}
	return 2 * x / (x*x + square*y*y), nil
}

// Drop returns Sₙ(0) − Sₙ(ξ).
func (s Kinetic) Drop(n int, xi float64) (float64, error) {
	excess, err := s.ScaledDrop(n, xi)
	return xi * xi * excess, err
}

// ScaledDrop returns (Sₙ(0) − Sₙ(ξ))/ξ², which is −Sₙ″(0)/2 at ξ = 0. Degree n is harmed where it is negative.
func (s Kinetic) ScaledDrop(n int, xi float64) (float64, error) {
	levels, err := s.check(n, xi)
	if err != nil {
		return 0, err
	}
	gamma, degree, square := s.friction, float64(n), xi*xi
	if n == 1 {
		density, err := s.Density(1, xi)
		return density * (square + s.margin()), err
	}
	if s.ringing(n) {
		p, err := s.inManyBits(n, xi)
		return p.drop, err
	}
	// w is z at ξ = 0, and u is (x − w)/ξ².
	x, y, u := float64(levels)*gamma, 1.0, 0.0
	w := x
	for k := float64(levels - 1); k >= 0; k-- {
		b := (k + 1) * (degree - k)
		t := b / (x*x + square*y*y)
		u, x, y, w = -t*(x*u+y*y)/w, k*gamma+t*x, 1-t*y, k*gamma+b/w
	}
	return 2 * (x*u + y*y) / ((x*x + square*y*y) * w), nil
}

// margin returns γ² − 2 with a single rounding, so that its sign is exact.
func (s Kinetic) margin() float64 { return math.FMA(s.friction, s.friction, -2) }

// Derivatives returns Sₙ′(ξ) and Sₙ″(ξ).
func (s Kinetic) Derivatives(n int, xi float64) (first, second float64, err error) {
	levels, err := s.check(n, xi)
	if err != nil {
		return 0, 0, err
	}
	gamma, degree := s.friction, float64(n)
	if n == 1 { // S₁ = 2γ/(1 + (γ² − 2)ξ² + ξ⁴), equation (8)
		density, err := s.Density(1, xi)
		inverse := density / (2 * gamma)
		slope, bend := 2*xi*(s.margin()+2*xi*xi)*inverse, (2*s.margin()+12*xi*xi)*inverse
		return -density * slope, density * (2*slope*slope - bend), err
	}
	if s.ringing(n) {
		p, err := s.inManyBits(n, xi)
		return p.first, p.second, err
	}
	z, dz, ddz := complex(float64(levels)*gamma, xi), 1i, 0i
	for k := float64(levels - 1); ; k-- {
		inverse := complex(real(z), -imag(z)) * complex(1/(real(z)*real(z)+imag(z)*imag(z)), 0)
		ratio := dz * inverse
		slope, bend := -ratio*inverse, (2*ratio*ratio-ddz*inverse)*inverse // of 1/z
		if k < 0 {
			return 2 * real(slope), 2 * real(bend), nil
		}
		b := complex((k+1)*(degree-k), 0)
		z, dz, ddz = complex(k*gamma, xi)+b*inverse, 1i+b*slope, b*bend
	}
}

// ringing reports whether rⁿ is so little damped that drops and derivatives, which lose a factor (nγ)², need more bits.
func (s Kinetic) ringing(n int) bool { return float64(n)*s.friction < 3e-3 }

// inManyBits returns the derivatives, and the drop over ξ².
func (s Kinetic) inManyBits(n int, xi float64) (point, error) {
	const maxDegree = 20_000
	if n > maxDegree {
		return point{}, fmt.Errorf("degree %d is too high for a friction as weak as %g: give a degree up to %d",
			n, s.friction, maxDegree)
	}
	if tiny := 1e-10 * s.friction; math.Abs(xi) < tiny { // Sₙ is a parabola here
		p, err := s.inManyBits(n, tiny)
		p.first *= xi / tiny
		return p, err
	}
	bits := uint(192 - 4*math.Ilogb(s.friction))
	one, unit, gamma := newWide(1, bits), newWide(1i, bits), newWide(complex(s.friction, 0), bits)
	turn := newWide(complex(0, xi), bits)
	w, dz, ddz := gamma.scale(n, 1), unit, newWide(0, bits)
	z := w.add(turn)
	for k := n - 1; ; k-- {
		inverse := one.quo(z)
		ratio := dz.mul(inverse)
		fall, bend := ratio.mul(inverse), ratio.mul(ratio).scale(2, 1).sub(ddz.mul(inverse)).mul(inverse)
		if k < 0 {
			drop := real(one.quo(w).sub(inverse).float()) / (xi * xi)
			return point{drop: 2 * drop, first: -2 * real(fall.float()), second: 2 * real(bend.float())}, nil
		}
		b, damping := (k+1)*(n-k), gamma.scale(k, 1)
		z, w = damping.add(turn).add(inverse.scale(b, 1)), damping.add(one.quo(w).scale(b, 1))
		dz, ddz = unit.sub(fall.scale(b, 1)), bend.scale(b, 1)
	}
}

// Verdict is SinglePeaked exactly when γ ≥ √2 (Theorem 1). [math.Sqrt2] rounds up, and passes.
func (s Kinetic) Verdict() Verdict {
	if s.margin() >= 0 {
		return Verdict{Shape: SinglePeaked}
	}
	return Verdict{Rises, math.Sqrt(-s.margin()/2) / 2} // halfway to the peak
}
