package gaussian

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

// A System is a checked [Model]. It never changes, and its methods return copies. With two replicas, sizes and
// matrices are those of one copy.
type System struct {
	stiffness, friction       linalg.Matrix // K and Γ, weighted by the mass
	modes                     linalg.Symmetric
	rootMass, inverseRootMass linalg.Matrix
	amplitude                 float64       // √kT
	removed                   linalg.Matrix // as in Model

	replicas                   Replicas
	skew                       *Skew         // nil for replicas and for a mismatched system
	turnPosition, turnMomentum linalg.Matrix // act on x and on v; empty for replicas
}

// Dim returns the number of coordinates.
func (s *System) Dim() int { return s.stiffness.Rows }

// Replicas says how two replicas are observed, if there are two.
func (s *System) Replicas() Replicas { return s.replicas }

// Skew returns J. It is nil for two replicas, and for a system that is not [System.Matched].
func (s *System) Skew() *Skew { return s.skew }

// Matched reports whether the rotation commutes with the rest of the dynamics, as the paper's theorems require.
func (s *System) Matched() bool { return s.skew != nil || s.replicas != NoReplicas }

// Scalar reports whether this is the scalar model: matched, with K = ω²I and Γ = γI. Such a system is the unit
// model at friction γ/ω, running ω times as fast.
func (s *System) Scalar() (frequency, friction float64, ok bool) {
	if !linalg.IsScalar(s.stiffness) || !linalg.IsScalar(s.friction) {
		return 0, 0, false
	}
	return math.Sqrt(s.stiffness.Data[0]), s.friction.Data[0], s.Matched()
}

// Stiffness returns K = M^−½ P M^−½.
func (s *System) Stiffness() *mat.Dense { return linalg.Dense(linalg.Clone(s.stiffness)) }

// Friction returns M^−½ Γ M^−½, the friction on the whitened momentum.
func (s *System) Friction() *mat.Dense { return linalg.Dense(linalg.Clone(s.friction)) }

// NormalModes returns the frequencies of the undamped system, in no order, and in each row of vectors the
// eigenvector of K whose eigenvalue is the square of that frequency.
func (s *System) NormalModes() (frequencies []float64, vectors *mat.Dense) {
	for _, k := range s.modes.Values {
		frequencies = append(frequencies, math.Sqrt(k))
	}
	return frequencies, linalg.Dense(linalg.Clone(s.modes.Vectors))
}

// Coordinates returns the matrix M^−½, which maps the mass-weighted position to q. Like [System.Position] and
// [System.Momentum], it has the factor √kT, and maps zero modes that were removed to 0.
func (s *System) Coordinates() *mat.Dense { return linalg.Dense(s.observed(s.inverseRootMass)) }

// Position returns the matrix M^−½ K^−½, which maps the whitened position x to q.
func (s *System) Position() *mat.Dense {
	return linalg.Dense(linalg.Mul(s.observed(s.inverseRootMass), s.modes.Map(inverseRoot)))
}

// Momentum returns the matrix M^½, which maps the whitened momentum v to p.
func (s *System) Momentum() *mat.Dense { return linalg.Dense(s.observed(s.rootMass)) }

func (s *System) observed(a linalg.Matrix) linalg.Matrix {
	return linalg.Scale(s.amplitude, without(s.removed, a))
}

// Drift returns A = [[μJ, −K^½], [K^½, Γ + μJ]] at the rotation μ. In a mismatched system the two J differ.
// The noise on z = (x, v) has covariance (A + Aᵀ) dt. For two replicas it is the drift of one unrotated copy.
func (s *System) Drift(rotation float64) *mat.Dense {
	root := s.modes.Map(math.Sqrt)
	position, momentum := linalg.New(s.Dim(), s.Dim()), s.friction
	if s.replicas == NoReplicas {
		position, momentum = linalg.Scale(rotation, s.turnPosition), linalg.Combine(1, momentum, rotation, s.turnMomentum)
	}
	return linalg.Dense(linalg.Join(position, linalg.Scale(-1, root), root, momentum))
}
