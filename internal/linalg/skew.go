package linalg

import (
	"errors"

	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

// ErrNoConvergence is returned when an eigenvalue iteration does not settle.
var ErrNoConvergence = errors.New("the eigenvalues of a matrix did not converge")

// SkewSchur returns the real Schur form of a skew matrix. The rows of basis are orthonormal, and with u and v the
// rows 2k and 2k+1, a u = speeds[k] v and a v = −speeds[k] u. Speeds fall, and may reach 0. If the size is odd, the
// last row is in the kernel.
func SkewSchur(a Matrix) (speeds []float64, basis Matrix, err error) {
	n := a.Rows
	switch {
	case n == 1:
		return nil, Scalar(1, 1), nil
	case n == 2 && a.Data[2] >= 0:
		return []float64{a.Data[2]}, Scalar(2, 1), nil
	case n == 2:
		return []float64{a.Data[1]}, Matrix{Rows: 2, Cols: 2, Data: []float64{0, 1, 1, 0}}, nil
	}
	// The Hessenberg form is tridiagonal, and maps even coordinates to odd ones. That map's SVD gives the planes.
	t, q := hessenberg(a)
	even, odd, link := New((n+1)/2, n), New(n/2, n), New(n/2, (n+1)/2)
	for i := range n {
		if i%2 == 0 {
			copy(even.Row(i/2), q.Row(i))
			continue
		}
		copy(odd.Row(i/2), q.Row(i))
		link.Row(i / 2)[i/2] = t.Row(i)[i-1]
		if i+1 < n {
			link.Row(i / 2)[i/2+1] = -t.Row(i + 1)[i]
		}
	}
	var svd mat.SVD
	if !svd.Factorize(Dense(link), mat.SVDFull) {
		return nil, Matrix{}, ErrNoConvergence
	}
	var left, right mat.Dense
	svd.UTo(&left)
	svd.VTo(&right)
	halves := [2]Matrix{Mul(From(right.T()), even), Mul(From(left.T()), odd)}
	basis = New(n, n)
	for i := range n {
		copy(basis.Row(i), halves[i%2].Row(i/2))
	}
	return svd.Values(nil), basis, nil
}

// hessenberg returns h = q a qᵀ, of which only the part from the subdiagonal up is meaningful.
func hessenberg(a Matrix) (h, q Matrix) {
	var impl gonum.Implementation
	n := a.Rows
	h, tau, work := Clone(a), make([]float64, n-1), make([]float64, 64*n+65*64)
	impl.Dgehrd(n, 0, n-1, h.Data, n, tau, work, len(work))
	q = Clone(h)
	impl.Dorghr(n, 0, n-1, q.Data, n, tau, work, len(work))
	return h, Transpose(q)
}
