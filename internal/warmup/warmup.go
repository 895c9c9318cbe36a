// Package warmup takes chains from a cold start to a fitted transport and a tuned step.
//
// Each chain climbs from its own start to where the density is high. Then all walk in windows, after each of which the
// transport is refitted to the pooled points and gradients. A map is judged on the window that follows it, which it was
// not fitted to. Windows stay short while the map improves quickly and then grow, until one has cost a fixed share of
// what sampling is expected to. Nothing depends on the clock, so a seed repeats.
package warmup

import (
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/gyre-sampler/gyre/internal/ensemble"
	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/transport"
)

var Debug = os.Getenv("GYRE_DEBUG") != ""
var MinIndep, Good = 20.0, 0.02
var Share, First, Growth, Settle, RankF, Final = 0.08, 32, 1.7, 3.0, 1.5, 0.25

const (
	maxGradients = 250_000
	// plannedESS is the run that warm-up is sized for. Using the one asked for would make its draws depend on it.
	plannedESS = 1000
)

// Config is what warm-up is told.
type Config struct {
	// Settings are those for sampling. A Step of 0 is tuned.
	Settings   langevin.Settings
	Init       [][]float64
	InitRadius float64
	// Budget is the most gradients to spend, roughly.
	Budget int64
	// Progress is called between stretches of work.
	Progress func()
}

// An Outcome is what warm-up found. The chains are left moving under its transport and settings.
type Outcome struct {
	Transport *transport.Map
	Settings  langevin.Settings
	// Thin is how few steps can be kept at the loss of under a tenth of the least effective sample size.
	Thin  int
	Steps int // of each chain
	Notes []string
}

type warmup struct {
	chains  *ensemble.Ensemble
	config  Config
	walkers []*walker

	transport *transport.Map
	stride    float64
	windows   int // completed
	steps     int
	notes     []string // for each chain
}

// A review is what one window showed.
type review struct {
	// fresh is the Fisher divergence of the map that the window ran under, and fitted that of the map fitted to it.
	fresh, fitted float64
	// halfLife is the distance, in units of stride, over which the slowest coordinate stays correlated.
	halfLife float64
	// together says that all chains were in the pool, and stay there.
	together bool
}

// Run warms up the chains.
func Run(chains *ensemble.Ensemble, config Config) (Outcome, error) {
	config.Budget = min(config.Budget, maxGradients)
	count := len(chains.Members)
	w := &warmup{chains: chains, config: config, notes: make([]string, count)}
	for _, m := range chains.Members {
		w.walkers = append(w.walkers, &walker{Member: m})
	}
	starts, climbBudget := firstTries(chains.Members, config), config.Budget/int64(2*count)
	if err := w.each(func(c *walker) error { return c.arrive(starts[c.Index], config, climbBudget) }); err != nil {
		return Outcome{}, err
	}
	w.transport = w.walkers[0].own
	if Debug {
		for _, m := range chains.Members {
			fmt.Println("climb", m.Gradients, m.Chain.Point().LogDensity)
		}
	}

	var last review
	for steps := max(8, First/count); ; {
		var err error
		if last, err = w.window(steps); err != nil {
			return Outcome{}, err
		}
		if w.finished(last, steps) {
			break
		}
		const quickWindows, quickGain = 8, 10
		if w.windows > 1 && (last.fresh < quickGain*last.fitted || w.good(last) || w.windows > quickWindows) {
			steps = int(float64(steps) * Growth)
		}
		if 2*int64(steps*count) > config.Budget-chains.Gradients() {
			break
		}
	}
	return w.freeze(last)
}

func (w *warmup) each(work func(*walker) error) error {
	defer w.config.Progress()
	return w.chains.Each(func(m *ensemble.Member) error { return work(w.walkers[m.Index]) })
}

// good reports whether the map was already too near the target for a better one to matter.
func (w *warmup) good(r review) bool { return r.fresh < Good }

// finished reports whether another window would cost more than it is likely to save.
func (w *warmup) finished(r review, steps int) bool {
	const minDistance = 10 // that each chain should cover in its last window
	settled := r.together && (r.fresh < Settle*r.fitted || w.good(r)) && float64(steps)*w.stride > minDistance
	samplingSteps := plannedESS * 3 * max(1, r.halfLife) / w.stride
	return settled && (w.good(r) && steps*len(w.walkers) >= 50 || float64(steps*len(w.walkers)) >= Share*samplingSteps)
}

