package glm

import (
	"math"
	"slices"
	"sort"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// discountOutliers returns the typical deviation of a column, and sets to zero the weights of the rows that lie
// very many such deviations from its centre: its median, or zero in a model without an intercept.
func discountOutliers(weights, v []float64, intercept bool) (typical float64) {
	const far = 50
	sorted, centre := slices.Clone(v), 0.0
	slices.Sort(sorted)
	if intercept {
		centre = sorted[len(v)/2]
	}
	typical = typicalDeviation(sorted, centre)
	for row, value := range v {
		if math.Abs(value-centre) > far*typical {
			weights[row] = 0
		}
	}
	return typical
}

// typicalDeviation returns the median of the distances from centre that are not zero. That is 1 for an indicator,
// however rare.
func typicalDeviation(sorted []float64, centre float64) (distance float64) {
	n := len(sorted)
	below := sort.SearchFloat64s(sorted, centre) - 1
	above := sort.Search(n, func(i int) bool { return sorted[i] > centre })
	// Walk outwards from the centre, always to the nearer side.
	for range (below + 1 + n - above + 1) / 2 {
		if below < 0 || above < n && sorted[above]-centre < centre-sorted[below] {
			distance, above = sorted[above]-centre, above+1
		} else {
			distance, below = centre-sorted[below], below-1
		}
	}
	return distance
}

// weightedMeans returns the mean of each row of q, with equal weights if all those given are zero.
func weightedMeans(q simd.Matrix, weights []float64) []float64 {
	if simd.Sum(weights) == 0 {
		simd.Affine(weights, 0, weights, 1)
	}
	means := make([]float64, q.Rows)
	q.MulVec(means, weights)
	simd.Affine(means, 1/simd.Sum(weights), means, 0)
	return means
}
