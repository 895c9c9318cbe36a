package linalg

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// An Operator is a symmetric matrix known by its products.
type Operator struct {
	Dim int
	// Apply overwrites dst with the product. The two slices do not overlap.
	Apply func(dst, x []float64)
}

// SymmetricOperator returns the operator of a. It reads one triangle, as the speed of memory limits a large product.
func SymmetricOperator(a Matrix) Operator {
	return Operator{a.Rows, func(dst, x []float64) {
		for i := range dst {
			row := a.Row(i)[:i+1]
			dst[i] = simd.Dot(row, x[:i+1])
			simd.Combine(dst[:i], 1, dst[:i], x[i], row[:i])
		}
	}}
}

// Extremes are what the Lanczos iteration has learnt about the ends of a spectrum.
type Extremes struct {
	// Top is at most the largest eigenvalue, and Bottom at least the smallest.
	Top, Bottom float64
	// Ceiling is at least the largest eigenvalue. It is Top plus the residual if that has converged. Otherwise it is
	// the bound of van Dorsselaer, Hochstenbach and van der Vorst (2000), which fails for one start in 10⁹.
	Ceiling float64
	// Vector computes the unit vector that goes with Top.
	Vector func() []float64

	climb float64 // of Top in the second half of the steps, if it has not converged
}

// DenseExtremes is [NewExtremes] for a dense matrix. Where its top eigenvalues cluster, they are spread out by
// inverting the matrix about a point just above them.
func DenseExtremes(a Matrix) (Extremes, error) {
	const plain, inverted = 64, 1000
	e, err := NewExtremes(SymmetricOperator(a), plain)
	if err != nil || e.climb == 0 {
		return e, err
	}
	negated := Scale(-1, a)
	for gap := e.climb; gap < 16*(e.Ceiling-e.Top); gap *= 8 {
		shift := e.Top + gap
		factor, err := NewCholesky(negated, -shift)
		if err != nil {
			continue // an eigenvalue lies above the shift
		}
		inverse, err := NewExtremes(Operator{a.Rows, factor.Solve}, inverted)
		return Extremes{
			Top: shift - 1/inverse.Top, Ceiling: shift - 1/inverse.Ceiling, Bottom: e.Bottom, Vector: inverse.Vector,
		}, err
	}
	return NewExtremes(SymmetricOperator(a), inverted)
}

// NewExtremes iterates until the top eigenvalue has converged, or for at most the given number of products. It starts
// from a fixed pseudo-random vector. A small operator is diagonalised instead.
func NewExtremes(a Operator, products int) (Extremes, error) {
	const small, checkEvery, converged, keptNumbers = 32, 8, 1e-10, 1 << 23
	if a.Dim <= small {
		return smallExtremes(a)
	}
	var (
		t     tridiagonal
		kept  [][]float64
		e     Extremes
		ritz  []float64
		check = 1
	)
	lanczos(a, func(v []float64, alpha, beta float64) bool {
		t.diagonal, t.off = append(t.diagonal, alpha), append(t.off, beta)
		t.norm = max(t.norm, math.Abs(alpha)+beta)
		steps := len(t.diagonal)
		if steps*a.Dim <= keptNumbers {
			kept = append(kept, slices.Clone(v))
		}
		if steps < min(check, products) && beta > converged*t.norm {
			return true
		}
		check = steps + max(checkEvery, steps/16)
		e.Top = t.end(1)
		ritz = t.eigenvector(e.Top)
		if residual := beta * math.Abs(ritz[steps-1]); !(residual > converged*t.norm) {
			e.Ceiling = e.Top + residual
			return false
		}
		if steps >= products {
			half := tridiagonal{t.diagonal[:steps/2], t.off, t.norm}
			e.Ceiling, e.climb = t.ceiling(e.Top, a.Dim), max(e.Top-half.end(1), converged*t.norm)
		}
		return steps < products
	})
	if math.IsNaN(e.Ceiling) || math.IsInf(e.Ceiling, 0) {
		return e, ErrNoConvergence
	}
	e.Bottom = t.end(-1)
	e.Vector = func() []float64 {
		x, k := make([]float64, a.Dim), 0
		add := func(v []float64, _, _ float64) bool {
			simd.Combine(x, 1, x, ritz[k], v)
			k++
			return k < len(ritz)
		}
		if len(kept) < len(ritz) {
			lanczos(a, add)
			return normalized(x)
		}
		for _, v := range kept {
			add(v, 0, 0)
		}
		return normalized(x)
	}
	return e, nil
}

