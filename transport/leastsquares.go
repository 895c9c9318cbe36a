package transport

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A residualModel is a nonlinear least-squares problem with one residual for each point of a sample.
type residualModel interface {
	// residuals overwrites r with those at the parameters.
	residuals(r, parameters []float64)
	// jacobian overwrites each row with the derivatives by one parameter, at the parameters last given to residuals.
	jacobian(j simd.Matrix)
}

// A gaussNewton minimises residual models over a fixed number of points, and keeps its scratch space between them.
type gaussNewton struct {
	r, step, trial, descent []float64
	jacobian, normal        simd.Matrix
}

func newGaussNewton(parameters, points int) *gaussNewton {
	vector := func() []float64 { return make([]float64, parameters) }
	return &gaussNewton{
		make([]float64, points), vector(), vector(), vector(),
		simd.NewMatrix(parameters, points), simd.NewMatrix(parameters, parameters),
	}
}

// minimize improves the parameters in place, and returns the share of the sum of squares that is left. It leaves the
// model evaluated at the result.
//
// The objective is log Σr² + Σ penaltyᵢ·parameterᵢ², which is a Gaussian prior with the noise level unknown. So the
// penalty fades as the fit becomes exact.
func (g *gaussNewton) minimize(model residualModel, parameters, penalty []float64) float64 {
	const maxIterations, maxHalvings, converged = 30, 10, 0.1
	n := len(parameters)
	jacobian, normal := g.jacobian.Slice(0, n), simd.Matrix{Rows: n, Cols: n, Data: g.normal.Data[:n*n]}
	step, trial, descent := g.step[:n], g.trial[:n], g.descent[:n]
	evaluate := func(at []float64) (squares, objective float64) {
		model.residuals(g.r, at)
		const exact = 1e-6 // a mean square below which no fit is any better
		squares = simd.Dot(g.r, g.r) + exact*float64(len(g.r))
		objective = math.Log(squares)
		for i, p := range at {
			objective += penalty[i] * p * p
		}
		return squares, objective
	}

	initial, objective := evaluate(parameters)
	squares := initial
	for range maxIterations {
		model.jacobian(jacobian)
		upperGram(normal, jacobian)
		jacobian.MulVec(descent, g.r)
		for i, p := range parameters {
			normal.Row(i)[i] += squares * penalty[i]
			descent[i] = -descent[i] - squares*penalty[i]*p
		}
		copy(step, descent)
		if !solveSymmetric(normal, step) {
			break
		}
		promised, improved := simd.Dot(step, descent)/squares, false
		for halvings := 0; halvings < maxHalvings && !improved; halvings++ {
			simd.Combine(trial, 1, parameters, math.Ldexp(1, -halvings), step)
			if s, o := evaluate(trial); o < objective {
				squares, objective, improved = s, o, true
				copy(parameters, trial)
			}
		}
		if !improved {
			model.residuals(g.r, parameters)
		}
		if !improved || promised < converged {
			break
		}
	}
	return squares / initial
}

// upperGram sets the upper triangle of dst to that of m mᵀ.
func upperGram(dst, m simd.Matrix) {
	const band = 6 // rows at a time, which suits the kernel
	for first := 0; first < m.Rows; first += band {
		rows := m.Slice(first, min(first+band, m.Rows))
		// The band's products fit where its rows of dst begin, and then move right into place, the last row first.
		width := m.Rows - first
		block := simd.Matrix{Rows: rows.Rows, Cols: width, Data: dst.Data[first*dst.Cols:][:rows.Rows*width]}
		simd.MulTrans(block, rows, m.Slice(first, m.Rows))
		for i := block.Rows - 1; i >= 0; i-- {
			copy(dst.Row(first + i)[first:], block.Row(i))
		}
	}
}

// solveSymmetric overwrites b with a⁻¹b and spoils a. It reports whether a was positive definite.
func solveSymmetric(a simd.Matrix, b []float64) bool {
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: a.Rows, Stride: a.Cols, Data: a.Data})
	if ok {
		v := blas64.Vector{N: len(b), Inc: 1, Data: b}
		blas64.Trsv(blas.Trans, factor, v)
		blas64.Trsv(blas.NoTrans, factor, v)
	}
	return ok
}
