package estimate

import (
	"math"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// normalScores returns Blom's normal score for each of the ranks 1, 1½, 2, ..., n. Ties share the mean of their ranks.
func normalScores(n int) []float64 {
	scores := make([]float64, 2*n-1)
	for i := range n - 1 {
		p := (float64(i)/2 + 1 - 0.375) / (float64(n) + 0.25)
		scores[i] = math.Sqrt2 * math.Erfinv(2*p-1)
		scores[len(scores)-1-i] = -scores[i]
	}
	return scores
}

// rankNormalize overwrites dst with the normal score of each value, in the values' original order.
func rankNormalize(dst []float64, sorted []ranked, scores []float64) {
	for i := 0; i < len(sorted); i++ {
		first, r := i, sorted[i]
		for i+1 < len(sorted) && sorted[i+1].value == r.value {
			i++
		}
		score := scores[first+i]
		dst[r.index] = score
		for tied := first + 1; tied <= i; tied++ {
			dst[sorted[tied].index] = score
		}
	}
}

// splitRHat compares the two halves of every chain, for a series whose mean is near zero. It also returns the chain
// whose mean is furthest from the rest.
func splitRHat(series simd.Matrix) (rhat float64, outlier int) {
	half := series.Cols / 2
	n, halves := float64(half), float64(2*series.Rows)
	var within, sum, sumSquares, furthest float64
	for c := range series.Rows {
		chain, offset := series.Row(c), 0.0
		for _, part := range [2][]float64{chain[:half], chain[len(chain)-half:]} {
			mean := simd.Sum(part) / n
			within += (simd.Dot(part, part) - n*mean*mean) / (n - 1) / halves
			sum, sumSquares, offset = sum+mean, sumSquares+mean*mean, offset+mean
		}
		if math.Abs(offset) > furthest {
			furthest, outlier = math.Abs(offset), c
		}
	}
	between := (sumSquares - sum*sum/halves) / (halves - 1)
	return math.Sqrt((n-1)/n + between/max(0, within)), outlier
}
