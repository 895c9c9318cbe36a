package transport

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

const (
	// Fitting takes time as the fourth power of the number of hubs, for every coordinate.
	maxHubsSmall, maxHubsLarge = 8, 4
	// pointsPerHub is how many independent points it takes to add a hub.
	pointsPerHub = 6
)

// A nonlinearFit is what the several forms of nonlinear map are fitted from.
type nonlinearFit struct {
	sample    *Sample
	hubs      []int
	variances []float64
	limits    Limits
}

// fitNonlinear returns the layers of each form of map that might suit the sample, given its best linear map.
func fitNonlinear(s *Sample, gaussian *linear, limits Limits) [][]layer {
	dim, maxHubs := gaussian.dim(), maxHubsLarge
	if dim <= denseDim {
		maxHubs = maxHubsSmall
	}
	whitened := s.through(gaussian)
	hubs := chooseHubs(s, whitened, max(1, min(maxHubs, int(limits.Independent/pointsPerHub))), limits.Independent)
	f := nonlinearFit{s, hubs, gaussian.variances(), limits}

	forms := [][]layer{f.withShapes(whitened, gaussian), f.linearFirst()}
	if len(hubs) < dim-1 { // otherwise no correlation remains given the hubs, and the two orders are one
		return append(forms, f.conditionalFirst())
	}
	const fewHubs = 4
	if len(hubs) > 1 && len(hubs) <= fewHubs { // which of two leading hubs depends on the other is hard to see beforehand
		f.hubs = slices.Concat([]int{hubs[1], hubs[0]}, hubs[2:])
		forms = append(forms, f.linearFirst())
	}
	return forms
}

// withShapes appends a marginal layer, if the sample on the inner side of the others calls for one.
func (f nonlinearFit) withShapes(inner *Sample, layers ...layer) []layer {
	if m := fitMarginal(inner, f.limits.Independent); len(m.shapes) > 0 {
		return append(layers, m)
	}
	return layers
}

// conditionalFirst lets the hubs act on the target's own coordinates, as a hierarchical prior does.
func (f nonlinearFit) conditionalFirst() []layer {
	outer := fitLinear(f.sample, f.variances, 0)
	f.standardizeHubs(outer)
	s := f.sample.through(outer)
	middle := fitConditional(s, f.hubs, f.limits.Independent)
	s = s.through(middle)
	ones := make([]float64, s.x.Cols)
	simd.Affine(ones, 0, ones, 1)
	inner := fitLinear(s, ones, f.limits.Rank)
	return f.withShapes(s.through(inner), outer, middle, inner)
}

// linearFirst removes the correlations that remain given the hubs, and lets the hubs act on the result. That suits
// coordinates that the data tie closely together.
func (f nonlinearFit) linearFirst() []layer {
	rank := f.limits.Rank
	if len(f.hubs) >= len(f.variances)-1 {
		rank = 0
	}
	outer := fitLinear(f.givenHubs(), f.variances, rank)
	outer.centre, _ = moments(f.sample.x)
	f.standardizeHubs(outer)
	s := f.sample.through(outer)
	middle := fitConditional(s, f.hubs, f.limits.Independent)
	return f.withShapes(s.through(middle), outer, middle)
}

// standardizeHubs makes the layer give the hubs mean 0 and variance 1.
func (f nonlinearFit) standardizeHubs(m *linear) {
	mean, variance := moments(transpose(columns(f.sample.x, f.hubs)))
	for k, hub := range f.hubs {
		if positiveFinite(variance[k]) {
			m.centre[hub], m.scale[hub] = mean[k], math.Sqrt(variance[k])
		}
	}
}

// givenHubs returns the sample less its least-squares fit to the hubs' features, with the hubs themselves zeroed.
func (f nonlinearFit) givenHubs() *Sample {
	standard := fitLinear(f.sample, f.variances, 0)
	f.standardizeHubs(standard)
	basis := orthonormalize(newDesign(f.sample.through(standard).x, f.hubs).location)
	byPoint := transpose(basis)
	remainder := func(m simd.Matrix) simd.Matrix {
		fitted := project(byPoint, project(transpose(m), basis))
		simd.Combine(fitted.Data, 1, m.Data, -1, fitted.Data)
		for i := range fitted.Rows {
			for _, hub := range f.hubs {
				fitted.Row(i)[hub] = 0
			}
		}
		return fitted
	}
	return &Sample{remainder(f.sample.x), remainder(f.sample.gradient)}
}
