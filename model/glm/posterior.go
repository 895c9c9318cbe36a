package glm

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A likelihood is a function of theta: the coefficients of the orthonormal columns, and then the logarithm of the
// family's positive parameter if it has one. It is read-only, so all chains share it.
type likelihood interface {
	// logLikelihood overwrites grad with the gradient. Its scratch space comes from [posterior.newScratch].
	logLikelihood(grad, theta, scratch []float64) float64
	// addInformation adds the negative Hessian in the coefficients to dst.
	addInformation(dst simd.Matrix, theta []float64)
	// volume is the power of the positive parameter by which the coefficients' posterior volume grows.
	volume() float64
}

// A posterior is a log density of theta.
type posterior struct {
	likelihood likelihood
	priors     []distribution
	// subjects turns the coefficients in theta into those that the priors are about.
	subjects simd.Matrix
}

func newPosterior(l likelihood, b *basis, chosen priors) *posterior {
	subjects := b.inverse
	if chosen.centred {
		subjects.Data = slices.Clone(subjects.Data)
		copy(subjects.Row(0), b.means)
	}
	return &posterior{l, chosen.each, subjects}
}

func (p *posterior) newScratch() []float64 { return make([]float64, 2*maxBlockRows+2*p.subjects.Rows) }

func (p *posterior) logDensity(grad, theta, scratch []float64) float64 {
	total := p.likelihood.logLikelihood(grad, theta, scratch)

	k := p.subjects.Rows
	values, pull := scratch[:k], scratch[k:2*k]
	p.subjects.MulVec(values, theta[:k])
	for j, coefficient := range values {
		value, slope := p.priors[j].at(coefficient)
		total, values[j] = total+value, slope
	}
	p.subjects.MulVecTrans(pull, values)
	simd.Combine(grad[:k], 1, grad[:k], 1, pull)

	if len(theta) > k {
		positive := math.Exp(theta[k])
		value, slope := p.priors[k].at(positive)
		total += value + theta[k] // with the Jacobian of the logarithm
		grad[k] += slope*positive + 1
	}
	return total
}
