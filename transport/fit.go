package transport

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// Limits bound the size of a map, and so the work of fitting it.
type Limits struct {
	// Rank is the most directions to look for. A map is dense if twice this reaches the dimension.
	Rank int
	// Independent is about how many independent points the sample is worth. It sets how flexible a nonlinear map may
	// be. At 0 the map is linear.
	Independent float64
}

var Debug = os.Getenv("GYRE_DEBUG") != ""
var MaxHubs, PerHub, Margin, Only = 5, 6.0, 0.97, -1

// Fit returns the map that fits a sample best. Points of one chain should be adjacent, since the end of the sample
// tests what its start suggests. Where the sample says nothing, as about a coordinate that never moved, the map follows
// the previous one.
func Fit(s *Sample, previous *Map, limits Limits) *Map {
	if s.Len() < 2 {
		return previous
	}
	fallback := previous.Variances()
	gaussian := fitLinear(s, fallback, limits.Rank)
	const minPoints = 64
	if limits.Independent == 0 || s.Len() < minPoints {
		return gaussian.asMap()
	}

	split := s.Len() - s.Len()/4
	training, fresh := s.slice(0, split), s.slice(split, s.Len())
	hubs := chooseHubs(s.through(gaussian), max(1, min(hubLimit(s.x.Cols), int(limits.Independent/PerHub))))
	f := nonlinearFit{training, hubs, gaussian.variances(), limits}
	best := gaussian.asMap()
	bestPrice := Margin * price(best.layers, fresh)
	if p := price(previous.layers, fresh); len(previous.layers) > 1 && p < bestPrice {
		best, bestPrice = &Map{previous.layers, gaussian}, p
	}
	if Debug {
		fmt.Printf("   best %.3g", bestPrice)
		fmt.Printf("   hubs %v indep %.0f linear %.3g", hubs, limits.Independent, price(best.layers, fresh))
	}
	for v, fit := range []func() []layer{f.marginalOnly, f.conditionalFirst, f.linearFirst} {
		if Only >= 0 && v != Only {
			continue
		}
		layers := fit()
		p := price(layers, fresh)
		if Debug {
			fmt.Printf(" | %.3g", p)
			if m, ok := layers[len(layers)-1].(*marginal); ok {
				fmt.Printf(" (%d)", len(m.shapes))
			}
		}
		if p < bestPrice && len(layers) > 1 {
			best, bestPrice = &Map{layers, gaussian}, p
		}
	}
	if Debug {
		fmt.Println()
	}
	return best
}

// price predicts the time that a map takes to move the chain a fixed distance, from points that it was not fitted to.
func price(layers []layer, fresh *Sample) float64 {
	residuals := fresh.through(layers...).residuals()
	size := 0.0
	for i := range residuals.Rows {
		size += norm(residuals.Row(i)) / float64(residuals.Rows)
	}
	time := 2000 + 50*float64(residuals.Cols)
	for _, l := range layers {
		time += l.cost()
	}
	return time * math.Sqrt(size+0.05)
}

// chooseHubs returns the coordinates of a whitened sample with the largest residuals, the largest first. A hub's
// residual gathers the misfit of all the coordinates that depend on it.
func chooseHubs(s *Sample, count int) []int {
	_, sizes := moments(s.residuals())
	order := make([]int, len(sizes))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(sizes[j], sizes[i]) })
	return order[:min(count, len(order))]
}

type nonlinearFit struct {
	sample    *Sample
	hubs      []int
	variances []float64
	limits    Limits
}

// withShapes appends a marginal layer, if the sample as seen through the others calls for one.
func (f nonlinearFit) withShapes(inner *Sample, layers ...layer) []layer {
	if m := fitMarginal(inner, f.limits.Independent); len(m.shapes) > 0 {
		return append(layers, m)
	}
	return layers
}

func (f nonlinearFit) marginalOnly() []layer {
	outer := fitLinear(f.sample, f.variances, f.limits.Rank)
	return f.withShapes(f.sample.through(outer), outer)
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
	outer := fitLinear(f.givenHubs(), f.variances, f.limits.Rank)
	mean, _ := moments(f.sample.x)
	outer.centre = mean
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
	mean, variance := moments(f.sample.x)
	for i, v := range variance {
		variance[i] = math.Sqrt(v) + 1e-300
	}
	basis := orthonormalize(newDesign(f.sample.through(newDiagonal(mean, variance)).x, f.hubs).location)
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

func hubLimit(dim int) int {
	if dim <= 32 {
		return 8
	}
	return MaxHubs
}
