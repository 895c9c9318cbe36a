package simulate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/langevin"
)

// maxState bounds the numbers in a state. Its transition matrices are dense, and a step costs their size.
const maxState = 1600

// A linear is a Gaussian system as the process dz = −(still + spin) z dt + noise, on a standard Gaussian state z.
// That is (x, v), or x alone when overdamped, for each copy in turn.
type linear struct {
	system      *gaussian.System
	copies      int
	still, spin linalg.Matrix // the drift without rotation, and what rotation adds
	// output maps one copy's state to (q, p).
	output linalg.Matrix
}

func newLinear(system *gaussian.System, rotation float64, overdamped bool) (linear, error) {
	l := linear{system: system, copies: 1}
	if system.Replicas() != gaussian.NoReplicas {
		l.copies = 2
	}
	dim := system.Dim()
	if size := 2 * dim * l.copies; size > maxState {
		return l, fmt.Errorf("the state has %d numbers, and the limit is %d: simulate fewer coordinates", size, maxState)
	}
	l.still = linalg.From(system.Drift(0))
	l.spin = linalg.Combine(1, linalg.From(system.Drift(rotation)), -1, l.still)
	l.output = diagonal(linalg.From(system.Position()), linalg.From(system.Momentum()))
	if overdamped {
		if !system.Matched() {
			return l, errors.New("overdamped dynamics need a J that commutes with the stiffness, and no momentum skew")
		}
		l.still = linalg.From(system.Stiffness())
		l.spin, l.output = linalg.Block(l.spin, 0, 0, dim, dim), linalg.Block(l.output, 0, 0, dim, dim)
	}
	if l.copies == 2 {
		size := l.still.Rows
		zero := linalg.New(size, size)
		l.spin = linalg.Join(zero, linalg.Scalar(size, -rotation), linalg.Scalar(size, rotation), zero)
	}
	return l, nil
}

func diagonal(a, b linalg.Matrix) linalg.Matrix {
	return linalg.Join(a, linalg.New(a.Rows, b.Cols), linalg.New(b.Rows, a.Cols), b)
}

// forCopies returns the matrix that acts as m on each copy.
func (l linear) forCopies(m linalg.Matrix) linalg.Matrix {
	if l.copies == 1 {
		return m
	}
	return diagonal(m, m)
}

func (l linear) drift() linalg.Matrix { return linalg.Combine(1, l.forCopies(l.still), 1, l.spin) }

// increment returns M − I for the transition matrix M over one step.
func (l linear) increment(scheme langevin.Scheme, step float64) linalg.Matrix {
	if scheme == langevin.Exact {
		return linalg.Expm1(linalg.Scale(-step, l.drift()))
	}
	still := l.forCopies(linalg.From(scheme.Increment(linalg.Dense(l.still), step)))
	return linalg.Compose(linalg.Expm1(linalg.Scale(-step, l.spin)), still)
}

// repeat returns the increment over several steps.
func repeat(increment linalg.Matrix, steps int) linalg.Matrix {
	if steps == 1 {
		return increment
	}
	half := repeat(increment, steps/2)
	whole := linalg.Compose(half, half)
	if steps%2 == 0 {
		return whole
	}
	return linalg.Compose(whole, increment)
}

// stationary returns the covariance of the state under a scheme.
func (l linear) stationary(scheme langevin.Scheme, step float64) linalg.Matrix {
	if scheme == langevin.Exact {
		return linalg.Scalar(l.spin.Rows, 1)
	}
	frequencies, vectors := l.system.NormalModes()
	var parts [2]linalg.Matrix
	for k := range parts {
		parts[k] = linalg.Symmetric{Values: frequencies, Vectors: linalg.From(vectors)}.Map(func(omega float64) float64 {
			position, momentum := scheme.Variances(step, omega)
			return [2]float64{position, momentum}[k]
		})
	}
	return l.forCopies(diagonal(parts[0], parts[1]))
}

// checkScheme returns an error if a splitting does not apply to the system, or is unstable on it.
func (l linear) checkScheme(scheme langevin.Scheme, step float64) error {
	switch {
	case scheme == langevin.Exact:
		return nil
	case l.still.Rows == l.system.Dim():
		return fmt.Errorf("the scheme %v splits kinetic dynamics: overdamped ones take exact transitions", scheme)
	case !l.system.Matched():
		return fmt.Errorf("the scheme %v needs a rotation that commutes with the system: take exact transitions", scheme)
	}
	frequencies, _ := l.system.NormalModes()
	return scheme.CheckStep(step, slices.Max(frequencies))
}

// A transition is the step z ← mean·z + noise·ξ, with ξ standard normal, of coordinates that no others affect.
type transition struct{ mean, noise linalg.Matrix }

// newTransition returns the step with the given increment that keeps the given covariance Σ. Its noise has the
// covariance Σ − MΣMᵀ, here multiplied out so that a short step keeps its digits.
func newTransition(increment, stationary linalg.Matrix) (transition, error) {
	cross := linalg.Mul(increment, stationary)
	lost := linalg.Combine(-1, linalg.Combine(1, cross, 1, linalg.Transpose(cross)), -1, linalg.MulTrans(cross, increment))
	noise, err := root(lost)
	return transition{linalg.Combine(1, linalg.Scalar(increment.Rows, 1), 1, increment), noise}, err
}

// root returns a square root of a covariance, which may be singular.
func root(covariance linalg.Matrix) (linalg.Matrix, error) {
	s, err := linalg.NewSymmetric(covariance)
	if err != nil {
		return covariance, err
	}
	return s.Map(func(v float64) float64 { return math.Sqrt(max(0, v)) }), nil
}

// memory returns the time in which the slowest mode of a transition falls by a factor e, in steps.
func (t transition) memory() (float64, error) {
	var eigen mat.Eigen
	if !eigen.Factorize(linalg.Dense(t.mean), mat.EigenNone) {
		return 0, linalg.ErrNoConvergence
	}
	largest := 0.0
	for _, v := range eigen.Values(nil) {
		largest = max(largest, math.Hypot(real(v), imag(v)))
	}
	return -1 / math.Log(min(largest, 1-linalg.Epsilon)), nil
}
