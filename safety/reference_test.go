package safety_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/reference"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/safety"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(tb testing.TB, model gaussian.Model, options safety.Options) safety.Report {
	tb.Helper()
	report, err := safety.Check(tb.Context(), model, options)
	if err != nil {
		tb.Fatalf("%+v: %v", options, err)
	}
	return report
}

func expectClose(tb testing.TB, name string, got, want, tolerance float64) {
	tb.Helper()
	if got != want && !(math.Abs(got/want-1) <= tolerance) {
		tb.Errorf("%s is %.16g, want %.16g", name, got, want)
	}
}

func expectVerdict(tb testing.TB, model gaussian.Model, options safety.Options, want safety.Verdict) safety.Report {
	tb.Helper()
	report := check(tb, model, options)
	if report.Verdict != want || (report.Witness != nil) != (want == safety.Unsafe) {
		tb.Fatalf("%+v: the verdict is %v, with the margin %g ± %g, want %v", options, report.Verdict, report.Margin,
			report.Tolerance, want)
	}
	return report
}

func verdictOf(passes bool) safety.Verdict {
	if passes {
		return safety.Safe
	}
	return safety.Unsafe
}

func TestMatrixReference(t *testing.T) {
	seen := 0
	for _, c := range must(reference.Cases("matrix")) {
		var got []float64
		switch c.Quantity {
		case "criterion_eigenvalues":
			model := gaussian.Model{Precision: c.K.Dense(), FrictionMatrix: c.FrictionRows.Dense()}
			expectVerdict(t, model, safety.Options{}, verdictOf(c.Value[0] > 0))
		case "shape_threshold":
			model := gaussian.Model{Precision: c.K.Dense(), FrictionMatrix: c.G.Dense()}
			got = []float64{check(t, model, safety.Options{}).LeastScale}
		case "least_friction":
			got = must(safety.LeastFriction(gaussian.Model{Precision: c.K.Dense()}, safety.Options{})).RawMatrix().Data
		default:
			continue
		}
		if seen++; got != nil && !c.Matches(got...) {
			t.Errorf("%s: got %v, want %v", c.ID, got, c.Value)
		}
	}
	if seen < 8 {
		t.Errorf("found only %d cases", seen)
	}
}

func optionsOf(step reference.Step) safety.Options {
	return safety.Options{Scheme: must(langevin.ParseScheme(step.Scheme)), Step: float64(step.H)}
}

func TestDiscreteThresholds(t *testing.T) {
	for _, c := range must(reference.ReadDiscrete()).Thresholds.Cases {
		options, least := optionsOf(c.Step), float64(c.Least)
		if least == 0 {
			model := gaussian.Model{Dim: 1, Friction: 50}
			report := expectVerdict(t, model, options, safety.Unsafe)
			expectClose(t, c.Scheme, report.LeastScalar, math.Inf(1), 0)
			expectWitness(t, model, options, report, 1e-9)
			if _, err := safety.LeastFriction(model, options); err == nil {
				t.Errorf("%+v has a least friction matrix", options)
			}
			continue
		}
		report := expectVerdict(t, gaussian.Model{Dim: 1, Friction: least}, options, safety.Boundary)
		expectClose(t, c.Scheme, report.LeastScalar, least, 1e-13)
		expectVerdict(t, gaussian.Model{Dim: 1, Friction: least * (1 + 1e-8)}, options, safety.Safe)
		expectVerdict(t, gaussian.Model{Dim: 1, Friction: least * (1 - 1e-8)}, options, safety.Unsafe)
	}
}

func TestDiscreteMatrices(t *testing.T) {
	var file struct {
		Matrix struct {
			Cases []struct {
				reference.Step
				K, Gamma reference.Decimals
				Passes   bool
				Scale    reference.Decimal `json:"scale_star"`
			}
		}
	}
	if err := reference.Read("discrete", &file); err != nil || len(file.Matrix.Cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, c := range file.Matrix.Cases {
		model := gaussian.Model{Precision: c.K.Matrix().Dense(), FrictionMatrix: c.Gamma.Matrix().Dense()}
		report := expectVerdict(t, model, optionsOf(c.Step), verdictOf(c.Passes))
		expectClose(t, c.Scheme, report.LeastScale, float64(c.Scale), 1e-12)
		if unproved := c.Scheme == "EXACT" && c.Passes; unproved != (report.Reason != "") {
			t.Errorf("%s gives the reason %q", c.Scheme, report.Reason)
		}
	}
}

func diagonal(values ...float64) mat.Matrix { return mat.NewDiagDense(len(values), values) }

func TestCounterexamples(t *testing.T) {
	// The first friction is above the least one, and the second passes on the diagonal.
	for _, model := range []gaussian.Model{
		{Precision: mat.NewDense(2, 2, []float64{0.25, -0.25, -0.25, 1.75}), FrictionMatrix: diagonal(1, 2)},
		{Precision: mat.NewDense(2, 2, []float64{2, 1, 1, 3}), FrictionMatrix: diagonal(2, 3)},
	} {
		expectWitness(t, model, safety.Options{}, expectVerdict(t, model, safety.Options{}, safety.Unsafe), 1e-10)
	}

	// The criterion fails only where nothing turns, yet q1·q3 is harmed.
	kernel := gaussian.Model{
		Precision: diagonal(1, 1, 25), FrictionMatrix: diagonal(2, 2, 0.25), Skew: must(gaussian.Speeds(3, 1)),
	}
	expectClose(t, "the scale", expectVerdict(t, kernel, safety.Options{}, safety.Undecided).LeastScale,
		4*math.Sqrt(50), 1e-14)

	mismatched := gaussian.Model{FrictionMatrix: diagonal(5, 6), Skew: must(gaussian.Speeds(2, 1))}
	expectVerdict(t, mismatched, safety.Options{}, safety.Undecided)
}

func TestTheRiseAtUnitFriction(t *testing.T) {
	report := expectVerdict(t, gaussian.Model{Friction: 1, Skew: must(gaussian.Speeds(2, 2))}, safety.Options{},
		safety.Unsafe)
	w := report.Witness
	expectClose(t, "V(0)", w.Unrotated, 2, 1e-14)
	expectClose(t, "the peak", w.Rotated, 8.0/3, 1e-14)
	expectClose(t, "the end of the harm", w.HarmedBelow, 0.5, 1e-14)
	expectClose(t, "the rotation beyond which all gain", report.AllGainBeyond, 0.5, 1e-11)
}

func TestRefusals(t *testing.T) {
	unit := gaussian.Model{Dim: 2, Friction: 1}
	for name, c := range map[string]struct {
		model   gaussian.Model
		options safety.Options
	}{
		"unstable": {unit, safety.Options{Scheme: langevin.BAOAB, Step: 2}},
		"no step":  {unit, safety.Options{Scheme: langevin.OHO}},
		"rounding": {unit, safety.Options{Rounding: math.NaN()}},
		"J is 0":   {model: gaussian.Model{Friction: 1, Skew: must(gaussian.Speeds(2, 0))}},
		"J and K":  {model: gaussian.Model{Friction: 1, Precision: diagonal(1, 2), Skew: must(gaussian.Speeds(2, 1))}},
		"saddle":   {model: gaussian.Model{Friction: 1, Precision: diagonal(1, -2)}},
	} {
		if _, err := safety.Check(t.Context(), c.model, c.options); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}
