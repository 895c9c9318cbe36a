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
	blocks, lags, ends, coef, product, firstRow []float64
}

// longRunVariance is [LongRunVariance] for a centred series with one chain in each row.
func (ar *autoregression) longRunVariance(series simd.Matrix) float64 {
	if series.Cols < minSeries {
		return math.NaN()
	}
	fine := ar.burg(series, int(10*math.Log10(float64(series.Cols))))

	size := max(1, series.Cols/coarseBlocks)
	blocks := reshape(&ar.blocks, series.Rows, series.Cols/size)
	for c := range series.Rows {
		chain, means := series.Row(c), blocks.Row(c)
		for b := range means {
			means[b] = simd.Sum(chain[b*size:(b+1)*size]) / float64(size)
		}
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
	lags := zeroed(&ar.lags, maxOrder+2)
	// Each row of ends closes with the first or last values of a chain, the outermost last.
	ends := reshape(&ar.ends, 2*series.Rows, maxOrder+1)
	outermost := 0.0
	for c := range series.Rows {
		chain := series.Row(c)
		simd.LaggedProducts(lags, chain)
		copy(ends.Row(2*c), chain)
		slices.Reverse(ends.Row(2 * c))
		copy(ends.Row(2*c+1), chain[len(chain)-ends.Cols:])
		outermost += chain[0]*chain[0] + chain[len(chain)-1]*chain[len(chain)-1]
	}

	coef := append(ar.coef[:0], 1, 0)
	firstRow := append(ar.firstRow[:0], 2*lags[0]-outermost, 2*lags[1])
	product := append(ar.product[:0], firstRow...) // R times coef

	count := float64(len(series.Data))
	noise, gain := lags[0]/count, 1.0 // gain is the sum of coef
	best, bestAIC := noise, count*math.Log(noise)
	for order := 1; order <= maxOrder; order++ {
		power := simd.Dot(coef, product)
		if !(power > 0) {
			break
		}
		k := max(-maxReflection, min(maxReflection, dotReversed(coef, product)/power))
		noise, gain = noise*(1-k)*(1+k), gain*(1-k)
		if aic := count*math.Log(noise) + 2*float64(order); aic < bestAIC {
			best, bestAIC = noise/(gain*gain), aic
		}
		if math.Abs(k) == maxReflection {
			break
		}

		reflect(coef, k)
		reflect(product, k)
		for e := range ends.Rows {
			end := ends.Row(e)[ends.Cols-len(coef):]
			simd.Combine(product, 1, product, -simd.Dot(end, coef), end)
			simd.Combine(firstRow, 1, firstRow, -end[0], end)
		}
		coef = append(coef, 0)
		firstRow = append(firstRow, 2*lags[order+1])
		product = append(product, dotReversed(coef, firstRow))
	}
	ar.coef, ar.firstRow, ar.product = coef, firstRow, product
	return best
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
