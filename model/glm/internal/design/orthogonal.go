package design

import (
	"math"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// Orthonormalize is a step of Gram-Schmidt. It replaces v by the unit vector along its part outside the rows of
// basis, each a unit vector or zero. It sets weights to the old v's coordinates along those rows and then the new v.
//
// If only rounding error lies outside the basis, it sets v and its own weight to zero and returns false.
func Orthonormalize(v []float64, basis simd.Matrix, weights []float64) (independent bool) {
	norm := func() float64 { return math.Sqrt(simd.Dot(v, v)) }
	k := basis.Rows
	clear(weights)
	original := norm()
	length := original
	// A pass that cancels most of v leaves rounding error along the basis, which a second removes.
	for pass, before := 0, math.Inf(1); pass < 2 && length < before/2; pass++ {
		removeProjection(v, basis, weights[:k])
		before, length = length, norm()
	}
	// The first row is the intercept if there is one. What is left is judged mainly against the part outside that
	// row, so that a predictor far from zero does not pass for a constant.
	spread := length
	if k > 0 {
		spread = math.Hypot(length, math.Sqrt(simd.Dot(weights[1:k], weights[1:k])))
	}
	if length <= max(1e-11*spread, 1e-14*original) {
		clear(v)
		return false
	}
	weights[k] = length
	simd.Affine(v, 1/length, v, 0)
	return true
}

// removeProjection subtracts from v its coordinates along basis, and adds them to weights.
func removeProjection(v []float64, basis simd.Matrix, weights []float64) {
	along, projection := make([]float64, basis.Rows), make([]float64, len(v))
	basis.MulVec(along, v)
	basis.MulVecTrans(projection, along)
	simd.Combine(v, 1, v, -1, projection)
	simd.Combine(weights, 1, weights, 1, along)
}
