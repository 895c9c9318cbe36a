// Package observable describes the functions whose averages a sampler estimates, and gives their covariances under
// a Gaussian law exactly.
//
// An [Observable] is a polynomial in the positions q and the momenta p, plus any number of ridges: functions g(a·q)
// of one linear form, such as an indicator, abs or exp. [Parse] reads one from text, and [Polynomial], [Ridge],
// [Sum] and their kin build one in Go. Coordinates count from 1 in text, and from 0 in Go.
//
// [Observable.Expand] puts it on a standard Gaussian state z. The [Expansion] depends on z only through a few linear
// forms y = Lz of unit variance. Given the matrix R = Cov(y_t, y_0), which is all that it needs to know about the
// dynamics, [Expansion.Covariance] returns Cov(f_t, f_0). A power of a long sum is one such form, and is never
// multiplied out. In the scalar model a polynomial also has [Weights], by Hermite degree and rotation frequency.
//
// Polynomials are exact to rounding. The covariance of two ridges is within about 10⁻¹³ of the product of their
// standard deviations. Anything else, such as abs(q1)*q2, is refused with the reason.
package observable
