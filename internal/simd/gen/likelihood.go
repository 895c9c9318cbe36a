package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// Each kernel overwrites eta with the derivative of the log likelihood. With e = exp(−|η|),
// log(1 + exp η) = max(η, 0) + log(1 + e), and the logistic function is 1/(1 + e), or e/(1 + e) for η < 0.
func likelihoodKernels() {
	kernel("bernoulli", "(eta, y *float64, n int) (linear, product float64)", bernoulli)
	kernel("binomial", "(eta, y, trials *float64, n int) (logLikelihood, softplus float64)", binomial)
	kernel("poisson", "(eta, y *float64, n int) float64", poisson)
}

// bernoulli returns Σ y η − max(η, 0) and Π (1 + e), so that one logarithm serves all rows.
func bernoulli() []reg.VecVirtual {
	etas, ys := word("eta"), word("y")
	linear, product := zeros(1), constant(1).copies(1)
	sweep(word("n"), 4, func(c chunk) {
		e := c.trim(expMinusAbs(c.load(etas)))
		denominator := e.add(constant(1))
		probability := constant(1).copies(1).unless(c.load(etas), e).div(denominator)
		product.absorb(build.VMULPD, denominator.fold(build.VMULPD))
		eta := c.load(etas)
		c.store(etas, c.load(ys).sub(probability))
		linear.absorb(build.VSUBPD, eta.max(constant(0)).subMul(eta, c.read(ys)).fold(build.VADDPD))
	})
	return []reg.VecVirtual{linear.reduce(build.VADDPD), product.reduce(build.VMULPD)}
}

func binomial() []reg.VecVirtual {
	etas, ys, trials := word("eta"), word("y"), word("trials")
	logLikelihood, softplusSum := zeros(1), zeros(1)
	sweep(word("n"), 2, func(c chunk) {
		e := expMinusAbs(c.load(etas))
		denominator := e.add(constant(1))
		// Adding back what 1 + e rounded away keeps the logarithm's relative accuracy for tiny e.
		softplus := logOfParts(splitLog(denominator)).add(e.sub(e.add(constant(1)).sub(constant(1))))
		eta := c.load(etas)
		softplus = c.trim(softplus.add(eta.max(constant(0))))
		probability := constant(1).copies(1).unless(eta, e).div(e.add(constant(1)))
		c.store(etas, c.load(ys).subMul(probability, c.read(trials)))
		logLikelihood.absorb(build.VADDPD, eta.mul(c.read(ys)).subMul(softplus, c.read(trials)))
		softplusSum.absorb(build.VADDPD, softplus)
	})
	return []reg.VecVirtual{logLikelihood.reduce(build.VADDPD), softplusSum.reduce(build.VADDPD)}
}

func poisson() []reg.VecVirtual {
	etas, ys := word("eta"), word("y")
	sum := zeros(1)
	sweep(word("n"), 4, func(c chunk) {
		mean := c.trim(exp(c.read(etas)))
		eta, y := c.load(etas), c.load(ys)
		term := eta.mul(y).sub(mean)
		c.store(etas, y.sub(mean))
		sum.absorb(build.VADDPD, term.fold(build.VADDPD))
	})
	return []reg.VecVirtual{sum.reduce(build.VADDPD)}
}
