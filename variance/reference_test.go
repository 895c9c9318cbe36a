package variance_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/reference"
	"github.com/gyre-sampler/gyre/internal/reference/problem"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/variance"
)

// must returns a value that a test cannot go on without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func expectClose(t testing.TB, name string, got, want, rtol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= rtol*math.Abs(want)) {
		t.Errorf("%s = %.17g, want %.17g (off by %.1e)", name, got, want, got/want-1)
	}
}

func expectRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one that says %q", err, words)
	}
}

func scalar(friction float64, dim int, speeds ...float64) *gaussian.System {
	return must(gaussian.New(gaussian.Model{Friction: friction, Skew: must(gaussian.Speeds(dim, speeds...))}))
}

func curveOf(system *gaussian.System, f string, options variance.Options) *variance.Curve {
	return must(variance.New(system, must(observable.Parse(f)), options))
}

func TestReference(t *testing.T) {
	for file, want := range map[string]int{
		"scalar_polynomial": 33, "scalar_ridge": 32, "matrix": 30, "replicas": 18, "general_dynamics": 12,
		"observation": 29, "paper": 44,
	} {
		checked := 0
		for _, c := range must(reference.Cases(file)) {
			if c.Model.Kind == "" {
				continue
			}
			checked++
			if got, err := problem.Solve(c); err != nil || !c.Matches(got) {
				t.Errorf("%s: %s = %.17g (%v), want %.17g", c.ID, c.Quantity, got, err, c.Value[0])
			}
		}
		if checked != want {
			t.Errorf("checked %d cases of %s, want %d", checked, file, want)
		}
	}
}

func TestDiscreteReference(t *testing.T) {
	file := must(reference.ReadDiscrete())
	options := func(s reference.Step) variance.Options {
		return variance.Options{Scheme: must(langevin.ParseScheme(s.Scheme)), Step: float64(s.H)}
	}
	for _, c := range file.Variances.Cases {
		var terms []observable.Term
		for power, coefficient := range c.Coefficients {
			terms = append(terms, observable.Term{Coefficient: coefficient, Powers: []int{power}})
		}
		curve := must(variance.New(scalar(float64(c.Gamma), 2, 1), observable.Polynomial(terms...), options(c.Step)))
		expectClose(t, fmt.Sprint(c), must(curve.At(float64(c.Mu))), float64(c.V), 1e-11)
	}
	// One of two replicas sees the position spectrum at the angle μh.
	for _, c := range file.Matrix.Cases {
		model := gaussian.Model{Precision: c.K.Matrix().Dense(), FrictionMatrix: c.Gamma.Matrix().Dense()}
		system := must(gaussian.New(model))
		s := c.Spectrum.Matrix()
		for f, want := range map[string]float64{"q1": s[0][0], "q2": s[1][1], "q1 + q2": s[0][0] + 2*s[0][1] + s[1][1]} {
			got := must(curveOf(system, f, options(c.Step)).At(float64(c.Theta / c.H)))
			expectClose(t, fmt.Sprint(c.Step, f), got, want, 1e-11)
		}
	}
}

func TestWorstCaseReference(t *testing.T) {
	for _, c := range must(reference.Cases("worst_case")) {
		dim := 2 * len(c.Speeds)
		if string(c.Kernel) == "true" {
			dim++
		}
		got := must(variance.WorstCase(scalar(c.Friction, dim, c.Speeds...), c.Mu))
		if !c.Matches(got.Excess) || got.AtMost != got.Excess || got.Degree != c.Degree ||
			math.Abs(got.Frequency/c.Omega-1) > 1e-12 {
			t.Errorf("%s: got %+v, want %v at degree %d and frequency %g", c.ID, got, c.Value, c.Degree, c.Omega)
		}
	}
}
