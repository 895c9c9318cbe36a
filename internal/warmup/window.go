package warmup

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/transport"
)

// A review is what one window showed.
type review struct {
	// fresh is the Fisher divergence of the map that the window ran under, and fitted that of the map fitted to it.
	fresh, fitted float64
	// distance is the sum of the pool's strides, and halfLife the distance over which the slowest coordinate of one
	// chain stays correlated.
	distance, halfLife float64
	// blocked is the share of steps that met the edge of the support.
	blocked float64
	// together says that all chains were in the pool, and stay there.
	together bool
}

// good reports whether the map was already too near the target for a better one to matter.
func (r review) good() bool { return r.together && !r.confined() && r.fresh < 0.02 }

// confined reports whether the target has an edge, which the divergence knows nothing of.
func (r review) confined() bool { return r.blocked > 0.02 }

// explored reports whether the chains went far enough to show more than a linear map can follow.
func (r review) explored() bool { return r.together && r.distance > 25 }

// improving reports whether refitting cut the divergence tenfold.
func (r review) improving() bool { return r.fresh > 10*r.fitted && !r.good() }

// settled reports whether refitting gained no more than a fit to the same points can by chance.
func (r review) settled() bool { return r.fresh < 3*r.fitted }

// window walks, and then refits the transport.
func (w *warmup) window(steps int) (review, error) {
	count, dim := len(w.walkers), w.transport.Dim()
	const maxValues = 4 << 20
	// The fit's eigenproblems should cost less than the window's gradients, at some tens of operations a coordinate.
	rank := max(32, int(1.5*math.Cbrt(float64(steps*count)*float64(dim))))
	maxPoints := max(minWindowSteps*count, 100, min(max(800, 6*min(rank, dim)), maxValues/dim))
	every := (steps*count + maxPoints - 1) / maxPoints

	apart := slices.ContainsFunc(w.walkers, func(c *walker) bool { return c.own != nil })
	if err := w.walk(steps, every); err != nil {
		return review{}, err
	}
	w.windows++
	w.steps += steps

	pooled := w.regroup()
	r := newReview(pooled, every)
	r.together = !apart && len(pooled) == count
	r.fitted = r.fresh
	if !r.good() {
		r.fitted = w.refit(pooled, r, rank)
	}
	if !r.settled() || w.stride == 0 {
		// The old stride says little about so different a map.
		w.stride = max(w.stride, minStride)
		if hope := 0.5 / math.Sqrt(math.Sqrt(r.fitted)); hope > w.stride {
			w.stride = hope
		}
	}
	w.stride = min(w.stride, w.strideLimit())

	for _, c := range w.walkers {
		if c.own == nil {
			c.startWindow(w.transport)
		} else {
			c.own = transport.Fit(&c.sample, c.own, transport.Limits{Rank: rank})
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
			const maxRise = 4 // small energy errors say little about much longer strides
			w.stride = bestStride(probes, min(maxRise*w.stride, w.strideLimit()))
		}
	}
	return nil
}

func newReview(pooled []*walker, every int) (r review) {
	steps := float64(len(pooled) * len(pooled[0].probes))
	points := make([]simd.Matrix, len(pooled))
	for i, c := range pooled {
		points[i] = simd.Matrix{Rows: c.sample.Len(), Cols: c.Dim, Data: c.sample.Points()}
		r.fresh += c.residual / steps
		for _, p := range c.probes {
			r.distance += p.stride
			if p.blocked {
				r.blocked += 1 / steps
			}
		}
	}
	r.halfLife = float64(halfLife(points)*every) * r.distance / steps
	return r
}

// refit replaces the pool's map, and returns the new one's divergence.
func (w *warmup) refit(pooled []*walker, r review, rank int) (divergence float64) {
	var sample transport.Sample
	for _, c := range pooled {
		sample.Join(&c.sample)
	}
	limits := transport.Limits{Rank: rank}
	switch {
	case w.windows > 1 && r.confined():
		sample.Confine()
	case r.explored():
		limits.Independent = min(r.distance/max(1, r.halfLife), float64(sample.Len()))
	}
	w.transport = transport.Fit(&sample, w.transport, limits)
	for _, c := range pooled {
		divergence += w.transport.Divergence(&c.sample) / float64(len(pooled))
	}
	return divergence
}
