// Package simd holds the vector kernels of gyre's inner loops.
//
// Each kernel runs on AVX2 and FMA where the processor has them, and otherwise, or under the build tag purego, in
// plain Go. The two agree to rounding. Results do not depend on where in memory the operands lie.
//
// Operands whose sizes do not match are a fault of the caller, and panic before any is touched.
package simd

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd

import "unsafe"

// mustFit guards the assembly, which checks no bounds.
func mustFit(sizesMatch bool) {
	if !sizesMatch {
		panic("simd: operands differ in size")
	}
}

func first(x []float64) *float64 { return unsafe.SliceData(x) }

// Dot returns Σ x[i] y[i].
func Dot(x, y []float64) (sum float64) {
	mustFit(len(y) == len(x))
	if useAVX2 {
		return dotAVX2(first(x), first(y), len(x))
	}
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Sum returns Σ x[i].
func Sum(x []float64) (sum float64) {
	if useAVX2 {
		return sumAVX2(first(x), len(x))
	}
	for _, v := range x {
		sum += v
	}
	return sum
}

// Combine sets dst = a x + b y. dst may be x or y.
func Combine(dst []float64, a float64, x []float64, b float64, y []float64) {
	mustFit(len(x) == len(dst) && len(y) == len(dst))
	if useAVX2 {
		combineAVX2(first(dst), a, first(x), b, first(y), len(dst))
		return
	}
	for i := range dst {
		dst[i] = a*x[i] + b*y[i]
	}
}

// Affine sets dst = a x + b. dst may be x.
func Affine(dst []float64, a float64, x []float64, b float64) {
	mustFit(len(x) == len(dst))
	if useAVX2 {
		affineAVX2(first(dst), a, first(x), b, len(dst))
		return
	}
	for i := range dst {
		dst[i] = a*x[i] + b
	}
}

// Mul sets dst[i] = x[i] y[i]. dst may be x or y.
func Mul(dst, x, y []float64) {
	mustFit(len(x) == len(dst) && len(y) == len(dst))
	if useAVX2 {
		mulAVX2(first(dst), first(x), first(y), len(dst))
		return
	}
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// MulAdd sets dst[i] = x[i] y[i] + z[i]. dst may be any of them.
func MulAdd(dst, x, y, z []float64) {
	mustFit(len(x) == len(dst) && len(y) == len(dst) && len(z) == len(dst))
	if useAVX2 {
		mulAddAVX2(first(dst), first(x), first(y), first(z), len(dst))
		return
	}
	for i := range dst {
		dst[i] = x[i]*y[i] + z[i]
	}
}

// LaggedProducts adds Σ x[t] x[t+k] to dst[k], for each k below len(dst).
func LaggedProducts(dst, x []float64) {
	// Three copies of x, each four places earlier, against four copies, each one place later, give twelve lags.
	const tile, lead, shortest = 12, 8, 48
	lags, lag := min(len(dst), len(x)), 0
	for ; useAVX2 && lag+2 < lags && len(x)-lag >= shortest; lag += tile {
		var sums [tile]float64
		n := len(x) - lead - lag - 3
		dotThreeRowsAVX2(&sums[0], 4, &x[lead], -4, &x[lead+lag], 1, 4, n)
		for i, sum := range sums[:min(tile, lags-lag)] {
			k, start := lag+i, lead-i/4*4
			dst[k] += sum + Dot(x[:start], x[k:k+start]) + Dot(x[start+n:len(x)-k], x[start+n+k:])
		}
	}
	for k := lag; k < lags; k++ {
		dst[k] += Dot(x[k:], x[:len(x)-k])
	}
}
