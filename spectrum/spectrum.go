// Package spectrum computes the spectra that decide what rotation does to a variance.
//
// Let r(t) be the correlation of one coordinate of a stationary Gaussian process. A piece of an observable with
// Hermite degree n has the correlation r(t)ⁿ, and if the rotation turns it at the angular frequency ξ, its long-run
// variance is
//
//	Sₙ(ξ) = 2 ∫₀^∞ r(t)ⁿ cos ξt dt.
//
// So rotation never hurts exactly when S₁ has a single peak, at 0. That is Theorem 2 of "Sharp variance ordering
// for rotating Gaussian samplers" (doi:10.5281/zenodo.23946160), whose numbers this package cites.
//
// Each kind of process is a [Spectrum]: [Kinetic] and [Overdamped] Langevin dynamics, the [Chain] of a discrete
// scheme, a user's [Kernel], and a [Sampled] S₁. All are safe for concurrent use.
package spectrum

import (
	"fmt"
	"math"
)

// A Spectrum gives Sₙ(ξ) for every degree n ≥ 1. It is even in ξ.
type Spectrum interface {
	// Density returns Sₙ(ξ).
	Density(n int, xi float64) (float64, error)
	// Drop returns Sₙ(0) − Sₙ(ξ). It keeps its digits at small ξ, where that subtraction would not.
	Drop(n int, xi float64) (float64, error)
	// Derivatives returns Sₙ′(ξ) and Sₙ″(ξ).
	Derivatives(n int, xi float64) (first, second float64, err error)
	// Verdict says whether S₁ has a single peak.
	Verdict() Verdict
}

// A Shape is what is known about the peaks of S₁.
type Shape int

// The shapes.
const (
	NoRiseFound  Shape = iota // a search found no rise, which proves nothing
	SinglePeaked              // S₁ never rises, so rotation harms no observable
	Rises                     // S₁ rises somewhere, and so does the variance of a linear observable
)

func (s Shape) String() string {
	switch s {
	case SinglePeaked:
		return "single-peaked"
	case Rises:
		return "not single-peaked"
	}
	return "no rise found"
}

// A Verdict is the answer of Theorem 2.
type Verdict struct {
	Shape Shape
	// Frequency is a point at which S₁ rises, or for NoRiseFound the end of the search. It is 0 where S₁ has a
	// single peak, and where it is known to rise but by too little to locate.
	Frequency float64
}

func (v Verdict) String() string {
	switch {
	case v.Shape == NoRiseFound:
		return fmt.Sprintf("%v up to frequency %.4g", v.Shape, v.Frequency)
	case v.Shape == Rises && v.Frequency > 0:
		return fmt.Sprintf("%v: it rises at frequency %.4g", v.Shape, v.Frequency)
	}
	return v.Shape.String()
}

// The largest degree and frequency.
const (
	MaxDegree    = min(1<<40, math.MaxInt/4)
	MaxFrequency = 1e60
)

func checkPoint(n int, xi float64) error {
	if n < 1 || n > MaxDegree {
		return fmt.Errorf("the degree is %d: give a whole number from 1 to %d", n, MaxDegree)
	}
	if !(math.Abs(xi) <= MaxFrequency) {
		return fmt.Errorf("the frequency is %g: give a finite number, up to %g in size", xi, MaxFrequency)
	}
	return nil
}

func checkFriction(friction, least, most float64) error {
	if !(friction >= least && friction <= most) {
		return fmt.Errorf("the friction is %g: give a positive number from %g to %g", friction, least, most)
	}
	return nil
}

// Overdamped is the spectrum Sₙ(ξ) = 2n/(n² + ξ²) of dq = −q dt + √2 dW, whose correlation is exp(−|t|).
type Overdamped struct{}

// Density returns Sₙ(ξ).
func (Overdamped) Density(n int, xi float64) (float64, error) {
	rate := float64(n)
	return 2 * rate / (rate*rate + xi*xi), checkPoint(n, xi)
}

// Drop returns Sₙ(0) − Sₙ(ξ).
func (o Overdamped) Drop(n int, xi float64) (float64, error) {
	density, err := o.Density(n, xi)
	x := xi / float64(n)
	return x * x * density, err
}

// Derivatives returns Sₙ′(ξ) and Sₙ″(ξ).
func (Overdamped) Derivatives(n int, xi float64) (first, second float64, err error) {
	z := 1 / complex(float64(n), xi)
	return 2 * imag(z*z), -4 * real(z*z*z), checkPoint(n, xi)
}

// Verdict is always SinglePeaked.
func (Overdamped) Verdict() Verdict { return Verdict{Shape: SinglePeaked} }
