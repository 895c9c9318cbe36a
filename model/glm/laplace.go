package glm

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A laplace is a normal approximation to a posterior: theta = centre + axesᵀ x, for standard normal x.
// It only sets the sampler's coordinates, so an error in it costs time and not accuracy.
type laplace struct {
	centre []float64
	axes   simd.Matrix
}

// coordinates returns the x of theta.
func (l *laplace) coordinates(theta []float64) []float64 {
	n, x := len(theta), make([]float64, len(theta))
	simd.Combine(x, 1, theta, -1, l.centre)
	factors, pivots := blas64.General{Rows: n, Cols: n, Stride: n, Data: slices.Clone(l.axes.Data)}, make([]int, n)
	lapack64.Getrf(factors, pivots)
	lapack64.Getrs(blas.Trans, factors, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: x}, pivots)
	return x
}

// moments returns the mean and standard deviation of a linear function of the coefficients.
func (l *laplace) moments(weights []float64) (mean, sd float64) {
	padded, along := make([]float64, len(l.centre)), make([]float64, len(l.centre))
	copy(padded, weights)
	l.axes.MulVec(along, padded)
	return simd.Dot(padded, l.centre), math.Sqrt(simd.Dot(along, along))
}

var errNotFinite = errors.New("the likelihood overflows near the least-squares fit: " +
	"an offset must be on the scale of the link, as in offset(log(exposure))")

// A search climbs a posterior whose priors are all proper, by Newton's method.
type search struct {
	*posterior
	scratch []float64
}

func findLaplace(p *posterior, start []float64) (*laplace, error) {
	const maxSteps, maxHalvings, tolerance = 200, 30, 1e-6
	s, dim := search{p, p.newScratch()}, len(start)
	fit := &laplace{centre: slices.Clone(start)}
	work := simd.NewMatrix(4, dim)
	grad, whitened, step, trial := work.Row(0), work.Row(1), work.Row(2), work.Row(3)
	value := s.objective(grad, fit.centre)
	for range maxSteps {
		var ok bool
		if fit.axes, ok = inverseRoot(s.precision(grad, fit.centre)); !ok || !(math.Abs(value) <= math.MaxFloat64) {
			return nil, errNotFinite
		}
		fit.axes.MulVec(whitened, grad)
		if simd.Dot(whitened, whitened) < tolerance {
			break
		}
		fit.axes.MulVecTrans(step, whitened)
		gain := 0.0
		for halvings := 0; halvings < maxHalvings && !(gain > 0); halvings++ {
			simd.Combine(trial, 1, fit.centre, math.Ldexp(1, -halvings), step)
			gain = s.objective(grad, trial) - value
		}
		if !(gain > tolerance/10) { // at a kink of a prior, or down to rounding
			break
		}
		value += gain
		copy(fit.centre, trial)
	}
	return fit, nil
}

// objective weighs the density by the volume of the coefficients. Without that, sigma would be too small at the mode,
// and zero where the coefficients can fit every row.
func (s search) objective(grad, theta []float64) float64 {
	last, volume := len(theta)-1, s.likelihood.volume()
	value := s.logDensity(grad, theta, s.scratch)
	grad[last] += volume
	return value + volume*theta[last]
}

// precision returns a positive stand-in for the negative Hessian. It leaves out the terms between the positive
// parameter and the coefficients, whose expectation is zero.
func (s search) precision(grad, theta []float64) simd.Matrix {
	k, dim := s.subjects.Rows, len(theta)
	values, roots := make([]float64, k), simd.NewMatrix(k, k)
	s.subjects.MulVec(values, theta[:k])
	for j, value := range values {
		root := math.Sqrt(s.priors[j].stiffness(value))
		for i, weight := range s.subjects.Row(j) {
			roots.Row(i)[j] = root * weight
		}
	}
	coefficients := simd.NewMatrix(k, k)
	simd.MulTrans(coefficients, roots, roots)
	s.likelihood.addInformation(coefficients, theta)
	if dim == k {
		return coefficients
	}

	precision := simd.NewMatrix(dim, dim)
	for i := range k {
		copy(precision.Row(i), coefficients.Row(i))
	}
	const step, least = 1e-3, 0.1
	shifted, shiftedGrad := slices.Clone(theta), make([]float64, dim)
	shifted[k] += step
	s.objective(shiftedGrad, shifted)
	// The second bound keeps a step of the logarithm within 1.
	precision.Row(k)[k] = max((grad[k]-shiftedGrad[k])/step, math.Abs(grad[k]), least)
	return precision
}

// inverseRoot returns the inverse of the lower Cholesky factor of a matrix that is positive definite but for rounding.
func inverseRoot(m simd.Matrix) (inverse simd.Matrix, ok bool) {
	n := m.Rows
	inverse = simd.NewMatrix(n, n)
	for _, ridge := range []float64{0, 1e-12, 1e-8, 1e-4, 1} {
		for i := range n {
			copy(inverse.Row(i), m.Row(i)[:i+1])
			inverse.Row(i)[i] *= 1 + ridge
		}
		if root, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: n, Data: inverse.Data}); ok {
			return inverse, lapack64.Trtri(root) && math.Abs(simd.Sum(inverse.Data)) <= math.MaxFloat64
		}
	}
	return inverse, false
}
