package glm

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/model/glm/internal/design"
)

// gaussian is the likelihood of a linear regression, at a cost that does not depend on the number of rows.
// As Q is orthonormal, |y − Qθ|² = rss + |θ − Qᵀy|². Both terms are positive, so nothing cancels however good the fit.
type gaussian struct {
	rows       float64
	rss        float64
	projection []float64 // Qᵀy
	informed   []float64 // 1 for each column of Q, or 0 if it is zero
}

func newGaussian(y response, q simd.Matrix, offset []float64) (likelihood, guess, error) {
	residual, p := slices.Clone(y.values), q.Rows
	if offset != nil {
		simd.Combine(residual, 1, residual, -1, offset)
	}
	mean, sd := stat.MeanStdDev(residual, nil)
	if slices.Min(residual) == slices.Max(residual) {
		return nil, guess{}, fmt.Errorf("the response %s is constant, so there is no variation to explain", y.name)
	}
	g := &gaussian{rows: float64(q.Cols), informed: make([]float64, p)}
	for j := range p {
		g.informed[j] = math.Round(simd.Dot(q.Row(j), q.Row(j)))
	}
	theta := make([]float64, p+1)
	inexact := design.Orthonormalize(residual, q, theta)
	g.projection, g.rss = slices.Clone(theta[:p]), theta[p]*theta[p]

	sigma := sd
	if freedom := g.rows - simd.Sum(g.informed); freedom > 0 {
		if !inexact {
			return nil, guess{}, fmt.Errorf("the predictors give %s exactly, so sigma would be 0: "+
				"remove the one that is computed from it", y.name)
		}
		sigma = math.Sqrt(g.rss / freedom)
	}
	theta[p] = math.Log(sigma)
	// The residuals exceed the response's own spread if the model has no intercept and the response is far from zero.
	return g, guess{theta: theta, level: mean, unit: sd, positive: halfStudent(2.5 * max(sd, sigma))}, nil
}

func (g *gaussian) logLikelihood(grad, theta, _ []float64) float64 {
	p := len(g.projection)
	logSigma, distance := theta[p], grad[:p]
	precision := math.Exp(-2 * logSigma)
	simd.Combine(distance, 1, theta[:p], -1, g.projection)
	simd.Mul(distance, distance, g.informed)
	squares := precision * (g.rss + simd.Dot(distance, distance))
	simd.Affine(grad[:p], -precision, distance, 0)
	grad[p] = squares - g.rows
	return -squares/2 - g.rows*logSigma
}

func (g *gaussian) addInformation(dst simd.Matrix, theta []float64) {
	for j, informed := range g.informed {
		dst.Row(j)[j] += informed * math.Exp(-2*theta[len(g.informed)])
	}
}

func (g *gaussian) volume() float64 { return simd.Sum(g.informed) }
