package linalg

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

const panelWidth = 96

// A Cholesky is the lower triangular L of a matrix L Lᵀ. It is held as panels of columns, each from the diagonal down.
type Cholesky struct{ panels []Matrix }

// NewCholesky factorises a − shift·I from its lower triangle. It returns ErrSingular unless that is positive definite.
func NewCholesky(a Matrix, shift float64) (c Cholesky, err error) {
	n := a.Rows
	scratch := make([]float64, n*min(n, panelWidth))
	for start := 0; start < n; start += panelWidth {
		panel := Block(a, start, start, n-start, min(panelWidth, n-start))
		update := Matrix{Rows: panel.Rows, Cols: panel.Cols, Data: scratch[:len(panel.Data)]}
		for _, earlier := range c.panels {
			below := earlier.Slice(earlier.Rows-panel.Rows, earlier.Rows)
			simd.MulTrans(update, below, below.Slice(0, panel.Cols))
			simd.Combine(panel.Data, 1, panel.Data, -1, update.Data)
		}
		// The panel's columns are finished as rows, where each takes one long product.
		columns := Transpose(panel)
		weights, sum := make([]float64, panel.Cols), scratch[:panel.Rows]
		for j := range panel.Cols {
			for k := range j {
				weights[k] = columns.Row(k)[j]
			}
			columns.Slice(0, j).MulVecTrans(sum, weights[:j])
			column := columns.Row(j)
			column[j] -= shift
			pivot := column[j] - sum[j]
			if !(pivot > 0) {
				return c, ErrSingular
			}
			scale := 1 / math.Sqrt(pivot)
			simd.Combine(column, scale, column, -scale, sum)
			clear(column[:j])
		}
		c.panels = append(c.panels, Transpose(columns))
	}
	return c, nil
}

// InverseForm returns xᵀ(L Lᵀ)⁻¹x.
func (c Cholesky) InverseForm(x []float64) (form float64) {
	x = slices.Clone(x)
	for _, panel := range c.panels {
		solved := x[:panel.Cols]
		for i := range x {
			if i < panel.Cols {
				x[i] = (x[i] - simd.Dot(panel.Row(i)[:i], solved[:i])) / panel.Row(i)[i]
			} else {
				x[i] -= simd.Dot(panel.Row(i), solved)
			}
		}
		form, x = form+simd.Dot(solved, solved), x[panel.Cols:]
	}
	return form
}
