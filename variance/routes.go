package variance

import (
	"errors"
	"math"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
)

// routes lists the ways to the variance at one rotation, the quickest first.
func (c *Curve) routes(rotation float64) (routes []route) {
	if c.spectral != nil {
		routes = append(routes,
			func() (estimate, error) { return c.spectral.quick(rotation) },
			func() (estimate, error) { return c.spectral.at(rotation) })
	}
	direct := func() (estimate, error) {
		if l := c.lyapunov(); l != nil {
			return l.at(rotation)
		}
		return estimate{}, errNoRoute
	}
	if c.subject != nil && !c.system.Matched() {
		return append(routes, direct, func() (estimate, error) { return c.mismatched(rotation) })
	}
	return append(routes,
		through(c.window, func(w *window) (estimate, error) { return w.at(rotation), nil }),
		through(c.modal, func(m *modal) (estimate, error) { return c.lagsWithin(m.cost, rotation) }),
		through(c.modal, func(m *modal) (estimate, error) { return m.at(rotation), nil }),
		direct,
		through(c.lags, func(l *lags) (estimate, error) { return l.at(rotation) }))
}

// lagsWithin sums the lags if that costs less than the given nanoseconds, as it does beside a long list of terms.
func (c *Curve) lagsWithin(cost, rotation float64) (estimate, error) {
	const quickEnough = 2e4
	if cost > quickEnough {
		if l, err := c.lags(); err == nil && l.marginalCost(rotation) < cost {
			return l.at(rotation)
		}
	}
	return estimate{}, errNoRoute
}

// errNoRoute is the answer of a route that does not apply.
var errNoRoute = errors.New("no method applies to this system and observable")

// through returns a route that prepares what it needs, and then uses it.
func through[T any](prepare func() (T, error), use func(T) (estimate, error)) route {
	return func() (estimate, error) {
		if prepare == nil {
			return estimate{}, errNoRoute
		}
		prepared, err := prepare()
		if err != nil {
			return estimate{}, err
		}
		return use(prepared)
	}
}

// mismatched finds the modes anew for one rotation.
func (c *Curve) mismatched(rotation float64) (estimate, error) {
	d, err := mismatchedModes(linalg.From(c.system.Drift(rotation)), c.subject.forms)
	if err != nil {
		return estimate{}, err
	}
	best := estimate{0, math.Inf(1)}
	if c.isModal() {
		if m, err := c.newModal(d); err == nil {
			best = m.at(0)
		}
	}
	if !best.within(precise) {
		e, err := newLags(d, c.subject, c.clock, gaussian.NoReplicas).at(0)
		if err == nil {
			best = best.better(e)
		} else if !best.within(tolerable) {
			return e, err
		}
	}
	best.rounding += d.blur * math.Abs(best.value)
	return best, nil
}
