package warmup

import (
	"github.com/gyre-sampler/gyre/internal/simd"
)

// halfLife returns the longest lag, in rows, up to which some column of the chains, or its centred square, keeps an
// autocorrelation of one half. Short chains understate the variances and so the answer.
//
// Keeping one draw in that many costs the slowest column under a tenth of its effective sample size, for any
// autocorrelation that is an exponential plus white noise.
func halfLife(chains []simd.Matrix) int {
	rows, dim := chains[0].Rows, chains[0].Cols
	if rows < 4 {
		return 0
	}
	values := simd.NewMatrix(rows*len(chains), dim)
	for c, chain := range chains {
		copy(values.Slice(c*rows, (c+1)*rows).Data, chain.Data)
	}
	longest := 0
	for range 2 { // the values, then their squares
		centreColumns(values)
		longest = extendHalfLife(values, rows, longest)
		simd.Mul(values.Data, values.Data, values.Data)
	}
	return longest
}

// extendHalfLife tries lags beyond the known one, on centred chains of the given length that lie end to end.
func extendHalfLife(values simd.Matrix, rows, known int) int {
	products, squares := make([]float64, values.Cols), make([]float64, values.Cols)
	for lag := known + 1; lag <= rows/4; lag += 1 + lag/3 {
		clear(products)
		clear(squares)
		for first := 0; first < values.Rows; first += rows {
			for i := first; i < first+rows-lag; i++ {
				early, late := values.Row(i), values.Row(i+lag)
				simd.MulAdd(products, early, late, products)
				simd.MulAdd(squares, early, early, squares)
				simd.MulAdd(squares, late, late, squares)
			}
		}
		remembered := false
		for j, product := range products {
			remembered = remembered || product > squares[j]/4
		}
		if !remembered {
			break
		}
		known = lag
	}
	return known
}

func centreColumns(m simd.Matrix) {
	mean, weights := make([]float64, m.Cols), make([]float64, m.Rows)
	simd.Affine(weights, 0, weights, 1/float64(m.Rows))
	m.MulVecTrans(mean, weights)
	for i := range m.Rows {
		simd.Combine(m.Row(i), 1, m.Row(i), -1, mean)
	}
}
