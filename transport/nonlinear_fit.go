package transport

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/linalg"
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
	const spare = 12
	limits.Rank = min(limits.Rank, gaussian.rank()*3/2+spare) // no form wants many more directions than the linear one
	whitened := s.through(gaussian)
	hubs := chooseHubs(s, whitened, max(1, min(maxHubs, int(limits.Independent/pointsPerHub))), limits.Independent)
	f := nonlinearFit{s, hubs, gaussian.variances(), limits}

	forms := [][]layer{f.finish(whitened, gaussian)}
	if dim > denseDim && gaussian.rank() > 0 { // a series is better linked than stretched
		diagonal := newDiagonal(gaussian.centre, gaussian.scale)
		if l := fitForest(s.through(diagonal), limits.Independent, false); len(l.links) > dim/2 {
			forms = append(forms, []layer{diagonal, l})
		}
	}
	const fewHubs = 4
	switch {
	case len(hubs) == 0:
	case len(hubs) < dim-1:
		outer := f.whitenGivenHubs(limits.Rank)
		forms = append(forms, f.linearFirst(outer), f.conditionalFirst())
		if dim > denseDim && outer.rank() > 0 && outer.rank() < dim/2 {
			forms = append(forms, f.inSubspace(outer))
		}
	default: // no correlation remains given the hubs, so the forms are all one
		forms = append(forms, f.linearFirst(f.whitenGivenHubs(0)))
		if len(hubs) > 1 && len(hubs) <= fewHubs { // which of two leading hubs depends on the other is hard to foresee
			f.hubs = slices.Concat([]int{hubs[1], hubs[0]}, hubs[2:])
			forms = append(forms, f.linearFirst(f.whitenGivenHubs(0)))
		}
	}
	return forms
}

// finish appends a forest and a marginal layer, if the sample on the inner side of the others calls for them.
func (f nonlinearFit) finish(inner *Sample, layers ...layer) []layer {
	if len(f.hubs) < inner.x.Cols-1 {
		if l := fitForest(inner, f.limits.Independent, true); len(l.links) > 0 {
			inner, layers = inner.through(l), append(layers, l)
		}
	}
	if l := fitMarginal(inner, f.limits.Independent); len(l.shapes) > 0 {
		layers = append(layers, l)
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
	inner := fitLinear(s, ones(s.x.Cols), f.limits.Rank)
	return f.finish(s.through(inner), outer, middle, inner)
}

// linearFirst removes the correlations that remain given the hubs, and lets the hubs act on the result. That suits
// coordinates that the data tie closely together.
func (f nonlinearFit) linearFirst(outer *linear) []layer {
	s := f.sample.through(outer)
	middle := fitConditional(s, f.hubs, f.limits.Independent)
	return f.finish(s.through(middle), outer, middle)
}

// inSubspace lets the hubs act only on the directions that the given layer stretches, and those that move with them.
func (f nonlinearFit) inSubspace(whitening *linear) []layer {
	outer := newDiagonal(whitening.centre, whitening.scale)
	s := f.sample.through(outer)
	count, dim := len(f.hubs), outer.dim()
	axes, hubs := simd.NewMatrix(count, dim), make([]int, count)
	for k, hub := range f.hubs {
		axes.Row(k)[hub], hubs[k] = 1, k
	}
	// The gradients tell how the rest move with a hub, free of the noise in x itself.
	followers := linalg.MulTrans(columns(s.x, f.hubs), linalg.Transpose(s.residuals()))
	rows := slices.Concat(axes.Data, whitening.directions.Data, followers.Data)
	basis := orthonormalize(simd.Matrix{Rows: len(rows) / dim, Cols: dim, Data: rows})

	components := &Sample{linalg.MulTrans(s.x, basis), linalg.MulTrans(s.gradient, basis)}
	within := nonlinearFit{components, hubs, ones(basis.Rows), f.limits}
	return []layer{outer, &subspace{basis, within.conditionalFirst()}}
}

// whitenGivenHubs returns the linear layer that standardises the hubs, and whitens the rest given them.
func (f nonlinearFit) whitenGivenHubs(rank int) *linear {
	m := fitLinear(f.givenHubs(), f.variances, rank)
	m.centre, _ = moments(f.sample.x)
	f.standardizeHubs(m)
	return m
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// standardizeHubs makes the layer give the hubs mean 0 and variance 1.
func (f nonlinearFit) standardizeHubs(m *linear) {
	mean, variance := moments(linalg.Transpose(columns(f.sample.x, f.hubs)))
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
	byPoint := linalg.Transpose(basis)
	remainder := func(m simd.Matrix) simd.Matrix {
		fitted := linalg.MulTrans(byPoint, linalg.MulTrans(linalg.Transpose(m), basis))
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
