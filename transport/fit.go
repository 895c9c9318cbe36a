package transport

import (
	"math"
)

// Limits bound the size of a map, and so the work of fitting it.
type Limits struct {
	// Rank is the most directions to look for. A map may be dense if twice this reaches the dimension.
	Rank int
	// Independent is about how many independent points the sample is worth. It sets how flexible a nonlinear map may
	// be. At 0 the map is linear.
	Independent float64
}

// minNonlinearPoints leaves enough points to judge a map by.
const minNonlinearPoints = 64

// Fit returns the map that suits a sample best. Points of one chain should be adjacent, since the end of the sample
// tests what its start suggests. Where the sample says nothing, as about a coordinate that never moved, the map follows
// the previous one.
//
// A nonlinear map is returned only if it beats the linear one, and the previous one, on points that it was not fitted
// to, by more than it adds to the cost of a step.
func Fit(s *Sample, previous *Map, limits Limits) *Map {
	if s.Len() < 2 {
		return previous
	}
	gaussian := fitLinear(s, previous.Variances(), limits.Rank)
	best := gaussian.asMap()
	if !(limits.Independent > 0) || s.Len() < minNonlinearPoints {
		return best
	}

	split := s.Len() - s.Len()/4
	training, fresh := s.slice(0, split), s.slice(split, s.Len())
	const margin = 0.97 // a tie goes to the simpler map
	bestPrice := margin * price(best.layers, fresh)
	for _, layers := range append(fitNonlinear(training, gaussian, limits), previous.layers) {
		if len(layers) == 1 {
			continue
		}
		if p := price(layers, fresh); p < bestPrice {
			best, bestPrice = &Map{layers, gaussian}, p
		}
	}
	return best
}

// price is proportional to the time that a chain under these layers is expected to need for an effective sample.
// It takes the mean of |F| and not of its square, which one stray point would decide.
func price(layers []layer, fresh *Sample) float64 {
	residuals := fresh.through(layers...).residuals()
	misfit := 0.05 // below this the stride has reached its limit
	for i := range residuals.Rows {
		misfit += norm(residuals.Row(i)) / float64(residuals.Rows)
	}
	time := gradientCost(residuals.Cols)
	for _, l := range layers {
		time += l.cost()
	}
	return time * math.Sqrt(misfit)
}

// gradientCost is the nanoseconds assumed for one gradient, which are those of a cheap Stan model. Timing the real one
// would stop a seed from repeating its run.
func gradientCost(dim int) float64 { return 2000 + 50*float64(dim) }
