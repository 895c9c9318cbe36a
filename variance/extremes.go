package variance

import (
	"math"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

// A quantity is a property of a matched system's curve, as each route gives it. lags may be nil.
type quantity struct {
	spectral func(*spectral) (estimate, error)
	modal    func(*modal) estimate
	lags     func(*lags) (estimate, error)
}

var (
	limit      = quantity{(*spectral).limit, func(m *modal) estimate { return m.still }, (*lags).limit}
	curvature  = quantity{(*spectral).curvature, (*modal).curvature, (*lags).curvature}
	regularity = quantity{(*spectral).regularity, (*modal).regularity, (*lags).regularity}
)

func (c *Curve) routesTo(q quantity) (routes []route) {
	if c.spectral != nil {
		routes = append(routes, func() (estimate, error) { return q.spectral(c.spectral) })
	}
	if c.subject != nil && !c.system.Matched() {
		return []route{func() (estimate, error) {
			return estimate{}, undefined("the rotation does not commute with the rest of the dynamics, so the theory " +
				"of small and large rotations does not apply")
		}}
	}
	routes = append(routes, through(c.modal, func(m *modal) (estimate, error) { return q.modal(m), nil }))
	if q.lags != nil {
		routes = append(routes, through(c.lags, q.lags))
	}
	return routes
}

// Limit returns V(∞), the variance of the part of f that the rotation leaves alone. No rotation does better.
func (c *Curve) Limit() (float64, error) {
	if c.clock.spacing > 0 {
		return 0, undefined("in discrete time the variance keeps coming back as the rotation grows, and has no limit")
	}
	return c.observe(c.routesTo(limit)...)
}

// Curvature returns V″(0). It passes through 0 at a threshold, so there its error is small beside V(0), not beside
// itself.
func (c *Curve) Curvature() (float64, error) {
	routes := c.routesTo(curvature)
	value, err := firstPrecise(0, routes...)
	if err != nil {
		if unturned, failure := firstPrecise(0, c.routes(0)...); failure == nil {
			value, err = firstPrecise(unturned*math.Pow(c.topSpeed()*unturned/c.variance, 2), routes...)
		}
	}
	return c.clock.scale * value, err
}

func (c *Curve) topSpeed() float64 {
	if skew := c.system.Skew(); skew != nil {
		return skew.TopSpeed()
	}
	return 1
}

// Regularity returns Q = Σ a ω² n^(−3/2). By Theorem 5, V has a second derivative at 0 exactly when Q is finite.
// It is for every polynomial and ridge. For a series of weights, watch it grow with their number.
func (c *Curve) Regularity() (float64, error) {
	return firstPrecise(c.variance*c.topSpeed()*c.topSpeed()*linalg.Epsilon/precise, c.routesTo(regularity)...)
}

// TailCoefficient returns the limit of μ⁴(V(μ) − V(∞)) for a polynomial in the positions (Proposition 7).
func (c *Curve) TailCoefficient() (float64, error) {
	switch {
	case !c.clock.continuous():
		return 0, undefined("the variance falls as the fourth power of the rotation only in continuous time, " +
			"with no horizon")
	case c.subject != nil && (len(c.subject.Ridges()) > 0 || c.subject.UsesMomentum()):
		return 0, undefined("the variance is known to fall as the fourth power of the rotation only for a " +
			"polynomial in the positions")
	}
	value, err := firstPrecise(0, c.routesTo(quantity{
		spectral: func(s *spectral) (estimate, error) {
			frequency, friction, _ := c.system.Scalar()
			return exactly(2 * friction * frequency * frequency * s.moment(1, -4)), nil
		},
		modal: (*modal).tail,
	})...)
	return c.clock.scale * value, err
}

// ExcessBound returns the bound of Corollary 8A on V(μ) − V(∞): (π/|μ|) Σ a/|ω| over the weights that turn. It is
// proved for the scalar model in continuous time, at a friction of √2 or more, and is infinite at μ = 0.
func (c *Curve) ExcessBound(rotation float64) (float64, error) {
	if err := checkRotation(rotation); err != nil {
		return 0, err
	}
	frequency, friction, scalar := c.system.Scalar()
	switch {
	case !scalar || !c.clock.continuous() || friction/frequency < math.Sqrt2:
		return 0, undefined("the bound is proved only for the scalar model in continuous time, at a friction of " +
			"√2 or more")
	case c.spectral == nil:
		return 0, undefined("the bound needs a list of the observable's weights, and they are too many")
	case len(c.spectral.turning) == 0:
		return 0, nil
	}
	return c.clock.scale * math.Pi / math.Abs(rotation) * c.spectral.moment(0, -1), nil
}

// Drop returns V(0) − V(μ). Where f has weights this keeps its digits however small μ is, as the cusps of
// Proposition 6 need. Elsewhere it is a plain difference, whose error is that of V.
func (c *Curve) Drop(rotation float64) (float64, error) {
	if c.spectral != nil && checkRotation(rotation) == nil {
		if e, err := c.spectral.drop(rotation); err == nil {
			return c.clock.scale * e.value, nil
		}
	}
	values, err := c.Over([]float64{0, rotation})
	if err != nil {
		return 0, err
	}
	return values[0] - values[1], nil
}
