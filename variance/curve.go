package variance

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/observable"
)

// A Curve is the variance of one observable in one system, as a function of the rotation. Each route is prepared
// when it is first needed. A Curve is safe for concurrent use.
type Curve struct {
	system   *gaussian.System
	clock    clock
	variance float64  // Var f
	subject  *subject // nil for explicit weights

	// A route that does not apply is nil.
	spectral *spectral
	window   func() (*window, error)
	lyapunov func() *lyapunov
	modal    func() (*modal, error)
	lags     func() (*lags, error)
}

// A subject is an observable of the whitened state, whose law is that of the scheme.
type subject struct {
	*observable.Expansion
	forms    linalg.Matrix
	variance float64 // of what is observed
	cost     float64 // of one covariance, roughly in nanoseconds
}

func newSubject(system *gaussian.System, f observable.Observable, c clock) (*subject, error) {
	position, momentum := linalg.From(system.Position()), linalg.From(system.Momentum())
	if c.step > 0 {
		frequencies, vectors := system.NormalModes()
		spread, d := c.spread(frequencies), system.Dim()
		stretch := func(a linalg.Matrix, factors []float64) linalg.Matrix {
			modes := linalg.Symmetric{Values: factors, Vectors: linalg.From(vectors)}
			return linalg.Mul(a, modes.Map(func(x float64) float64 { return x }))
		}
		position, momentum = stretch(position, spread[:d]), stretch(momentum, spread[d:])
	}
	e, err := f.Expand(linalg.Dense(position), linalg.Dense(momentum))
	if err != nil {
		return nil, err
	}
	s := &subject{e, linalg.From(e.Forms()), e.Variance(), 50 + 2*e.Work()}
	if system.Replicas() == gaussian.MeanOfReplicas {
		s.variance, s.cost = s.variance/2, 3*s.cost
	}
	return s, nil
}

func newCurve(system *gaussian.System, options Options) (*Curve, error) {
	frequencies, _ := system.NormalModes()
	clock, err := options.clock(slices.Max(frequencies))
	if err != nil {
		return nil, err
	}
	if clock.step > 0 && !system.Matched() {
		return nil, fmt.Errorf("%v is defined only where the rotation commutes with the stiffness and the friction: "+
			"use the exact scheme", clock.scheme)
	}
	return &Curve{system: system, clock: clock, lyapunov: func() *lyapunov { return nil }}, nil
}

// New returns the curve of f in the system. With two replicas, f is a function of one copy.
func New(system *gaussian.System, f observable.Observable, options Options) (*Curve, error) {
	c, err := newCurve(system, options)
	if err != nil {
		return nil, err
	}
	if c.subject, err = newSubject(system, f, c.clock); err != nil {
		return nil, err
	}
	if c.variance = c.subject.variance; !(c.variance > 0) { // a constant has no weights, in any system
		c.subject, c.spectral = nil, &spectral{frequency: 1}
		return c, nil
	}
	if spectrum, frequency, err := scalarSpectrum(system, c.clock); err == nil {
		if weights, ok := scalarWeights(system, c.subject); ok {
			c.spectral = newSpectral(spectrum, frequency, weights)
		}
	}
	if c.clock.continuous() {
		c.lyapunov = sync.OnceValue(func() *lyapunov { return newLyapunov(system, c.subject) })
	}
	if frequency, friction, ok := system.Scalar(); ok && c.clock.spacing == 0 && !c.clock.continuous() {
		c.window = sync.OnceValues(func() (*window, error) {
			weights, ok := scalarWeights(system, c.subject)
			if !ok {
				return nil, errNoRoute
			}
			return newWindow(weights, frequency, friction, c.clock.horizon)
		})
	}
	if system.Matched() {
		c.prepareModes()
	}
	return c, nil
}

// FromWeights returns the curve of an observable of the scalar model that is known by its weights alone. They have
// the frequencies in them, so the system gives only the friction and the stiffness.
func FromWeights(system *gaussian.System, weights observable.Weights, options Options) (*Curve, error) {
	c, err := newCurve(system, options)
	if err != nil {
		return nil, err
	}
	spectrum, frequency, err := scalarSpectrum(system, c.clock)
	if err := cmp.Or(weights.Check(), err); err != nil {
		return nil, err
	}
	c.variance, c.spectral = weights.Variance(), newSpectral(spectrum, frequency, weights)
	return c, nil
}

