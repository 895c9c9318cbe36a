package gaussian

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

// MaxDim is the largest number of coordinates. Matrices are held dense.
const MaxDim = 4096

// rounding is the share of a matrix's largest entry by which it may miss a symmetry, or fail to commute.
const rounding = 1e-10

func checkDim(name string, dim int) error {
	if dim < 1 || dim > MaxDim {
		return fmt.Errorf("%s has %d coordinates: give from 1 to %d", name, dim, MaxDim)
	}
	return nil
}

// square returns a copy of a, if it is square and finite.
func square(name string, a mat.Matrix) (linalg.Matrix, error) {
	rows, cols := a.Dims()
	if rows != cols {
		return linalg.Matrix{}, fmt.Errorf("%s is %d by %d: give a square matrix", name, rows, cols)
	}
	if err := checkDim(name, rows); err != nil {
		return linalg.Matrix{}, err
	}
	m := linalg.From(a)
	for i, v := range m.Data {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return m, fmt.Errorf("%s has %g in row %d, column %d: give finite numbers", name, v, i/cols+1, i%cols+1)
		}
	}
	return m, nil
}

// mirrored returns a copy of a with aᵀ = sign·a exactly, if that holds to rounding.
func mirrored(name string, a mat.Matrix, sign float64) (linalg.Matrix, error) {
	m, err := square(name, a)
	if err != nil {
		return m, err
	}
	allowed := rounding * linalg.MaxAbs(m)
	for i := range m.Rows {
		for j := range i + 1 {
			lower, upper := m.Row(i)[j], m.Row(j)[i]
			if math.Abs(lower-sign*upper) > allowed {
				return m, mirrorError(name, sign, i+1, j+1, lower, upper)
			}
			mean := lower/2 + sign*upper/2
			m.Row(j)[i], m.Row(i)[j] = sign*mean, mean
		}
	}
	return m, nil
}

func mirrorError(name string, sign float64, i, j int, lower, upper float64) error {
	if i == j {
		return fmt.Errorf("%s is not skew: entry (%d, %d) is %g, and the diagonal must be 0", name, i, j, lower)
	}
	kind, relation := "symmetric", "equal"
	if sign < 0 {
		kind, relation = "skew", "opposite"
	}
	return fmt.Errorf("%s is not %s: entries (%d, %d) and (%d, %d) are %g and %g, and must be %s",
		name, kind, j, i, i, j, upper, lower, relation)
}
