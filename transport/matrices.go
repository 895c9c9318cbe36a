package transport

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
)

// orthonormalize applies Gram–Schmidt twice to the rows of m, in place, and drops any that depend on earlier ones.
func orthonormalize(m simd.Matrix) simd.Matrix {
	const dependent = 1e-10
	overlaps, shadow := make([]float64, m.Rows), make([]float64, m.Cols)
	kept := 0
	for i := range m.Rows {
		row, before := m.Row(i), norm(m.Row(i))
		for pass := 0; pass < 2 && kept > 0; pass++ {
			m.Slice(0, kept).MulVec(overlaps[:kept], row)
			m.Slice(0, kept).MulVecTrans(shadow, overlaps[:kept])
			simd.Combine(row, 1, row, -1, shadow)
		}
		if after := norm(row); after > dependent*before && positiveFinite(after) {
			simd.Affine(m.Row(kept), 1/after, row, 0)
			kept++
		}
	}
	return m.Slice(0, kept)
}

// eigen returns the eigenvectors of a symmetric matrix as rows and its eigenvalues in rising order, or nil on failure.
func eigen(m simd.Matrix) (vectors simd.Matrix, values []float64) {
	var e mat.EigenSym
	if !positiveFinite(simd.Dot(m.Data, m.Data)) || !e.Factorize(mat.NewSymDense(m.Rows, m.Data), true) {
		return vectors, nil
	}
	vectors = simd.NewMatrix(m.Rows, m.Rows)
	e.VectorsTo(mat.NewDense(m.Rows, m.Rows, vectors.Data))
	return linalg.Transpose(vectors), e.Values(nil)
}

func norm(v []float64) float64 { return math.Sqrt(simd.Dot(v, v)) }

// columns returns the given columns of m as rows.
func columns(m simd.Matrix, indices []int) simd.Matrix {
	out := simd.NewMatrix(len(indices), m.Rows)
	for k, j := range indices {
		for i := range m.Rows {
			out.Row(k)[i] = m.Row(i)[j]
		}
	}
	return out
}

// unitRows centres each row of m and scales it to length 1, in place. A constant or infinite row becomes zero.
func unitRows(m simd.Matrix) simd.Matrix {
	for i := range m.Rows {
		row := m.Row(i)
		simd.Affine(row, 1, row, -simd.Sum(row)/float64(len(row)))
		if length := norm(row); positiveFinite(length) {
			simd.Affine(row, 1/length, row, 0)
		} else {
			clear(row)
		}
	}
	return m
}

// descending returns the indices of the values, from the largest value to the smallest.
func descending(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(values[j], values[i]) })
	return order
}
