// Package matrixfile reads matrices and other grids of numbers from files, as NumPy, pandas, R, MATLAB and
// spreadsheets save them in text.
package matrixfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// MaxBytes is the size of the largest file. It holds 4096 rows and columns at full precision.
const MaxBytes = 1 << 29

// A Grid is a rectangle of finite numbers, without the labels around it.
type Grid struct {
	*mat.Dense
	// Columns holds the names in the header. It is nil if there is no header with one name for each column.
	Columns []string

	rows   []string // the names of the rows, if they have any
	header []string // the line above the numbers
}

// Read returns the numbers in a file, of any shape.
func Read(path string) (Grid, error) {
	g, err := read(path)
	if _, named := errors.AsType[*os.PathError](err); err != nil && !named {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return g, err
}

func read(path string) (Grid, error) {
	file, err := os.Open(path)
	if err != nil {
		return Grid{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	switch {
	case err != nil:
		return Grid{}, err
	case len(content) > MaxBytes:
		return Grid{}, fmt.Errorf("the file is larger than %d MiB", MaxBytes>>20)
	case bytes.HasPrefix(content, []byte("\x93NUMPY")):
		return Grid{}, errors.New("this is NumPy's binary format: save the matrix with numpy.savetxt")
	case bytes.HasPrefix(content, []byte("%%MatrixMarket")):
		return Grid{}, errors.New("this is the Matrix Market format: save the matrix as plain rows of numbers")
	}
	return parseText(content)
}

// Square returns the square matrix in a file.
func Square(path string) (mat.Matrix, error) {
	g, err := Read(path)
	if err != nil {
		return nil, err
	}
	return g.square(path)
}

// SquareOrDiagonal is like [Square], but takes a single row or column for the diagonal of a matrix.
func SquareOrDiagonal(path string) (mat.Matrix, error) {
	g, err := Read(path)
	if err != nil {
		return nil, err
	}
	if rows, cols := g.Dims(); rows == 1 || cols == 1 {
		return mat.NewDiagDense(rows*cols, mat.DenseCopyOf(g).RawMatrix().Data), nil
	}
	return g.square(path)
}

// Positions returns x, y and z of each atom, from rows of three numbers or from a single row or column.
func Positions(path string) ([]float64, error) {
	g, err := Read(path)
	if err != nil {
		return nil, err
	}
	return mat.DenseCopyOf(g).RawMatrix().Data, nil
}

// square drops labels that only the shape gives away: 0, 1, 2, ... or 1, 2, 3, ... above or beside a square.
func (g Grid) square(path string) (mat.Matrix, error) {
	rows, cols := g.Dims()
	m := g.Dense
	switch {
	case rows == cols+1 && cols > 1 && g.Columns == nil && counts(g.RowView(0)):
		m = mat.DenseCopyOf(g.Slice(1, rows, 0, cols))
	case cols == rows+1 && g.header != nil && g.rows == nil && counts(g.ColView(0)):
		m = mat.DenseCopyOf(g.Slice(0, rows, 1, cols))
	case rows != cols:
		return nil, fmt.Errorf("%s has %d rows and %d columns of numbers: give a square matrix", path, rows, cols)
	case !slices.Equal(g.rows, g.Columns) && slices.Equal(sorted(g.rows), sorted(g.Columns)):
		return nil, fmt.Errorf("%s names its rows and its columns in different orders: put them in the same", path)
	}
	return m, nil
}

func sorted(names []string) []string { return slices.Sorted(slices.Values(names)) }

func counts(v mat.Vector) bool {
	for i := range v.Len() {
		if v.AtVec(i) != v.AtVec(0)+float64(i) {
			return false
		}
	}
	return v.AtVec(0) == 0 || v.AtVec(0) == 1
}
