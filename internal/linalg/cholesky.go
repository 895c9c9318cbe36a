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

// Solve overwrites dst with (L Lᵀ)⁻¹b.
func (c Cholesky) Solve(dst, b []float64) {
	copy(dst, b)
	scratch := make([]float64, len(b))
	for _, panel := range c.panels {
		x, width := dst[len(b)-panel.Rows:], panel.Cols
		for i := range width {
			x[i] = (x[i] - simd.Dot(panel.Row(i)[:i], x[:i])) / panel.Row(i)[i]
		}
		rest := scratch[:panel.Rows-width]
		panel.Slice(width, panel.Rows).MulVec(rest, x[:width])
		simd.Combine(x[width:], 1, x[width:], -1, rest)
	}
	for _, panel := range slices.Backward(c.panels) {
		x, width := dst[len(b)-panel.Rows:], panel.Cols
		panel.Slice(width, panel.Rows).MulVecTrans(scratch[:width], x[width:])
		simd.Combine(x[:width], 1, x[:width], -1, scratch[:width])
		for i := width - 1; i >= 0; i-- {
			x[i] /= panel.Row(i)[i]
			simd.Combine(x[:i], 1, x[:i], -x[i], panel.Row(i)[:i])
		}
	}
}