func (c *Curve) prepareModes() {
	parts := sync.OnceValues(func() ([]block, error) { return blocks(c.system) })
	modes := sync.OnceValues(func() (decomposition, error) {
		blocks, err := parts()
		if err != nil {
			return decomposition{}, err
		}
		return matchedModes(blocks, c.subject.forms, c.clock)
	})
	if c.isModal() {
		c.modal = sync.OnceValues(func() (*modal, error) {
			d, err := modes()
			if err != nil {
				return nil, err
			}
			return c.newModal(d)
		})
	}
	c.lags = sync.OnceValues(func() (*lags, error) {
		d, err := modes()
		if err != nil {
			return nil, err
		}
		l := newLags(d, c.subject, c.clock, c.system.Replicas())
		if frequency, friction, ok := c.system.Scalar(); ok && c.clock.step == 0 && !c.subject.UsesMomentum() {
			blocks, _ := parts() // the modes came from them
			err = l.useClosedForm(blocks, frequency, friction)
		}
		return l, err
	})
}

// isModal reports whether the eigenvector route applies.
func (c *Curve) isModal() bool {
	return len(c.subject.Ridges()) == 0 && (c.clock.spacing == 0 || math.IsInf(c.clock.horizon, 1))
}

func (c *Curve) newModal(d decomposition) (*modal, error) {
	bands, err := expand(c.subject.Parts(), d, c.system.Replicas())
	if err != nil {
		return nil, err
	}
	return newModal(bands, c.clock, !c.subject.UsesMomentum() && c.system.Matched()), nil
}

// Stationary returns Var f at any one time. For the mean of two replicas it is half that of one.
func (c *Curve) Stationary() float64 { return c.variance }

const maxRotation = 1e20

func checkRotation(rotation float64) error {
	if !(math.Abs(rotation) <= maxRotation) {
		return fmt.Errorf("the rotation is %g: give a finite number, up to %g in size", rotation, maxRotation)
	}
	return nil
}

// At returns the variance at the rotation μ.
func (c *Curve) At(rotation float64) (float64, error) {
	if err := checkRotation(rotation); err != nil {
		return 0, err
	}
	value, err := c.observe(c.routes(rotation)...)
	if err != nil {
		return 0, fmt.Errorf("at rotation %g, %w", rotation, err)
	}
	return value, nil
}

// observe takes the routes to a variance per unit of time, and returns it in the unit of the schedule.
func (c *Curve) observe(routes ...route) (float64, error) {
	offset := 0.0
	if c.clock.random {
		offset = c.variance
	}
	value, err := firstPrecise(offset/c.clock.scale, routes...)
	return offset + c.clock.scale*value, err
}

// Over returns the variance at each rotation, using all processors. Results do not depend on their number.
func (c *Curve) Over(rotations []float64) ([]float64, error) {
	return c.OverContext(context.Background(), rotations)
}

// OverContext is [Curve.Over], but once ctx is done it starts no more rotations, and returns the cause.
func (c *Curve) OverContext(ctx context.Context, rotations []float64) ([]float64, error) {
	// The largest rotations go first. They take longest, and are the likeliest to be refused.
	order := make([]int, len(rotations))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(-math.Abs(rotations[i]), -math.Abs(rotations[j])) })
	values, failures := make([]float64, len(order)), make([]error, len(order))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(order)) {
		workers.Go(func() {
			for k := int(next.Add(1)) - 1; k < len(order) && ctx.Err() == nil; k = int(next.Add(1)) - 1 {
				if values[order[k]], failures[k] = c.At(rotations[order[k]]); failures[k] != nil {
					next.Store(int64(len(order)))
				}
			}
		})
	}
	workers.Wait()
	if err := cmp.Or(context.Cause(ctx), cmp.Or(failures...)); err != nil {
		return nil, err
	}
	return values, nil
}
