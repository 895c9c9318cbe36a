package glm

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A funnel takes out the way a linear regression's coefficients spread as sigma grows, which slows a sampler when
// rows are few and stops it when they are fewer than the coefficients.
//
// Let z be the coordinates of the normal approximation, and t the precision of the residuals over that at its centre.
// If the likelihood gives a share κ of a coordinate's precision, and pulls on it with force g at the centre, then
// given sigma the coordinate has precision d = 1 + κ (t − 1) and mean g (t − 1)/d. So the sampler's x is mapped to
//
//	z = g (t − 1)/d + x/√d.
//
// Under normal priors this makes the coefficients' x standard normal, and independent of sigma.
type funnel struct {
	share, pull []float64
	rate        float64 // t = exp(rate x), for the last x
}

// newFunnel may turn the axes of fit, so that the likelihood's information is diagonal in them.
func newFunnel(g *gaussian, fit *laplace) *funnel {
	k := len(g.informed)
	scaled := simd.NewMatrix(k, k) // the information is scaled scaledᵀ
	for j := range k {
		simd.Mul(scaled.Row(j), fit.axes.Row(j)[:k], g.informed)
	}
	simd.Affine(scaled.Data, math.Exp(-fit.centre[k]), scaled.Data, 0)
	f := &funnel{share: make([]float64, k), pull: make([]float64, k), rate: -2 * fit.axes.Row(k)[k]}
	weakPriors := true
	for j := range k {
		f.share[j] = simd.Dot(scaled.Row(j), scaled.Row(j))
		weakPriors = weakPriors && f.share[j] > 0.99
	}
	if !weakPriors { // otherwise the information is nearly the identity, and diagonal in any axes
		f.diagonalise(scaled, fit.axes.Slice(0, k))
	}
	for j, share := range f.share {
		f.share[j] = min(max(share, 0), 1)
	}
	grad := make([]float64, k+1)
	g.logLikelihood(grad, fit.centre, nil)
	fit.axes.Slice(0, k).MulVec(f.pull, grad)
	return f
}

// diagonalise leaves all as it is if the eigenvalues cannot be found, which is slower but no less exact.
func (f *funnel) diagonalise(scaled, axes simd.Matrix) {
	k := scaled.Rows
	information := simd.NewMatrix(k, k)
	simd.MulTrans(information, scaled, scaled)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(k, information.Data), true) {
		return
	}
	eigen.Values(f.share)
	var vectors, turned mat.Dense
	eigen.VectorsTo(&vectors)
	dense := mat.NewDense(k, axes.Cols, axes.Data)
	turned.Mul(vectors.T(), dense)
	dense.Copy(&turned)
}

// relativePrecision returns t.
func (f *funnel) relativePrecision(x []float64) float64 { return math.Exp(f.rate * x[len(f.share)]) }

// open sets z, and in widths 1/√d for each coefficient.
func (f *funnel) open(z, widths, x []float64, t float64) {
	for j, share := range f.share {
		width := 1 / math.Sqrt(1-share+share*t)
		z[j], widths[j] = (f.pull[j]*(t-1)*width+x[j])*width, width
	}
	z[len(f.share)] = x[len(f.share)]
}

// pullBack turns a gradient in z into one in x, with that of the log Jacobian, which it returns. It overwrites widths.
func (f *funnel) pullBack(grad, widths, x []float64, t float64) (logJacobian float64) {
	inT := 0.0
	for j, width := range widths {
		variance := width * width
		inT += variance * (grad[j]*(f.pull[j]*variance-f.share[j]*x[j]*width/2) - f.share[j]/2)
		grad[j] *= width
	}
	grad[len(widths)] += inT * f.rate * t
	simd.Log(widths, widths)
	return simd.Sum(widths)
}

// close turns z into x, in place.
func (f *funnel) close(z []float64) {
	means, widths := make([]float64, len(z)), make([]float64, len(f.share))
	f.open(means, widths, means, f.relativePrecision(z))
	for j, width := range widths {
		z[j] = (z[j] - means[j]) / width
	}
}
