// Package transport fits maps x = T(z) that carry the standard Gaussian to a target, or near it.
//
// Seen through T, the target has potential U(z) = −log π(T(z)) − log|det T′(z)| and residual force F = ∇U − z, which
// vanishes for a perfect map. [Fit] minimises the mean of |F|², the Fisher divergence, over draws and their gradients.
// Using the gradients makes the fit exact for a Gaussian from a few more draws than dimensions, whether or not the
// chains have converged. Seyboldt, Carlson and Carpenter describe this estimator for nutpie.
//
// A poor map slows the sampler and never biases it.
package transport
