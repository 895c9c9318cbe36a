package safety_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/safety"
	"github.com/gyre-sampler/gyre/spectrum"
	"github.com/gyre-sampler/gyre/variance"
)

// randomDefinite has eigenvalues from least to most, in equal ratios, and random eigenvectors.
func randomDefinite(rng *rand.Rand, d int, least, most float64) *mat.Dense {
	a := linalg.New(d, d)
	for i := range a.Data {
		a.Data[i] = rng.NormFloat64()
	}
	s := must(linalg.NewSymmetric(linalg.MulTrans(a, a)))
	for i := range s.Values {
		s.Values[i] = least * math.Pow(most/least, float64(i)/float64(max(1, d-1)))
	}
	m := s.Map(func(v float64) float64 { return v })
	return linalg.Dense(linalg.Combine(0.5, m, 0.5, linalg.Transpose(m)))
}

func scaled(factor float64, a mat.Matrix) *mat.Dense {
	return linalg.Dense(linalg.Scale(factor, linalg.From(a)))
}

func allOptions(step float64) []safety.Options {
	all := []safety.Options{{}}
	for _, scheme := range langevin.Schemes() {
		all = append(all, safety.Options{Scheme: scheme, Step: step})
	}
	return all
}

func curveOf(model gaussian.Model, options safety.Options, f observable.Observable) *variance.Curve {
	return must(variance.New(must(gaussian.New(model)), f, variance.Options{Scheme: options.Scheme, Step: options.Step}))
}

// expectWitness compares the witness with package variance.
func expectWitness(t *testing.T, model gaussian.Model, options safety.Options, r safety.Report, tolerance float64) {
	t.Helper()
	w, name := r.Witness, fmt.Sprintf("%+v: ", options)
	curve := curveOf(model, options, observable.Linear(w.Coefficients...))
	expectClose(t, name+"V(0)", w.Unrotated, must(curve.At(0)), tolerance)
	expectClose(t, name+"V at the peak", w.Rotated, must(curve.At(w.Rotation)), tolerance)
	for _, mu := range []float64{w.Rotation, 0.1 * w.HarmedBelow, 0.99 * w.HarmedBelow} {
		if v := must(curve.At(mu)); !(v > w.Unrotated) {
			t.Errorf("%sV(%g) = %g is not above V(0) = %g", name, mu, v, w.Unrotated)
		}
	}
	if mu := 1.01 * w.HarmedBelow; mu < w.Period/2 && !(must(curve.At(mu)) < w.Unrotated) {
		t.Errorf("%sthe harm goes on past %g", name, w.HarmedBelow)
	}
}

func randomModel(rng *rand.Rand, trial int) gaussian.Model {
	d := 2 + trial%3
	model := gaussian.Model{Precision: randomDefinite(rng, d, 0.3, 3), FrictionMatrix: randomDefinite(rng, d, 1, 2)}
	switch trial % 4 {
	case 1:
		model.Mass, model.ThermalEnergy, model.Replicas = randomDefinite(rng, d, 1, 3), 2.5, gaussian.MeanOfReplicas
	case 2: // two copies at one speed, and a plane at another
		twice := func(a mat.Matrix, plane float64) mat.Matrix {
			m := linalg.Scalar(2*d+2, plane)
			for i := range 2 * d {
				for j := i % 2; j < 2*d; j += 2 {
					m.Row(i)[j] = a.At(i/2, j/2)
				}
			}
			return linalg.Dense(m)
		}
		speeds := append(slices.Repeat([]float64{0.7}, d), 0.4)
		model = gaussian.Model{
			Precision: twice(model.Precision, 2), FrictionMatrix: twice(model.FrictionMatrix, 1+rng.Float64()),
			Skew: must(gaussian.Speeds(2*d+2, speeds...)),
		}
	}
	return model
}

func TestVerdictsAgreeWithVariances(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 1))
	observables := []string{"q1 - 2*q2", "q1*q2 + q1^2", "q1^3 - q2"}
	for trial := range 12 {
		model := randomModel(rng, trial)
		shape := model.FrictionMatrix
		for _, options := range allOptions(0.2 + 0.3*rng.Float64()) {
			model.FrictionMatrix = shape
			least := check(t, model, options).LeastScale

			model.FrictionMatrix = scaled(least*(0.1+0.85*rng.Float64()), shape)
			expectWitness(t, model, options, expectVerdict(t, model, options, safety.Unsafe), 1e-9)

			model.FrictionMatrix = scaled(least, shape)
			expectVerdict(t, model, options, safety.Boundary)

			model.FrictionMatrix = scaled(least*1.001, shape)
			expectVerdict(t, model, options, safety.Safe)
			text := observables[rng.IntN(len(observables))]
			values := must(curveOf(model, options, must(observable.Parse(text))).Over([]float64{0, 0.05, 0.5, 2, 7}))
			for _, v := range values[1:] {
				if v > values[0]*(1+1e-10) {
					t.Errorf("trial %d, %+v is safe, but %s has the variances %v", trial, options, text, values)
				}
			}
		}
	}
}

func TestLeastFrictionPassesWhenReadBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 2))
	for trial := range 24 {
		d, condition := []int{1, 3, 6, 40}[trial%4], []float64{10, 1e4, 1e9}[trial%3]
		model := gaussian.Model{Precision: randomDefinite(rng, d, 1/condition, 1)}
		if trial%5 == 0 {
			model.Mass = randomDefinite(rng, d, 1, 4)
		}
		for _, options := range allOptions(1.4 * rng.Float64()) {
			least := must(safety.LeastFriction(model, options))
			model.FrictionMatrix = least
			expectVerdict(t, model, options, safety.Boundary)
			model.FrictionMatrix = scaled(0.99, least)
			expectVerdict(t, model, options, safety.Unsafe)
			if condition > 10 || options.Step != 0 {
				continue
			}
			least.Apply(func(_, _ int, v float64) float64 {
				return must(strconv.ParseFloat(fmt.Sprintf("%.6g", v), 64))
			}, least)
			model.FrictionMatrix, options.Rounding = least, 5e-6
			expectVerdict(t, model, options, safety.Boundary)
		}
	}
}

// Long exact steps pass and fail by turns as the friction grows.
func TestExactStepsAgreeWithTheSpectrum(t *testing.T) {
	pockets := 0
	for _, step := range []float64{0.3, 3, 5.8, 6, 9, 15} {
		options := safety.Options{Step: step}
		for friction := 0.11; friction < 2.2; friction += 0.04 {
			passes := must(spectrum.NewChain(langevin.Exact, friction, step)).Verdict().Shape == spectrum.SinglePeaked
			report := expectVerdict(t, gaussian.Model{Dim: 1, Friction: friction}, options, verdictOf(passes))
			if passes && report.LeastScale > 1 {
				pockets++
			}
			if !passes && step < 9 {
				expectWitness(t, gaussian.Model{Dim: 1, Friction: friction}, options, report, 1e-9)
			}
		}
	}
	if pockets == 0 {
		t.Error("no friction passed below the least safe one")
	}
}

// The bound is sharp: the polynomial with the slowest frequency of its degree is harmed just below it.
func TestAllGainBeyond(t *testing.T) {
	for _, c := range []struct {
		friction float64
		speeds   []float64
		last     string
	}{
		{0.6, []float64{2}, "q1*(q1^2 + q2^2 - 1)"},
		{1.2, []float64{1, 2.1}, "(q1^2 - q2^2)*q3 + 2*q1*q2*q4"},
	} {
		d := 2 * len(c.speeds)
		model := gaussian.Model{
			Precision: linalg.Dense(linalg.Scalar(d, 4)), Friction: c.friction, Skew: must(gaussian.Speeds(d, c.speeds...)),
		}
		beyond := expectVerdict(t, model, safety.Options{}, safety.Unsafe).AllGainBeyond
		v := must(curveOf(model, safety.Options{}, must(observable.Parse(c.last))).Over(
			[]float64{0, 0.999 * beyond, 1.001 * beyond}))
		if !(v[1] > v[0] && v[2] < v[0]) {
			t.Errorf("%s has the variances %v at 0 and around %g", c.last, v, beyond)
		}
	}
}

func TestIllConditionedSystems(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 6))
	decades := func(from, to float64) float64 { return math.Pow(10, from+(to-from)*rng.Float64()) }
	for trial := range 30 {
		d, unit := 2+trial%5, decades(-6, 6)
		weakest := unit * decades(-3, 1)
		shape := randomDefinite(rng, d, weakest, weakest*decades(0.3, 4))
		model := gaussian.Model{Precision: randomDefinite(rng, d, unit*unit*decades(-8, 0), unit*unit)}
		for _, options := range allOptions(1.4 * rng.Float64() / unit) {
			model.FrictionMatrix = shape
			least := check(t, model, options).LeastScale
			model.FrictionMatrix = scaled(least, shape)
			expectVerdict(t, model, options, safety.Boundary)
			model.FrictionMatrix = scaled(least/2, shape)
			if w := expectVerdict(t, model, options, safety.Unsafe).Witness; !(w.Rotated > w.Unrotated) {
				t.Errorf("trial %d, %+v: the witness %+v is not harmed", trial, options, w)
			}
		}
	}
}
