package gaussian_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/sparse"
)

// springs returns the Hessian of atoms that are each joined to the next three by a spring at rest.
func springs(positions []float64, stiffness func(a, b int) float64) *sparse.Symmetric {
	var entries []sparse.Entry
	for a := 0; a < len(positions); a += 3 {
		for b := a + 3; b < min(len(positions), a+12); b += 3 {
			along := floats.SubTo(make([]float64, 3), positions[b:b+3], positions[a:a+3])
			for k := range 9 {
				i, j := k/3, k%3
				v := stiffness(a/3, b/3) * along[i] * along[j] / floats.Dot(along, along)
				entries = append(entries, sparse.Entry{Row: b + i, Col: a + j, Value: -v})
				if i >= j {
					entries = append(entries, sparse.Entry{Row: a + i, Col: a + j, Value: v},
						sparse.Entry{Row: b + i, Col: b + j, Value: v})
				}
			}
		}
	}
	return must(sparse.NewSymmetric(len(positions), entries))
}

func molecule(atoms int, seed uint64) (gaussian.Model, []float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	positions, masses := make([]float64, 3*atoms), make([]float64, atoms)
	for i := range positions {
		positions[i], masses[i/3] = 100+rng.NormFloat64(), 1+15*rng.Float64()
	}
	return gaussian.Model{
		Precision: springs(positions, func(a, b int) float64 { return float64(1 + a%3 + b%2) }),
		Mass:      must(gaussian.AtomMasses(3*atoms, masses)), Friction: 1, ThermalEnergy: 2.5,
	}, positions
}

func TestRemovedModesLeaveEquipartition(t *testing.T) {
	for seed := range uint64(10) {
		m, positions := molecule(4, seed)
		projected, byPosition, err := m.WithoutRigidMotion(positions)
		counted, byCount, fault := m.WithoutZeroModes(6)
		if err != nil || fault != nil || !floats.EqualApprox(byPosition.Kept, byCount.Kept, 1e-12) ||
			len(byPosition.Removed) != 6 || floats.Norm(byPosition.Removed, 2) > 1e-12 {
			t.Fatalf("got %v, %v and %v, %v", byPosition, err, byCount, fault)
		}
		for _, reduced := range []gaussian.Model{projected, counted} {
			s := must(gaussian.New(reduced))
			q, p := s.Position(), s.Momentum()
			// Each of the six vibrations has the mean energy kT, half in each form, and the centre of mass is still.
			potential, kinetic := mat.Trace(product(q.T(), m.Precision, q)), mat.Trace(product(p.T(), inverse(m.Mass), p))
			alongX := mat.NewDense(1, 12, slices.Repeat([]float64{1, 0, 0}, 4))
			drift := mat.Norm(product(alongX, m.Mass, q), 2) + mat.Norm(product(alongX, p), 2)
			if math.Abs(potential-15) > 1e-8 || math.Abs(kinetic-15) > 1e-8 || drift > 1e-8 {
				t.Errorf("seed %d: twice the energies are %g and %g, and the drift is %g", seed, potential, kinetic, drift)
			}
		}
	}
}

func TestLinearMoleculeAndSaddle(t *testing.T) {
	line := []float64{0, 0, 0, 0.03, 0.07, 0.11}
	m := gaussian.Model{Precision: springs(line, func(int, int) float64 { return 3 }), Friction: 1}
	if _, modes, err := m.WithoutRigidMotion(line); err != nil || len(modes.Removed) != 5 ||
		!floats.EqualApprox(modes.Kept, []float64{6}, 1e-12) {
		t.Errorf("two atoms: got %v, %v", modes, err)
	}
	m, positions := molecule(4, 1)
	m.Precision = springs(positions, func(a, b int) float64 { return float64(a+b-1) - 0.01 })
	_, _, err := m.WithoutRigidMotion(positions)
	if fault, ok := errors.AsType[*gaussian.IndefiniteError](err); !ok || fault.Least > -1e-6 {
		t.Errorf("one spring that pushes: got %v", err)
	}
}

func TestLargeMoleculeStaysSparse(t *testing.T) {
	m, positions := molecule(gaussian.MaxDim, 1)
	same, modes, err := m.WithoutRigidMotion(positions)
	if err != nil || same.Precision != m.Precision || len(modes.Removed) != 6 || floats.Norm(modes.Removed, 2) > 1e-12 {
		t.Errorf("got %v, %v", modes, err)
	}
}

func TestWeightedAgreesWithSystem(t *testing.T) {
	held := must(sparse.NewSymmetric(2, []sparse.Entry{{Value: 2}, {Row: 1, Value: 1}, {Row: 1, Col: 1, Value: 3}}))
	diagonal, full := mat.NewDiagDense(2, []float64{4, 9}), square(3, 1, 1, 2)
	for i, m := range []gaussian.Model{
		{Precision: held, Mass: diagonal, Friction: 1},
		{Precision: held, Mass: diagonal, FrictionMatrix: full},
		{Covariance: precision, Mass: full, FrictionMatrix: precision},
		{Dim: 2, Friction: 1},
	} {
		w, s := must(m.Weighted()), must(gaussian.New(m))
		_, isSparse := w.Stiffness.(*sparse.Symmetric)
		form := mat.NewVecDense(2, w.Form([]float64{1, 0}))
		if !mat.EqualApprox(w.Stiffness, s.Stiffness(), 1e-14) || isSparse != (i == 0) ||
			!mat.EqualApprox(form, s.Momentum().ColView(0), 1e-14) {
			t.Errorf("model %d: got %v and %v", i, w.Stiffness, form)
		}
		if m.FrictionMatrix != nil && (!mat.EqualApprox(w.Friction, s.Friction(), 1e-14) ||
			!mat.EqualApprox(w.Unweighted(w.Friction), m.FrictionMatrix, 1e-14)) {
			t.Errorf("model %d: the friction is %v", i, w.Friction)
		}
	}
}

func TestSymmetrize(t *testing.T) {
	entries := []sparse.Entry{{Value: 100}, {Row: 1, Value: 0.25}, {Row: 1, Col: 1, Value: 1}}
	held := must(sparse.New(2, 2, entries))
	for _, a := range []mat.Matrix{held, mat.DenseCopyOf(held)} {
		for against, want := range map[gaussian.Yardstick]float64{
			gaussian.DiagonalEntries: 0.025, gaussian.LargestEntry: 0.0025,
		} {
			s, asymmetry, err := gaussian.Symmetrize("K", a, against)
			if err != nil || asymmetry != want || !mat.Equal(s, square(100, 0.125, 0.125, 1)) {
				t.Errorf("%T: got %v, %g, %v", a, s, asymmetry, err)
			}
		}
	}
}

func TestAtomMassesNameTheFault(t *testing.T) {
	for want, masses := range map[string][]float64{
		"atom 2 has zero mass":       {1, 0},
		"atom 1 has zero mass":       {0, 0, 0, 1, 1, 1},
		"coordinate 5 has zero mass": {1, 1, 1, 1, 0, 1},
		"atom 1 has the mass -1":     {-1, 1},
		"3 masses for 6":             {1, 1, 1},
	} {
		if _, err := gaussian.AtomMasses(6, masses); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
