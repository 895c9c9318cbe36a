package gaussian

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

// Replicas says whether two copies of a system turn into each other, and what is then observed.
type Replicas int

// The ways to observe two replicas.
const (
	NoReplicas     Replicas = iota
	OneReplica              // f of the first copy
	MeanOfReplicas          // the mean of f over both copies
)

// A Model is the description of a system. Only a friction and, if no matrix gives it, Dim are required.
type Model struct {
	// Dim is the number of coordinates, of one copy if there are two.
	Dim int
	// Precision P, or else Covariance, gives the target. With neither it is the unit Gaussian.
	Precision, Covariance mat.Matrix
	// Mass M is the covariance of the momentum. It is I if nil.
	Mass mat.Matrix
	// ThermalEnergy is kT, and 1 if left at 0. P is then the Hessian of an energy: q has the covariance kT·P⁻¹, and p
	// has kT·M. Frequencies, frictions and verdicts do not depend on it.
	ThermalEnergy float64

	// Friction γ is a rate, as in molecular dynamics: it stands for Γ = γM.
	Friction float64
	// FrictionMatrix is Γ in the force −ΓM⁻¹p, in place of Friction.
	FrictionMatrix mat.Matrix

	// The rotation is given in one of three ways. With none, it is Replicas: OneReplica.

	// Skew is J. It must commute with the stiffness.
	Skew *Skew
	// Replicas turns two copies into each other at unit speed.
	Replicas Replicas
	// PositionSkew J₁ and MomentumSkew J₂, either of which may be nil for 0, give the general dynamics
	//
	//	dq = (M⁻¹p − μJ₁Pq) dt      dp = (−Pq − (Γ + μJ₂)M⁻¹p) dt + √(2Γ) dW
	PositionSkew, MomentumSkew mat.Matrix

	removed linalg.Matrix // rows that span the zero modes, orthonormal in mass-weighted coordinates
}

func (m Model) general() bool { return m.PositionSkew != nil || m.MomentumSkew != nil }

// checkChoices refuses a model that says one thing in two ways.
func (m Model) checkChoices() error {
	switch {
	case m.Precision != nil && m.Covariance != nil:
		return errors.New("both a precision and a covariance are given: give one")
	case m.FrictionMatrix != nil && m.Friction != 0:
		return errors.New("both a scalar friction and a friction matrix are given: give one")
	case m.FrictionMatrix == nil && !(m.Friction >= 1/extreme && m.Friction <= extreme):
		return fmt.Errorf("the friction is %g: give a positive number from %g to %g", m.Friction, 1/extreme, extreme)
	case m.ThermalEnergy != 0 && !(m.ThermalEnergy >= 1/extreme && m.ThermalEnergy <= extreme):
		return fmt.Errorf("kT is %g: give a positive number from %g to %g", m.ThermalEnergy, 1/extreme, extreme)
	case m.Replicas < NoReplicas || m.Replicas > MeanOfReplicas:
		return fmt.Errorf("replicas is %d: observe one copy or the mean of both", m.Replicas)
	case m.Skew != nil && m.general(), m.Replicas != NoReplicas && (m.Skew != nil || m.general()):
		return errors.New("the rotation is given twice: give one of J, two replicas, or the pair J1 and J2")
	}
	return nil
}

// size returns the number of coordinates, on which all parts must agree. There may be more than [MaxDim] only if the
// model is sparse and stays so.
func (m Model) size(staysSparse bool) (int, error) {
	type part struct {
		name string
		dim  int
	}
	var parts []part
	for i, a := range []mat.Matrix{m.Precision, m.Covariance, m.Mass, m.FrictionMatrix, m.PositionSkew, m.MomentumSkew} {
		if a == nil {
			continue
		}
		name := [...]string{"the precision", "the covariance", "the mass", "the friction", "J1", "J2"}[i]
		rows, cols := a.Dims()
		if rows != cols {
			return 0, notSquare(name, a)
		}
		parts = append(parts, part{name, rows})
	}
	if m.Skew != nil {
		parts = append(parts, part{"J", m.Skew.dim})
	}
	if m.Dim != 0 || len(parts) == 0 {
		parts = append(parts, part{"the system", m.Dim})
	}
	for _, p := range parts {
		if p.dim != parts[0].dim {
			return 0, fmt.Errorf("%s has %d coordinates but %s has %d: the sizes must match",
				parts[0].name, parts[0].dim, p.name, p.dim)
		}
	}
	if staysSparse && m.sparse() {
		return parts[0].dim, nil
	}
	return parts[0].dim, checkDim(parts[0].name, parts[0].dim)
}

