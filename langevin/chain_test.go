package langevin

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// expectEvaluated checks that all of a chain's state is finite, and that its point is as the potential would have it.
func expectEvaluated(t *testing.T, c *Chain, m *misfit) {
	t.Helper()
	got, want := c.Point(), phaseAt(t, m, c.current.state())
	if got.Energy != want.Energy || got.LogDensity != want.LogDensity || !slices.Equal(got.Force, want.Force) ||
		!slices.Equal(got.X, want.X) || !slices.Equal(got.Gradient, want.Gradient) {
		t.Fatalf("the chain is at %+v, want %+v", *got, want.Point)
	}
	if h := c.current.hamiltonian(); math.IsNaN(h) || math.IsInf(h, 0) || !(math.Abs(c.uniform) <= 1) {
		t.Fatalf("H = %g and u = %g", h, c.uniform)
	}
}

func TestInvalidPointsAreRejectedAndNeverStored(t *testing.T) {
	m := &misfit{gaussian(3), 0.2, 1.3}
	for name, spoil := range map[string]func(*Point){
		"NaN density":       func(p *Point) { p.Energy = math.NaN() },
		"zero density":      func(p *Point) { p.Energy = math.Inf(1) },
		"infinite density":  func(p *Point) { p.Energy = math.Inf(-1) },
		"NaN gradient":      func(p *Point) { p.Force[2] = math.NaN() },
		"infinite gradient": func(p *Point) { p.Force[1] = math.Inf(-1) },
	} {
		walled := potentialFunc(func(p *Point) error {
			err := m.Evaluate(p)
			if p.Z[0] > 0.5 {
				spoil(p)
			}
			return err
		})
		for _, settings := range []Settings{
			{Step: 0.6, Friction: 1},
			{Step: 0.4, Friction: 1, Rotation: 1.5},
			{Step: 0.4, Friction: 1, Rotation: 1.5, MaxHalvings: 3},
		} {
			t.Run(fmt.Sprintf("%s/%+v", name, settings), func(t *testing.T) {
				c := NewChain(m.dim, settings, seeded())
				if err := walled.Evaluate(c.Point()); err != nil {
					t.Fatal(err)
				}
				blocked, accepted := 0, 0
				for range 500 {
					step := mustStep(t, c, walled)
					expectEvaluated(t, c, m)
					if c.Point().Z[0] > 0.5 || math.IsNaN(step.EnergyError+step.Acceptance) ||
						step.Blocked && (step.Accepted || step.Acceptance != 0) {
						t.Fatalf("%+v led to %v", step, c.Point().Z)
					}
					blocked, accepted = blocked+int(indicator(step.Blocked)), accepted+int(indicator(step.Accepted))
				}
				if blocked < 20 || accepted < 250 {
					t.Errorf("%d steps were blocked and %d accepted, want plenty of both", blocked, accepted)
				}
			})
		}
	}
}

// The failures fall on every stage of a step: the first leap, finer ones and the reverse check.
func TestErrorLeavesChainWhereItWas(t *testing.T) {
	m, rng := &misfit{funnel, 0.5, 2.5}, seeded()
	errBroken := errors.New("broken")
	failed := false
	faulty := potentialFunc(func(p *Point) error {
		if failed = rng.IntN(20) == 0; failed {
			p.Energy, p.Force[0], p.X[0] = math.NaN(), math.NaN(), math.NaN()
			return errBroken
		}
		return m.Evaluate(p)
	})
	c := m.start(Settings{Step: 0.6, Friction: 1, Rotation: 1.5, MaxHalvings: 5}, rng)
	failures := 0
	for range 3000 {
		before := slices.Clone(c.Point().Z)
		step, err := c.Step(faulty)
		expectEvaluated(t, c, m)
		if errors.Is(err, errBroken) != failed {
			t.Fatalf("the potential failed: %t, but the error is %v", failed, err)
		}
		if moved := !slices.Equal(before, c.Point().Z); moved != step.Accepted || moved && failed {
			t.Fatalf("moved: %t, after %+v and error %v", moved, step, err)
		}
		failures += int(indicator(failed))
	}
	if failures < 100 {
		t.Errorf("only %d steps failed", failures)
	}
}

func TestStepTooLongForAnySubdivisionIsDivergent(t *testing.T) {
	m := &misfit{gaussian(2), 0, 1e3}
	c := m.start(Settings{Step: 1, Friction: 1, Rotation: 1, MaxHalvings: 2}, seeded())
	if step := mustStep(t, c, m); !step.Divergent || step.Accepted || step.Blocked || step.Halvings != 2 {
		t.Errorf("got %+v, want a divergence after 2 halvings", step)
	}
}

func TestUndividedStepCostsOneGradientAndJittersEvenly(t *testing.T) {
	const steps = 1000
	m, calls := &misfit{funnel, 0.5, 2.5}, 0
	counted := potentialFunc(func(p *Point) error { calls++; return m.Evaluate(p) })
	c := m.start(Settings{Step: 0.5, Friction: 1, Rotation: 1, Jitter: 0.2}, seeded())
	lengths := make([]float64, steps)
	for i := range lengths {
		lengths[i] = mustStep(t, c, counted).Step
	}
	if calls != steps {
		t.Errorf("%d steps took %d gradients", steps, calls)
	}
	slices.Sort(lengths)
	for i, h := range lengths {
		if want := 0.4 + 0.2*float64(i)/steps; math.Abs(h-want) > 0.002 {
			t.Fatalf("step %d in order of length is %.4f, want %.4f", i, h, want)
		}
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	m := &misfit{funnel, 0.5, 2.5}
	for _, rotation := range []float64{0, 1.5} {
		c := m.start(Settings{Step: 0.6, Friction: 1, Rotation: rotation, Jitter: 0.2, MaxHalvings: 5}, seeded())
		// One run of many steps, since the mean over runs is rounded down.
		if allocations := testing.AllocsPerRun(1, func() {
			for range 1000 {
				mustStep(t, c, m)
			}
		}); allocations != 0 {
			t.Errorf("μ=%g: 1000 steps allocated %g times", rotation, allocations)
		}
	}
}

// BenchmarkStep times the dynamics alone, under a potential that costs next to nothing.
func BenchmarkStep(b *testing.B) {
	for _, dim := range []int{5, 100, 2000} {
		for _, rotation := range []float64{0, 1.5} {
			b.Run(fmt.Sprintf("dim=%d/rotation=%g", dim, rotation), func(b *testing.B) {
				c := NewChain(dim, Settings{Step: 0.5, Friction: 1.5, Rotation: rotation, Jitter: 0.2}, seeded())
				perfect := potentialFunc(func(p *Point) error {
					p.Energy = simd.Dot(p.Z, p.Z) / 2
					return nil
				})
				for b.Loop() {
					mustStep(b, c, perfect)
				}
			})
		}
	}
}
