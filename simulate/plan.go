package simulate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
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

// A plan shares a run among bundles of trajectories, each of the given length, in observations.
type plan struct {
	bundles, lanes, length int
	half                   int // of a meter's window
	interval               float64
}

func (p plan) observations() int { return p.bundles * p.lanes * p.length }

func newPlan(c *chain, o Options, interval float64) (plan, error) {
	memory := max(1, c.memory)
	observations, err := countObservations(c, o, interval)
	if err != nil {
		return plan{}, err
	}
	// A window's bias falls as its length squared, and its noise grows as the root. This keeps the bias well below.
	p := plan{bundles: 1, lanes: 1, half: int(4 * memory * math.Pow(observations/memory, 0.2)), interval: interval}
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

// countObservations returns the length of the run that the options ask for, or else the default one.
func countObservations(c *chain, o Options, interval float64) (float64, error) {
	memory := max(1, c.memory)
	if memory*minMemories > maxObservations {
		return 0, fmt.Errorf("the system takes over %.2g observations, %.3g apart, to forget its start, too many to "+
			"simulate: observe less often, or give a less extreme friction or rotation",
			maxObservations/minMemories, interval)
	}
	least := 1.01 * minMemories * memory * interval // a time that still passes when rounded
	if o.Time != 0 {
		observations := math.Round(o.Time / interval)
		switch {
		case observations > maxObservations:
			return 0, fmt.Errorf("the run would take %.2g observations, %.3g apart: give a shorter time or a longer step",
				observations, interval)
		case observations < minMemories*memory:
			return 0, fmt.Errorf("the time is %g, too short to measure a system that forgets in %.3g: give at least %.3g",
				o.Time, memory*interval, least)
		}
		return observations, nil
	}

	work := c.work()
	memories := min(defaultMemories, defaultWork/(work*memory))
	if o.Record != nil {
		memories = min(memories, recordedMemories)
	}
	observations := memory * max(memories, 10*minMemories)
	const patience = 30 // beyond which a run takes minutes
	if observations*work > patience*defaultWork {
		return 0, fmt.Errorf("the run would take %.2g observations, as the system forgets only in a time of %.3g and is "+
			"observed every %.3g: give a longer step, or to run it all the same a time of at least %.3g",
			observations, memory*interval, interval, least)
	}
	return observations, nil
}

// run follows the bundles in parallel, each with its own stream of the seed, and joins their meters in order.
func (p plan) run(ctx context.Context, o Options, newObserver func(rand.Source) *observer) (meter, error) {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var report sync.Mutex
	done := 0
	passed := func(steps int) error {
		if o.Progress != nil {
			report.Lock()
			defer report.Unlock()
			done += steps * p.lanes
			o.Progress(float64(done) / float64(p.observations()))
		}
		return running.Err()
	}
	meters := make([]meter, p.bundles)
	for k := range meters {
		group.Go(func() (err error) {
			meters[k], err = newObserver(rand.NewPCG(o.Seed, uint64(k))).run(p, o.Record, passed)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return meter{}, err
	}
	for _, m := range meters[1:] {
		meters[0].join(m)
	}
	return meters[0], nil
}