// window walks, and then refits the transport.
func (w *warmup) window(steps int) (review, error) {
	count, dim := len(w.walkers), w.transport.Dim()
	const maxValues = 4 << 20
	maxPoints := max(8*count, 100, min(max(1000, 4*dim), maxValues/dim))
	every := (steps*count + maxPoints - 1) / maxPoints
	together := !slices.ContainsFunc(w.walkers, func(c *walker) bool { return c.own != nil })
	before := w.chains.Gradients()
	if err := w.walk(steps, every); err != nil {
		return review{}, err
	}
	w.windows++

	pooled := w.regroup()
	r := review{together: together && len(pooled) == count}
	var sample transport.Sample
	var points []simd.Matrix
	var blocked, distance float64
	for _, c := range pooled {
		sample.Join(&c.sample)
		points = append(points, c.sample.Points())
		r.fresh += c.residual / float64(steps*len(pooled))
		for _, p := range c.probes {
			distance += p.stride / float64(steps*len(pooled))
			if p.blocked {
				blocked += 1 / float64(steps*len(pooled))
			}
		}
	}
	r.halfLife = float64(halfLife(points)*every) * distance
	var limits transport.Limits
	const oftenBlocked = 0.02
	if together && blocked > oftenBlocked {
		sample.Confine()
	} else if independent := distance * float64(steps*len(pooled)) / max(1, r.halfLife); r.together && independent > MinIndep {
		limits.Independent = min(independent, float64(sample.Len()))
	}
	// The fit's eigenproblems should cost less than the window's gradients, at some tens of operations a coordinate.
	limits.Rank = max(32, int(RankF*math.Cbrt(float64(w.chains.Gradients()-before)*float64(dim))))
	if !r.together || !w.good(r) {
		w.transport = transport.Fit(&sample, w.transport, limits)
	}
	for _, c := range pooled {
		r.fitted += w.transport.Divergence(&c.sample) / float64(len(pooled))
	}
	if Debug {
		fmt.Printf("window %d steps %d grads %d fresh %.3g fitted %.3g rank %d stride %.3g half %.2g pooled %d |", w.windows, steps, w.chains.Gradients(), r.fresh, r.fitted, w.transport.Rank(), w.stride, r.halfLife, len(pooled))
		for _, c := range w.walkers {
			fmt.Printf(" %.1f", c.height())
		}
		fmt.Println()
	}
	if !(r.fresh < Settle*r.fitted) || w.stride == 0 {
		// The old stride says little about so different a map.
		w.stride = max(w.stride, minStride, min(strideLimit(w.config.Settings), 0.5/math.Sqrt(math.Sqrt(r.fitted))))
	}

	for _, c := range w.walkers {
		if c.own == nil {
			c.startWindow(w.transport)
		} else {
			c.own = transport.Fit(&c.sample, c.own, transport.Limits{Rank: limits.Rank})
			c.startWindow(c.own)
		}
	}
	return r, nil
}

// walk takes the steps in stretches that double, and after each tunes the stride to what the pool saw in the later
// three quarters of the steps so far.
func (w *warmup) walk(steps, every int) error {
	var probes []probe
	for done, stretch := 0, max(2, steps/16); done < steps; stretch = done {
		if done+stretch*3/2 > steps {
			stretch = steps - done
		}
		settings := w.config.Settings.WithStride(w.stride)
		if err := w.each(func(c *walker) error { return c.walk(stretch, every, settings) }); err != nil {
			return err
		}
		done += stretch
		probes = probes[:0]
		for _, c := range w.walkers {
			if c.own == nil {
				probes = append(probes, c.probes[done/4:]...)
			}
		}
		if len(probes) > 0 {
			w.stride = min(4*w.stride, bestStride(probes, strideLimit(w.config.Settings)))
		}
	}
	w.steps += steps
	return nil
}

// freeze fixes the settings for sampling.
func (w *warmup) freeze(last review) (Outcome, error) {
	settings := w.config.Settings
	if settings.Step == 0 {
		settings = settings.WithStride(w.stride)
	}
	for _, c := range w.walkers {
		c.Place(c.Chain.Point(), w.transport)
		c.Chain.SetStep(settings.Step, settings.MaxHalvings)
	}
	const maxThin = 1000
	return Outcome{
		Transport: w.transport,
		Settings:  settings,
		// Even on a perfect Gaussian the squares stay correlated over about one unit of distance.
		Thin:  int(max(1, min(maxThin, max(1, last.halfLife)/settings.Stride()))),
		Steps: w.steps,
		Notes: slices.DeleteFunc(w.notes, func(note string) bool { return note == "" }),
	}, nil
}