func normalized(x []float64) []float64 {
	simd.Affine(x, 1/math.Sqrt(simd.Dot(x, x)), x, 0)
	return x
}

func smallExtremes(a Operator) (Extremes, error) {
	m, identity := New(a.Dim, a.Dim), Scalar(a.Dim, 1)
	for i := range a.Dim {
		a.Apply(m.Row(i), identity.Row(i))
	}
	if !(MaxAbs(m) <= math.MaxFloat64) {
		return Extremes{}, ErrNoConvergence
	}
	s, err := NewSymmetric(Combine(0.5, m, 0.5, Transpose(m)))
	top := slices.Max(s.Values)
	return Extremes{Top: top, Bottom: slices.Min(s.Values), Ceiling: top, Vector: func() []float64 {
		return slices.Clone(s.Vectors.Row(slices.Index(s.Values, top)))
	}}, err
}

// lanczos visits each basis vector, with the diagonal and off-diagonal entries that it gives, until told to stop.
// The basis is left to lose its orthogonality, which only repeats eigenvalues that have converged (Paige 1980).
func lanczos(a Operator, visit func(v []float64, alpha, beta float64) bool) {
	previous, v, next := make([]float64, a.Dim), make([]float64, a.Dim), make([]float64, a.Dim)
	normals := simd.NewNormals(rand.NewPCG(1950, 45))
	normals.Fill(v)
	normalized(v)
	for beta := 0.0; ; previous, v, next = v, next, previous {
		a.Apply(next, v)
		simd.Combine(next, 1, next, -beta, previous)
		alpha := simd.Dot(next, v)
		simd.Combine(next, 1, next, -alpha, v)
		if beta = math.Sqrt(simd.Dot(next, next)); !visit(v, alpha, beta) {
			return
		}
		simd.Affine(next, 1/beta, next, 0)
	}
}

// A tridiagonal is the operator in the Lanczos basis. The last entry of off leads out of that basis.
type tridiagonal struct {
	diagonal, off []float64
	norm          float64 // at least half of every eigenvalue's size
}

// Bisect returns the point between from and to at which holds, false at from and true at to, turns true.
func Bisect(from, to float64, holds func(x float64) bool) float64 {
	for range 64 {
		if middle := (from + to) / 2; holds(middle) {
			to = middle
		} else {
			from = middle
		}
	}
	return to
}

// end returns the largest eigenvalue for sign 1, and the smallest for −1.
func (t *tridiagonal) end(sign float64) float64 {
	return sign * Bisect(-2*t.norm, 2*t.norm, func(x float64) bool {
		coupling := 0.0
		for i, d := range t.diagonal {
			pivot := x - sign*d - coupling
			if !(pivot > 0) {
				return false
			}
			coupling = t.off[i] * t.off[i] / pivot
		}
		return true
	})
}

// eigenvector returns the unit eigenvector of the largest eigenvalue, by inverse iteration from just above it.
func (t *tridiagonal) eigenvector(top float64) []float64 {
	n := len(t.diagonal)
	x, pivots, coupling := make([]float64, n), make([]float64, n), 0.0
	if x[0] = 1; n == 1 {
		return x
	}
	for i, d := range t.diagonal {
		pivots[i] = top + 8*Epsilon*t.norm - d - coupling
		coupling = t.off[i] * t.off[i] / pivots[i]
	}
	for range 3 {
		for i := 1; i < n; i++ {
			x[i] += t.off[i-1] / pivots[i-1] * x[i-1]
		}
		x[n-1] /= pivots[n-1]
		for i := n - 2; i >= 0; i-- {
			x[i] = (x[i] + t.off[i]*x[i+1]) / pivots[i]
		}
		normalized(x)
	}
	return x
}

// ceiling returns a point above which there is no eigenvalue, unless the start was all but orthogonal to its vector.
// The last Lanczos polynomial maps the start to a unit vector, so it cannot be large where the start has weight.
func (t *tridiagonal) ceiling(top float64, dim int) float64 {
	const risk = 1e-9
	return Bisect(top, 4*t.norm, func(x float64) bool {
		logarithm, coupling := 0.0, 0.0
		for i, d := range t.diagonal {
			pivot := x - d - coupling
			logarithm += math.Log(pivot / t.off[i])
			coupling = t.off[i] * t.off[i] / pivot
		}
		return logarithm >= math.Log(math.Sqrt(float64(dim))/risk)
	})
}