// New checks the model, and returns its system. It keeps none of the model's matrices.
func New(m Model) (*System, error) {
	if err := m.checkChoices(); err != nil {
		return nil, err
	}
	dim, err := m.size(false)
	if err != nil {
		return nil, err
	}
	_, mass, err := positiveDefinite("the mass", m.Mass, dim)
	if err != nil {
		return nil, err
	}
	s := &System{rootMass: mass.Map(math.Sqrt), inverseRootMass: mass.Map(inverseRoot)}
	s.amplitude, s.removed = math.Sqrt(cmp.Or(m.ThermalEnergy, 1)), m.removed
	if err := s.setStiffness(m, dim); err != nil {
		return nil, err
	}
	s.friction = linalg.Scalar(dim, m.Friction)
	if m.FrictionMatrix != nil {
		friction, _, err := positiveDefinite("the friction", m.FrictionMatrix, dim)
		if err != nil {
			return nil, err
		}
		s.friction = weighted(s.inverseRootMass, friction)
	}
	switch {
	case m.Skew != nil:
		err = s.setSkew(m.Skew)
	case m.general():
		err = s.setGeneral(m)
	default:
		s.replicas = max(m.Replicas, OneReplica)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func inverseRoot(x float64) float64 { return 1 / math.Sqrt(x) }

func (s *System) setStiffness(m Model, dim int) error {
	name, given := "the precision", m.Precision
	if m.Covariance != nil {
		name, given = "the covariance", m.Covariance
	}
	precision, modes, err := positiveDefinite(name, given, dim)
	if err != nil {
		return err
	}
	if m.Covariance != nil {
		for i, v := range modes.Values {
			modes.Values[i] = 1 / v
		}
		precision = modes.Map(func(k float64) float64 { return k })
	}
	s.stiffness, s.modes = weighted(s.inverseRootMass, precision), modes
	if m.Mass != nil {
		_, s.modes, err = positiveDefinite("the mass-weighted precision", linalg.Dense(s.stiffness), dim)
	}
	return err
}

// weighted returns w a w for symmetric w and a. If that is a multiple of I to rounding, as it is when the mass is
// the precision, it is made exactly so.
func weighted(w, a linalg.Matrix) linalg.Matrix {
	m := linalg.Congruence(w, a)
	if linalg.IsScalar(m) {
		return m
	}
	scalar := linalg.Scalar(m.Rows, m.Data[0])
	if linalg.MaxAbs(linalg.Combine(1, m, -1, scalar)) <= 1e-13*m.Data[0] {
		return scalar
	}
	return linalg.Combine(0.5, m, 0.5, linalg.Transpose(m))
}

func (s *System) setSkew(skew *Skew) error {
	j := skew.matrix()
	if gap := commutator(j, s.stiffness); gap > rounding {
		return fmt.Errorf("J does not commute with the stiffness (JK − KJ has relative size %.2g), so rotation would "+
			"change the target: use two replicas, which suit any matrix, or whiten the target by giving its precision "+
			"as the mass, which suits any J", gap)
	}
	s.turnPosition, s.turnMomentum = j, j
	if commutator(j, s.friction) <= rounding {
		s.skew = skew
	}
	return nil
}

// setGeneral whitens J₁ and J₂, and recognises the choices that reduce to the matrix model.
func (s *System) setGeneral(m Model) error {
	whiten := func(name string, given mat.Matrix, w linalg.Matrix) (linalg.Matrix, error) {
		if given == nil {
			return linalg.New(w.Rows, w.Rows), nil
		}
		j, err := mirrored(name, given, -1)
		if err != nil {
			return j, err
		}
		j = linalg.Congruence(w, j)
		return linalg.Combine(0.5, j, -0.5, linalg.Transpose(j)), nil
	}
	var err error
	if s.turnPosition, err = whiten("J1", m.PositionSkew, linalg.Mul(s.modes.Map(math.Sqrt), s.rootMass)); err != nil {
		return err
	}
	if s.turnMomentum, err = whiten("J2", m.MomentumSkew, s.inverseRootMass); err != nil {
		return err
	}
	j := s.turnMomentum
	if linalg.MaxAbs(linalg.Combine(1, j, -1, s.turnPosition)) <= sameSpeed*linalg.MaxAbs(j) &&
		max(commutator(j, s.stiffness), commutator(j, s.friction)) <= sameSpeed {
		s.skew, err = NewSkew(linalg.Dense(j))
	}
	return err
}
