package estimate

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

const (
	minSeries     = 4   // values a chain below which no error is estimated
	coarseBlocks  = 100 // block means a chain on the coarse scale
	coarseOrder   = 10
	maxReflection = 1 - 1e-12 // beyond this a series is predictable to rounding error
)

// LongRunVariance estimates the limit of N·Var(mean of N values) from chains of one process. It returns NaN for no
// chains, or if any has fewer than four values. Longer chains are cut to the length of the shortest.
//
// The estimator has two scales and takes the larger. An autoregression on the values follows oscillation; a second one,
// on 100 block means a chain, finds a small slow component that the first would miss. Both are centred on the mean of
// all chains, so chains that disagree widen the error.
func LongRunVariance(chains [][]float64) float64 {
	if len(chains) == 0 {
		return math.NaN()
	}
	length := len(slices.MinFunc(chains, func(a, b []float64) int { return len(a) - len(b) }))
	series := simd.NewMatrix(len(chains), length)
	for c, chain := range chains {
		copy(series.Row(c), chain)
	}
	centre(series.Data)
	return new(autoregression).longRunVariance(series)
}

// centre subtracts the mean of x from it.
func centre(x []float64) {
	simd.Affine(x, 1, x, -simd.Sum(x)/float64(len(x)))
}

// An autoregression holds the scratch space of the estimator.
type autoregression struct {
	blocks, weights, padded, lags, ends            []float64
	coef, product, firstRow, residuals, correction []float64
}

// longRunVariance is [LongRunVariance] for a centred series with one chain in each row.
func (ar *autoregression) longRunVariance(series simd.Matrix) float64 {
	if series.Cols < minSeries {
		return math.NaN()
	}
	fine := ar.burg(series, int(10*math.Log10(float64(series.Cols))))

	size := series.Cols / coarseBlocks
	if size < 2 {
		return fine
	}
	blocks, weights := reshape(&ar.blocks, series.Rows, series.Cols/size), zeroed(&ar.weights, size)
	simd.Affine(weights, 0, weights, 1/float64(size))
	for c := range series.Rows {
		simd.Matrix{Rows: blocks.Cols, Cols: size, Data: series.Row(c)}.MulVec(blocks.Row(c), weights)
	}
	return max(fine, float64(size)*ar.burg(blocks, coarseOrder))
}

// burg fits autoregressions of rising order to all rows at once, by Burg's method, and returns the spectrum at zero of
// the one with the least AIC.
//
// It follows Vos, "A fast implementation of Burg's method" (2013), and so reads the series only for its lagged
// products. With a the error filter, and R the products of lagged values summed forwards and backwards in time, the
// next reflection coefficient is reverse(a)·Ra / a·Ra. Raising the order takes one value off each end of each chain.
func (ar *autoregression) burg(series simd.Matrix, maxOrder int) float64 {
	maxOrder = min(maxOrder, series.Cols/2-1)
	lags, ends := ar.laggedProducts(series, maxOrder+2), ar.endsOf(series, maxOrder+1)
	outermost, residuals := ends.Row(maxOrder), resize(&ar.residuals, ends.Cols)

	coef, firstRow, product := ar.coef[:0], ar.firstRow[:0], ar.product[:0]
	coef = append(coef, 1, 0)
	firstRow = append(firstRow, 2*lags[0]-simd.Dot(outermost, outermost), 2*lags[1])
	product = append(product, firstRow...) // R times coef

	count := float64(len(series.Data))
	noise, gain := lags[0]/count, 1.0 // gain is the sum of coef
	// The loss is exp(AIC/count), which has the same minimum and needs no logarithms.
	penalty, perOrder := 1.0, math.Exp(2/count)
	best, leastLoss := noise, noise
	for order := 1; order <= maxOrder; order++ {
		power := simd.Dot(coef, product)
		if !(power > 0) {
			break
		}
		k := max(-maxReflection, min(maxReflection, dotReversed(coef, product)/power))
		noise, gain, penalty = noise*(1-k)*(1+k), gain*(1-k), penalty*perOrder
		if loss := noise * penalty; loss < leastLoss {
			best, leastLoss = noise/(gain*gain), loss
		}
		if math.Abs(k) == maxReflection {
			break
		}

		reflect(coef, k)
		reflect(product, k)
		dropped, correction := ends.Slice(ends.Rows-len(coef), ends.Rows), resize(&ar.correction, len(coef))
		dropped.MulVecTrans(residuals, coef)
		dropped.MulVec(correction, residuals)
		simd.Combine(product, 1, product, -1, correction)
		dropped.MulVec(correction, dropped.Row(0))
		simd.Combine(firstRow, 1, firstRow, -1, correction)

		coef = append(coef, 0)
		firstRow = append(firstRow, 2*lags[order+1])
		product = append(product, dotReversed(coef, firstRow))
	}
	ar.coef, ar.firstRow, ar.product = coef, firstRow, product
	return best
}

// laggedProducts returns Σ x[t] x[t+k] over all chains, for each k below count.
func (ar *autoregression) laggedProducts(series simd.Matrix, count int) []float64 {
	// With zeros between them, the chains take one call, which is much quicker than one each.
	padded := reshape(&ar.padded, series.Rows, series.Cols+count)
	for c := range series.Rows {
		copy(padded.Row(c), series.Row(c))
		clear(padded.Row(c)[series.Cols:])
	}
	lags := zeroed(&ar.lags, count)
	simd.LaggedProducts(lags, padded.Data)
	return lags
}

// endsOf returns a column for each end of each chain. It holds the depth values nearest that end, the outermost last.
func (ar *autoregression) endsOf(series simd.Matrix, depth int) simd.Matrix {
	ends := reshape(&ar.ends, depth, 2*series.Rows)
	for c := range series.Rows {
		chain := series.Row(c)
		for i := range depth {
			at := (depth-1-i)*ends.Cols + 2*c
			ends.Data[at], ends.Data[at+1] = chain[i], chain[len(chain)-1-i]
		}
	}
	return ends
}

// dotReversed returns reverse(x)·y.
func dotReversed(x, y []float64) (sum float64) {
	for i, v := range y {
		sum += x[len(x)-1-i] * v
	}
	return sum
}

// reflect subtracts k·reverse(x) from x.
func reflect(x []float64, k float64) {
	for i, j := 0, len(x)-1; i <= j; i, j = i+1, j-1 {
		x[i], x[j] = x[i]-k*x[j], x[j]-k*x[i]
	}
}

// resize returns *buffer with length n, growing it if need be. Its contents are arbitrary.
func resize[T any](buffer *[]T, n int) []T {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

func zeroed[T any](buffer *[]T, n int) []T {
	clear(resize(buffer, n))
	return *buffer
}

func reshape(buffer *[]float64, rows, cols int) simd.Matrix {
	return simd.Matrix{Rows: rows, Cols: cols, Data: resize(buffer, rows*cols)}
}
