package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/observable"
)

const (
	// By default a run lasts so many times the memory of its slowest mode, within a budget of multiplications.
	defaultMemories, recordedMemories = 1e6, 2e4
	defaultWork                       = 4e9
	// minMemories is the shortest run that is measured.
	minMemories = 100

	maxLanes, maxBundles = 64, 8
	windowsPerLane       = 20 // at least, since the first and last half windows count half
)

// Gaussian runs the kinetic dynamics of a system from their stationary law, and measures the long-run variance of f.
//
// A long run is shared among independent trajectories, unless it is recorded.
func Gaussian(ctx context.Context, system *gaussian.System, f observable.Observable, o Options) (Result, error) {
	return prefixed(runLinear(ctx, system, f, o, false))
}

// Overdamped is [Gaussian] for dq = −(K + μJ)q dt + √2 dW, which has no momentum and ignores the system's friction.
func Overdamped(ctx context.Context, system *gaussian.System, f observable.Observable, o Options) (Result, error) {
	return prefixed(runLinear(ctx, system, f, o, true))
}

func runLinear(
	ctx context.Context, system *gaussian.System, f observable.Observable, o Options, overdamped bool,
) (Result, error) {
	switch err := cmp.Or(o.check(), f.Err()); {
	case err != nil:
		return Result{}, err
	case f.Dim() > system.Dim():
		return Result{}, fmt.Errorf("the observable uses coordinate %d, and the system has %d", f.Dim(), system.Dim())
	case overdamped && f.UsesMomentum():
		return Result{}, errors.New("the observable uses the momentum, and overdamped dynamics have none")
	}
	l, err := newLinear(system, o.Rotation, overdamped)
	if err != nil {
		return Result{}, err
	}
	if err := l.checkScheme(o.Scheme, o.Step); err != nil {
		return Result{}, err
	}
	predict := kineticPrediction(system, f)
	if overdamped {
		predict = overdampedPrediction(l, f)
	}

	var r Result
	if r.Predicted, r.Unpredicted = predict(o); r.Unpredicted != nil {
		r.Predicted = math.NaN()
	}
	aliasing := 0.0
	if r.Interval = cmp.Or(o.Every, o.Step); o.Poisson != 0 {
		r.Interval = 1 / o.Poisson
	} else if r.Interval == 0 {
		r.Interval, aliasing = fineStep(predict, o, r.Predicted, linalg.Norm(l.drift()))
	}
	c, err := newChain(l, o, r.Interval)
	if err != nil {
		return Result{}, err
	}
	p, err := newPlan(c, o, r.Interval)
	if err != nil {
		return Result{}, err
	}

	meters := make([]meter, p.bundles)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for k := range meters {
		group.Go(func() (err error) {
			b := c.newBundle(p.lanes, rand.NewPCG(o.Seed, uint64(k)))
			meters[k], err = newObserver(b, l, f, o.Record != nil).run(running, p, r.Interval, o.Record)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	for _, m := range meters[1:] {
		meters[0].join(m)
	}
	meters[0].read(&r, o.unit(r.Interval))
	r.Time, r.VarianceSE = r.Interval*float64(p.bundles*p.lanes*p.length), math.Hypot(r.VarianceSE, aliasing)
	if math.IsNaN(r.Variance) || math.IsInf(r.Variance, 0) {
		return Result{}, errors.New("the observable overflows: scale it down")
	}
	return r, nil
}

// fineStep returns a step at which observing in steps is as good as observing continuously, and what it still changes.
// speed bounds the rates of the dynamics.
func fineStep(predict prediction, o Options, continuous, speed float64) (step, aliasing float64) {
	const usual, blind, halvings, doublings, tolerance = 2.0, 0.05, 7, 30, 1e-3
	step = blind / speed
	if math.IsNaN(continuous) {
		return step, 0
	}
	// try returns what a step changes, or NaN if the theory cannot say.
	try := func(h float64) float64 {
		o.Step = h
		stepped, err := predict(o)
		if err != nil {
			return math.NaN()
		}
		return math.Abs(stepped - continuous)
	}
	// Longer steps come first: the fastest rate may hardly show in the observable, as with a strong friction.
	found := false
	for k := range doublings {
		h := math.Ldexp(usual/speed, k)
		change := try(h)
		if change > tolerance*continuous {
			break
		}
		if !math.IsNaN(change) {
			step, aliasing, found = h, change, true
		}
	}
	for k := 1; k <= halvings && !found; k++ {
		h := math.Ldexp(usual/speed, -k)
		change := try(h)
		if math.IsNaN(change) {
			return min(h, blind/speed), 0
		}
		step, aliasing, found = h, change, change <= tolerance*continuous
	}
	return step, aliasing
}

// A plan shares a run among bundles of trajectories, each of the given length, in observations.
type plan struct {
	bundles, lanes, length int
	half                   int // of a meter's window
}

func newPlan(c *chain, o Options, interval float64) (plan, error) {
	memory := max(1, c.memory)
	observations := math.Round(o.Time / interval)
	unasked := false // for a run of minutes
	if o.Time == 0 {
		work := 0.0
		for _, b := range c.blocks {
			work += float64(2*len(b.start.Data)+20*b.start.Rows) * float64(len(b.steps)+1) / 2
		}
		memories := min(defaultMemories, defaultWork/(work*memory))
		if o.Record != nil {
			memories = min(memories, recordedMemories)
		}
		observations = memory * max(memories, 10*minMemories)
		const patience = 30
		unasked = observations*work > patience*defaultWork
	}
	switch {
	case observations > maxObservations || unasked:
		return plan{}, fmt.Errorf("the run would take %.2g observations, as the system forgets only in a time of %.3g "+
			"and is observed every %.3g: give a shorter time or a longer step", observations, memory*interval, interval)
	case observations < minMemories*memory:
		return plan{}, fmt.Errorf("the time is %g, too short to measure a system that forgets in %.3g: give at least %.3g",
			o.Time, memory*interval, 1.01*minMemories*memory*interval)
	}

	// A window's bias falls as its length squared, and its noise grows as the root. This keeps the bias well below.
	p := plan{bundles: 1, lanes: 1, half: int(4 * memory * math.Pow(observations/memory, 0.2))}
	if trajectories := int(observations) / (2 * p.half * windowsPerLane); o.Record == nil && trajectories > 1 {
		const vector = 4
		if !c.random && trajectories >= vector {
			p.lanes = min(maxLanes, trajectories/vector*vector)
		}
		p.bundles = min(maxBundles, trajectories/p.lanes)
	}
	p.length = int(observations) / (p.bundles * p.lanes)
	return p, nil
}
