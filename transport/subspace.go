package transport

import "github.com/gyre-sampler/gyre/internal/simd"

// A subspace is the layer that applies other layers to the components along a few directions, and leaves the rest
// alone.
// In many dimensions the data often pin down only a few combinations, and it is their widths that the hubs set.
type subspace struct {
	basis  simd.Matrix // orthonormal rows
	layers []layer
}

func (s *subspace) cost() float64 {
	return totalCost(s.layers) + stretchCost(s.basis.Rows, s.basis.Cols)
}

type subspaceStage struct {
	basis         simd.Matrix
	inner         *stack
	before, after []float64
	full          []float64
}

func (s *subspace) newStage() stage {
	rank := s.basis.Rows
	return &subspaceStage{
		s.basis, newStack(s.layers, rank), make([]float64, rank), make([]float64, rank), make([]float64, s.basis.Cols),
	}
}

// replace sets dst to v with the components before replaced by those after. dst may be v.
func (s *subspaceStage) replace(dst, v []float64) {
	simd.Combine(s.after, 1, s.after, -1, s.before)
	s.basis.MulVecTrans(s.full, s.after)
	simd.Combine(dst, 1, v, 1, s.full)
}

func (s *subspaceStage) forward(x, z []float64) float64 {
	s.basis.MulVec(s.before, z)
	logDet := s.inner.forward(s.after, s.before)
	s.replace(x, z)
	return logDet
}

func (s *subspaceStage) pullback(gradient []float64) {
	s.basis.MulVec(s.before, gradient)
	copy(s.after, s.before)
	s.inner.pullback(s.after)
	s.replace(gradient, gradient)
}

func (s *subspaceStage) inverse(z, x []float64) {
	s.basis.MulVec(s.before, x)
	s.inner.inverse(s.after, s.before)
	s.replace(z, x)
}
