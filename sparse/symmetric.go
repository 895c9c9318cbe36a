package sparse

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Symmetric is a sparse matrix that equals its transpose. It holds both triangles, which makes products fast.
type Symmetric struct{ Matrix }

// NewSymmetric returns the symmetric matrix of which one triangle is given: an entry off the diagonal also stands for
// its mirror image. Entries in one place add up.
func NewSymmetric(dim int, triangle []Entry) (*Symmetric, error) {
	m, err := New(dim, dim, triangle)
	if err != nil {
		return nil, err
	}
	return m.plusTranspose(1), nil
}

// SymmetricPart returns (A + Aᵀ)/2.
func (m *Matrix) SymmetricPart() (*Symmetric, error) {
	if rows, cols := m.Dims(); rows != cols {
		return nil, fmt.Errorf("the matrix is %d by %d: give a square one", rows, cols)
	}
	return m.plusTranspose(0.5), nil
}

// plusTranspose returns weight·(A + Aᵀ) off the diagonal, and A on it.
func (m *Matrix) plusTranspose(weight float64) *Symmetric {
	sum := gather(m.cols, m.cols, func(add func(i, j int, v float64)) {
		m.DoNonZero(func(i, j int, v float64) {
			if i != j {
				v *= weight
				add(j, i, v)
			}
			add(i, j, v)
		})
	}).transpose()
	sum.merge()
	sum.columns, sum.values = slices.Clone(sum.columns), slices.Clone(sum.values) // as little as half is in use
	return &Symmetric{*sum}
}

// SymmetricDim returns the number of rows.
func (s *Symmetric) SymmetricDim() int { return s.cols }

// T returns the matrix itself.
func (s *Symmetric) T() mat.Matrix { return s }

// Scaled returns D A D, where D has the given diagonal.
func (s *Symmetric) Scaled(diagonal []float64) *Symmetric {
	scaled := *s
	scaled.values = make([]float64, 0, len(s.values))
	s.DoNonZero(func(i, j int, v float64) { scaled.values = append(scaled.values, v*(diagonal[i]*diagonal[j])) })
	return &scaled
}
