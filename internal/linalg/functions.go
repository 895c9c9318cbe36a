package linalg

import (
	"errors"
	"math"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// ErrSingular is returned for equations that have no unique solution in floating point.
var ErrSingular = errors.New("a matrix is singular to working precision")

// Compose returns (I + a)(I + b) − I, without the rounding of adding I.
func Compose(a, b Matrix) Matrix {
	product := Mul(a, b)
	simd.Combine(product.Data, 1, product.Data, 1, a.Data)
	simd.Combine(product.Data, 1, product.Data, 1, b.Data)
	return product
}

// Expm1 returns exp(a) − I for a finite a, by a Taylor series and doubling. Small entries keep their digits.
func Expm1(a Matrix) Matrix {
	const terms = 12 // enough for a norm below 1/8
	_, exponent := math.Frexp(Norm(a))
	doublings := max(0, exponent+3)
	small := Transpose(Scale(math.Ldexp(1, -doublings), a))
	sum, product := New(a.Rows, a.Rows), New(a.Rows, a.Rows)
	for k := terms; k >= 1; k-- {
		for i := range a.Rows {
			sum.Row(i)[i]++
		}
		simd.MulTrans(product, sum, small)
		simd.Affine(sum.Data, 1/float64(k), product.Data, 0)
	}
	for range doublings {
		sum = Compose(sum, sum)
	}
	return sum
}

// Solve returns a⁻¹ b, by elimination with partial pivoting.
func Solve(a, b Matrix) (Matrix, error) {
	n := a.Rows
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = append(append(make([]float64, 0, n+b.Cols), a.Row(i)...), b.Row(i)...)
	}
	for k := range n {
		for i := k + 1; i < n; i++ {
			if math.Abs(rows[i][k]) > math.Abs(rows[k][k]) {
				rows[i], rows[k] = rows[k], rows[i]
			}
		}
		pivot := rows[k][k:]
		if !(math.Abs(pivot[0]) > 0) {
			return Matrix{}, ErrSingular
		}
		for _, row := range rows[k+1:] {
			if row[k] != 0 {
				simd.Combine(row[k:], 1, row[k:], -row[k]/pivot[0], pivot)
			}
		}
	}
	x := New(n, b.Cols)
	for k := n - 1; k >= 0; k-- {
		x.Slice(k+1, n).MulVecTrans(x.Row(k), rows[k][k+1:n])
		simd.Combine(x.Row(k), 1/rows[k][k], rows[k][n:], -1/rows[k][k], x.Row(k))
	}
	return x, nil
}

// stein returns Σ mᵏ q mᵏᵀ over k ≥ 0, for m = I + increment, by repeated squaring (Smith 1968). memory is roughly
// the number of terms in which mᵏ falls by a factor e.
func stein(increment, q Matrix) (sum Matrix, memory float64, err error) {
	const eFolds = 23
	identity := Scalar(q.Rows, 1)
	for doublings := range 64 {
		m := Combine(1, identity, 1, increment)
		if Norm(m) < math.Exp(-eFolds) {
			return q, math.Ldexp(1.0/eFolds, doublings), nil
		}
		q, increment = Combine(1, q, 1, Congruence(m, q)), Compose(increment, increment)
	}
	return Matrix{}, 0, ErrSingular
}

// Lyapunov solves a x + x aᵀ = q, where a's eigenvalues have positive real parts. A Cayley transform turns that
// into Stein's equation. stiffness is roughly the norm of a over the least real part, which multiplies rounding.
func Lyapunov(a, q Matrix) (x Matrix, stiffness float64, err error) {
	shift := Norm(a)
	inverse, err := Solve(Combine(1, a, 1, Scalar(a.Rows, shift)), Scalar(a.Rows, 1))
	if err != nil {
		return Matrix{}, 0, err
	}
	return stein(Scale(-2, Mul(inverse, a)), Scale(2*shift, Congruence(inverse, q)))
}
