// Package langevin holds the dynamics: kinetic Langevin motion whose position rotates into a Gaussian partner.
//
// The position z has potential U, and is expected to be nearly a standard Gaussian, so that the residual force
// F = ∇U − z is small. Its partner y is exactly a standard Gaussian and costs no gradient. With momenta p and r,
// friction γ and rotation μ,
//
//	dz = (p + μy) dt       dp = (−∇U + μr − γp) dt + √(2γ) dW
//	dy = (r − μ∇U) dt      dr = (−y  − μp − γr) dt + √(2γ) dW′
//
// leaves exp(−H) invariant, where H = U(z) + (|p|² + |y|² + |r|²)/2. These are the dynamics of Duncan, Nüsken and
// Pavliotis (2017) for two replicas, of which the second is Gaussian. Reversing time negates p and y.
//
// [Chain.Step] refreshes the momenta, follows the Gaussian part of the motion exactly between two kicks by F, and
// applies a Metropolis test, so the law of z is exact for any U and any [Settings].
package langevin
