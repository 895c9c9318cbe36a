package warmup

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// regroup decides which chains share the next map, and returns those whose last window should be fitted.
//
// Chains keep their own positions, so that modes of comparable mass stay apart and fail the run's checks. A chain is
// left out only if the mass around it is negligible beside that around the highest. It goes on alone for as long as it
// rises quickly, since it may be on its way to a better place, and then restarts from the highest.
func (w *warmup) regroup() (pooled []*walker) {
	highest := slices.MaxFunc(w.walkers, func(a, b *walker) int { return cmp.Compare(a.height(), b.height()) })
	// Even among typical points the log density spreads by √(d/2).
	negligible := 15 + 3*math.Sqrt(float64(highest.Dim))
	const patience, quickRise = 4, 0.2 // windows; share of the gap closed in one

	for _, c := range w.walkers {
		gap := highest.height() - c.height()
		if gap > negligible {
			// A low density may be spread over a large volume, as in the mouth of a funnel.
			if extra := c.sample.LogVolume() - highest.sample.LogVolume(); finite(extra) {
				gap -= max(0, extra)
			}
		}
		switch {
		case !(gap > negligible):
			c.own = nil
			pooled = append(pooled, c)
		case c.own != nil && w.windows <= patience && c.height()-c.lastHeight > quickRise*gap:
		default:
			c.own = nil
			c.Place(highest.Chain.Point(), w.transport)
			c.Chain.Redraw()
			w.notes[c.Index] = fmt.Sprintf("chain %d was restarted from chain %d in warm-up, "+
				"as the mass around it was smaller by a factor of about exp(%.3g)", c.Index+1, highest.Index+1, gap)
		}
	}
	return pooled
}
