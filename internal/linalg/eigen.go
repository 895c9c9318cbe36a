package linalg

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A Complex is a complex matrix, with its parts apart.
type Complex struct{ Re, Im Matrix }

// NewComplex returns a matrix of zeros.
func NewComplex(rows, cols int) Complex { return Complex{New(rows, cols), New(rows, cols)} }

// At returns an entry.
func (c Complex) At(i, j int) complex128 { return complex(c.Re.Row(i)[j], c.Im.Row(i)[j]) }

// Set changes an entry.
func (c Complex) Set(i, j int, z complex128) { c.Re.Row(i)[j], c.Im.Row(i)[j] = real(z), imag(z) }

// MulTrans returns c bᵀ.
func (c Complex) MulTrans(b Matrix) Complex { return Complex{MulTrans(c.Re, b), MulTrans(c.Im, b)} }

// An Eigen writes a real matrix as Σ Values[j] rⱼ lⱼᵀ, where rⱼ and lⱼ are the rows of Right and Left. Of two
// conjugate terms it holds only the one whose value has a positive imaginary part.
type Eigen struct {
	Values      []complex128
	Right, Left Complex
	// Condition is the largest |rⱼ||lⱼ|. It is infinite for a matrix that has no such form.
	Condition float64
}

// NewEigen diagonalises a.
func NewEigen(a Matrix) (Eigen, error) {
	var e Eigen
	if a.Rows == 2 {
		e = eigenOfTwo(a.Data[0], a.Data[1], a.Data[2], a.Data[3])
	} else if err := e.factorize(a); err != nil {
		return e, err
	}
	for j := range e.Values {
		square := func(c Complex) float64 {
			return simd.Dot(c.Re.Row(j), c.Re.Row(j)) + simd.Dot(c.Im.Row(j), c.Im.Row(j))
		}
		e.Condition = max(e.Condition, math.Sqrt(square(e.Right)*square(e.Left)))
	}
	if !(e.Condition > 0) {
		e.Condition = math.Inf(1)
	}
	return e, nil
}

func (e *Eigen) factorize(a Matrix) error {
	var impl gonum.Implementation
	n := a.Rows
	re, im, columns, work := make([]float64, n), make([]float64, n), New(n, n), make([]float64, 130*n+65*64)
	if impl.Dgeev(lapack.LeftEVNone, lapack.RightEVCompute, n, Clone(a).Data, n, re, im, nil, 1, columns.Data, n,
		work, len(work)) != 0 {
		return ErrNoConvergence
	}
	inverse, err := Solve(columns, Scalar(n, 1))
	if err != nil {
		return nil //nolint:nilerr // the eigenvectors are dependent, and Condition says so
	}
	vectors := Transpose(columns)
	e.Right, e.Left = NewComplex(n, n), NewComplex(n, n)
	for j := range n {
		if im[j] < 0 {
			continue
		}
		row := len(e.Values)
		e.Values = append(e.Values, complex(re[j], im[j]))
		copy(e.Right.Re.Row(row), vectors.Row(j))
		copy(e.Left.Re.Row(row), inverse.Row(j))
		if im[j] > 0 { // the next column holds the imaginary part
			copy(e.Right.Im.Row(row), vectors.Row(j+1))
			simd.Combine(e.Left.Re.Row(row), 0.5, inverse.Row(j), 0, inverse.Row(j))
			simd.Combine(e.Left.Im.Row(row), -0.5, inverse.Row(j+1), 0, inverse.Row(j))
		}
	}
	for _, part := range []*Matrix{&e.Right.Re, &e.Right.Im, &e.Left.Re, &e.Left.Im} {
		*part = part.Slice(0, len(e.Values))
	}
	return nil
}

// eigenOfTwo diagonalises [[a, b], [c, d]] so that a small eigenvalue keeps its digits beside a large one.
func eigenOfTwo(a, b, c, d float64) (e Eigen) {
	mean, half := (a+d)/2, complex((d-a)/2, 0)
	roots := []complex128{cmplx.Sqrt(complex(math.FMA(real(half), real(half), b*c), 0))}
	e.Values = []complex128{complex(mean, imag(roots[0]))}
	if imag(roots[0]) == 0 {
		root := math.Copysign(real(roots[0]), mean)
		roots = []complex128{complex(root, 0), complex(-root, 0)}
		e.Values = []complex128{complex(mean+root, 0), complex((a*d-b*c)/(mean+root), 0)}
	}
	e.Right, e.Left = NewComplex(len(roots), 2), NewComplex(len(roots), 2)
	for j, root := range roots {
		right, left := [2]complex128{complex(b, 0), root + half}, [2]complex128{complex(c, 0), root + half}
		if cmplx.Abs(root-half) > cmplx.Abs(root+half) {
			right, left = [2]complex128{root - half, complex(c, 0)}, [2]complex128{root - half, complex(b, 0)}
		}
		for i := range 2 {
			e.Right.Set(j, i, right[i])
			e.Left.Set(j, i, left[i]/(right[0]*left[0]+right[1]*left[1]))
		}
	}
	return e
}
