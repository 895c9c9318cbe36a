package transport

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
)

// chooseHubs returns up to count coordinates on which the rest seem to depend most, the strongest first.
//
// Up to half are those that clearly set the scale of others. The rest have the largest residuals in the whitened
// sample, since a hub's residual gathers the misfit of all the coordinates that depend on it.
func chooseHubs(s, whitened *Sample, count int, independent float64) []int {
	influence, byChance := scaleInfluence(s, independent)
	var hubs []int
	for _, i := range descending(influence) {
		if 2*len(hubs) >= count || !(influence[i] > byChance) {
			break
		}
		hubs = append(hubs, i)
	}
	_, residuals := moments(whitened.residuals())
	// A weak hub only adds noise and time. In many dimensions hubs are costly even to try, so they must stand out.
	least := slices.Max(residuals) / 10
	if len(residuals) > denseDim {
		const share = 0.02
		least = max(least, simd.Sum(residuals)*max(share, 2/float64(len(residuals))))
	}
	for _, i := range descending(residuals) {
		if len(hubs) < count && residuals[i] >= least && !slices.Contains(hubs, i) {
			hubs = append(hubs, i)
		}
	}
	return hubs
}

// scaleInfluence returns, for each coordinate, the sum of its squared correlations with the log sizes of the other
// coordinates' gradients. It also returns a value that chance seldom reaches.
func scaleInfluence(s *Sample, independent float64) (influence []float64, byChance float64) {
	const maxWitnesses = 128 // keeps the work linear in the dimension
	dim := s.x.Cols
	witnesses := make([]int, min(dim, maxWitnesses))
	for k := range witnesses {
		witnesses[k] = k * dim / len(witnesses)
	}
	sizes := columns(s.gradient, witnesses)
	simd.Mul(sizes.Data, sizes.Data, sizes.Data)
	simd.Log(sizes.Data, sizes.Data)
	correlations := linalg.MulTrans(unitRows(linalg.Transpose(s.x)), unitRows(sizes))
	for k, i := range witnesses {
		correlations.Row(i)[k] = 0
	}
	influence = make([]float64, dim)
	for i := range influence {
		influence[i] = simd.Dot(correlations.Row(i), correlations.Row(i))
	}
	// The log size of a gradient is mostly noise, which renews faster than the slowest coordinate does.
	count, points := float64(len(witnesses)), min(float64(s.Len()), 4*independent)
	byChance = (count + 4*math.Sqrt(2*count)) / points
	if dim > denseDim { // then most coordinates are no hubs, and show what chance does
		byChance = max(byChance, 5*influence[descending(influence)[dim/2]])
	}
	return influence, byChance
}
