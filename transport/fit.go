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
	fallback := previous.Variances()
	if limits.Independent > 0 && s.Len() >= minNonlinearPoints {
		split := s.Len() - s.Len()/4
		const maxTraining, maxFresh = 600, 128 // more points than these add time, and little that is independent
		training, fresh := s.slice(0, split).thinned(maxTraining), s.slice(split, s.Len()).thinned(maxFresh)
		gaussian := fitLinear(training, fallback, limits.Rank)
		forms := append(fitNonlinear(training, gaussian, limits), previous.layers)
		if layers := cheapest(forms, gaussian, fresh); layers != nil {
			return &Map{layers, gaussian}
		}
	}
	return fitLinear(s, fallback, limits.Rank).asMap()
}

// cheapest returns the nonlinear form with the lowest price, or nil if none beats the linear map.
func cheapest(forms [][]layer, gaussian *linear, fresh *Sample) (best []layer) {
	const margin = 0.97 // a tie goes to the simpler map
	lowest := margin * price([]layer{gaussian}, fresh)
	for _, layers := range forms {
		if len(layers) == 1 {
			continue
		}
		if p := price(layers, fresh); p < lowest {
			best, lowest = layers, p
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
	return (gradientCost(residuals.Cols) + totalCost(layers)) * math.Sqrt(misfit)
}

// gradientCost is the nanoseconds assumed for one gradient, those of a typical Stan model. Timing the real one
// would stop a seed from repeating its run.
func gradientCost(dim int) float64 { return 2000 + 100*float64(dim) }
