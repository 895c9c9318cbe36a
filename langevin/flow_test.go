package langevin

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var rotations = []float64{0, 0.7, -1.5, 3}

// state returns z, p, y and r, end to end.
func (s *phase) state() []float64 { return s.rows.Slice(rowZ, s.rows.Rows).Data }

func randomState(dim int, rotation float64) []float64 {
	state := newPhase(dim, rotation != 0).state()
	gaussian(len(state)).draw(state, seeded())
	return state
}

func phaseAt(t *testing.T, m *misfit, state []float64) *phase {
	t.Helper()
	s := newPhase(m.dim, len(state) == 4*m.dim)
	copy(s.state(), state)
	if err := m.Evaluate(&s.Point); err != nil {
		t.Fatal(err)
	}
	return s
}

func leapFrom(t *testing.T, m *misfit, from *phase, h, rotation float64) *phase {
	t.Helper()
	var l leap
	l.set(h, rotation)
	to := newPhase(m.dim, from.partnered())
	if err := l.apply(to, from, m); err != nil {
		t.Fatal(err)
	}
	return to
}

func TestLeapIsReversible(t *testing.T) {
	m := &misfit{funnel, 0.3, 0.6}
	for _, rotation := range rotations {
		start := randomState(m.dim, rotation)
		end := leapFrom(t, m, phaseAt(t, m, start), 0.4, rotation)
		if floats.Distance(end.state(), start, 2) < 0.1 {
			t.Fatalf("μ=%g: the leap stayed at %v", rotation, start)
		}
		if back := leapFrom(t, m, end, -0.4, rotation); !floats.EqualApprox(back.state(), start, 1e-12) {
			t.Errorf("μ=%g: the leap of opposite time ends at %v, want %v", rotation, back.state(), start)
		}
		end.reverse()
		back := leapFrom(t, m, end, 0.4, rotation)
		back.reverse()
		if !floats.EqualApprox(back.state(), start, 1e-12) {
			t.Errorf("μ=%g: the leap from the reversed end comes to %v, want %v", rotation, back.state(), start)
		}
	}
}

func TestLeapPreservesVolume(t *testing.T) {
	m := &misfit{funnel, 0.3, 0.6}
	for _, rotation := range rotations {
		start := randomState(m.dim, rotation)
		jacobian := mat.NewDense(len(start), len(start), nil)
		fd.Jacobian(jacobian, func(end, start []float64) {
			copy(end, leapFrom(t, m, phaseAt(t, m, start), 0.4, rotation).state())
		}, start, &fd.JacobianSettings{Formula: fd.Central})
		if det := mat.Det(jacobian); !(math.Abs(det-1) < 1e-7) {
			t.Errorf("μ=%g: the Jacobian's determinant is %.10f, want 1", rotation, det)
		}
	}
}

// With no residual force, a leap of any length solves the equations of the package comment.
func TestLeapOnGaussianIsMatrixExponential(t *testing.T) {
	m := &misfit{gaussian(7), 0, 1}
	for _, mu := range rotations {
		generator := mat.NewDense(4, 4, []float64{
			0, 1, mu, 0,
			-1, 0, 0, mu,
			-mu, 0, 0, 1,
			0, -mu, -1, 0,
		})
		start := randomState(m.dim, mu)
		rows := len(start) / m.dim
		for _, h := range []float64{0.01, 0.9, -2, 5} {
			var scaled, flow, want mat.Dense
			scaled.Scale(h, generator.Slice(0, rows, 0, rows))
			flow.Exp(&scaled)
			want.Mul(&flow, mat.NewDense(rows, m.dim, slices.Clone(start)))
			got := leapFrom(t, m, phaseAt(t, m, start), h, mu).state()
			if !floats.EqualApprox(got, want.RawMatrix().Data, 1e-12) {
				t.Errorf("μ=%g, h=%g: got %v, want %v", mu, h, got, want.RawMatrix().Data)
			}
		}
	}
}

// A wrong sign in both kicks would leave the chain exact, and show only here, as an error of the first order.
func TestEnergyErrorOfOneLeapIsThirdOrder(t *testing.T) {
	for _, l := range []law{skewed, heavyTailed, funnel} {
		m := &misfit{l, 0.3, 0.6}
		for _, rotation := range rotations {
			start := phaseAt(t, m, randomState(m.dim, rotation))
			energyError := func(h float64) float64 {
				return leapFrom(t, m, start, h, rotation).hamiltonian() - start.hamiltonian()
			}
			if order := math.Log2(energyError(1e-3) / energyError(5e-4)); !(math.Abs(order-3) < 0.1) {
				t.Errorf("%s, μ=%g: the energy error has order %.3f, want 3", l.name, rotation, order)
			}
		}
	}
}
