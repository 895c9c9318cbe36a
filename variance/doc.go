// Package variance computes exactly how rotation changes the variance of a time average, on a Gaussian target.
//
// [New] prepares a system and an observable f once. The [Curve] then gives, for each rotation μ,
//
//	V(μ) = lim T Var(mean of f over [0, T]) = 2 ∫₀^∞ Cov(f(t), f(0)) dt,
//
// or its counterpart for a discrete scheme or another [Schedule], and V's behaviour at small and large μ. Theorems
// and equations are those of "Sharp variance ordering for rotating Gaussian samplers" (doi:10.5281/zenodo.23946160).
//
// There is one idea: a system and an observable give a lag covariance, and the schedule sums it. That is done
// literally if nothing faster applies, at a cost that grows with the rotation. Three faster routes come first:
//
//   - In the scalar model, a polynomial or a smooth ridge has weights, and V is the spectral sum (6). With a finite
//     horizon it is a sum of Fourier transforms, one for each frequency.
//   - In the matrix model, one set of eigenvectors serves every μ, and turns the covariance of a polynomial into a
//     sum of exponentials.
//   - For degree 2 at most, a Lyapunov equation gives V in any system, matched or not.
//
// Each route estimates its rounding error, and gives way to the next if that is over 10⁻¹⁰ of the result. A result
// that no route can give to six digits is refused, and so is one that would take more than some seconds.
package variance
