package variance_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/spectrum"
	"github.com/gyre-sampler/gyre/variance"
)

// randomObservable returns a function of basis·q: a polynomial, with a ridge in every other trial.
func randomObservable(trial int, basis linalg.Matrix) observable.Observable {
	rng := rand.New(rand.NewPCG(uint64(trial), 9))
	coordinate := func() observable.Observable { return observable.Linear(basis.Row(rng.IntN(4))...) }
	f := coordinate()
	for range 3 {
		term := observable.Constant(rng.NormFloat64())
		for range 1 + rng.IntN(4) {
			term = term.Times(coordinate())
		}
		f = observable.Sum(f, term)
	}
	if trial%2 == 1 {
		profile := []observable.Profile{observable.Step(), observable.Abs(), observable.Cos()}[rng.IntN(3)]
		f = observable.Sum(f, observable.Ridge(profile, observable.Sum(coordinate(), observable.Constant(rng.Float64()))))
	}
	return f
}

// randomSystem returns a system of size 4 in the coordinates basisᵀq. It passes the criterion of Theorem 1 or 10.
func randomSystem(trial int, basis linalg.Matrix) *gaussian.System {
	rng := rand.New(rand.NewPCG(uint64(trial), 7))
	turned := func(a linalg.Matrix) *mat.Dense { return linalg.Dense(linalg.Congruence(linalg.Transpose(basis), a)) }
	skew := func(speeds ...float64) *gaussian.Skew {
		return must(gaussian.NewSkew(turned(linalg.From(must(gaussian.Speeds(4, speeds...)).Matrix()))))
	}
	if trial%3 == 0 {
		return must(gaussian.New(gaussian.Model{Friction: math.Sqrt2 + rng.Float64()/10, Skew: skew(1, 3*rng.Float64())}))
	}
	k, gamma := commuting(rng, 4, 1, 1, 1), commuting(rng, 4, 1, 1, 1)
	// Γ³ ≥ ΓK + KΓ surely holds once Γ's least eigenvalue, cubed, passes 2|Γ||K|.
	gamma = linalg.Scale(math.Sqrt(2*linalg.Norm(gamma)*linalg.Norm(k)), gamma)
	m := gaussian.Model{Precision: turned(k), FrictionMatrix: turned(gamma), Replicas: gaussian.Replicas(1 + trial%4/2)}
	if trial%3 == 1 {
		m.Replicas, m.Skew = gaussian.NoReplicas, skew(1, 1)
	}
	return must(gaussian.New(m))
}

const trials = 24

func randomCurve(trial int, basis linalg.Matrix, options variance.Options) *variance.Curve {
	return must(variance.New(randomSystem(trial, basis), randomObservable(trial, basis), options))
}

func TestVarianceIsEvenAndIgnoresTheBasis(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(5, 6))
	for trial := range trials {
		options := plans[trial%(len(plans)-1)].options()
		plain := randomCurve(trial, linalg.Scalar(4, 1), options)
		turned := randomCurve(trial, randomOrthogonal(rng, 4), options)
		rotation := 3 * rng.Float64()
		want := must(plain.At(rotation))
		expectClose(t, fmt.Sprint("the mirror image of trial ", trial), must(plain.At(-rotation)), want, 1e-11)
		expectClose(t, fmt.Sprint("the turned trial ", trial), must(turned.At(rotation)), want, 1e-11)
	}
}

func TestVarianceFallsAboveTheThreshold(t *testing.T) {
	t.Parallel()
	rotations := floats.Span(make([]float64, 15), 0, 3.5)
	for trial := range trials {
		values := must(randomCurve(trial, linalg.Scalar(4, 1), variance.Options{}).Over(rotations))
		for i, v := range values[1:] {
			if !(v < values[i]) {
				t.Errorf("trial %d: V rises from %g to %g at μ = %g", trial, values[i], v, rotations[i+1])
			}
		}
	}
}

func TestLargeRotationsFollowProposition7AndCorollary8A(t *testing.T) {
	for trial := 0; trial < trials; trial += 6 { // polynomials in the scalar model
		curve := randomCurve(trial, linalg.Scalar(4, 1), variance.Options{})
		for _, rotation := range []float64{0.3, 3} {
			if excess := must(curve.At(rotation)) - must(curve.Limit()); excess > must(curve.ExcessBound(rotation)) {
				t.Errorf("trial %d: the excess %g at μ = %g is over its bound", trial, excess, rotation)
			}
		}
	}
	const far = 1e7 // an odd f has the limit 0 in planes of one speed, so nothing is subtracted
	for name, system := range systems() {
		if system.Matched() && system.Skew() == nil {
			curve := curveOf(system, "q1*q2*q3 - q4", variance.Options{})
			expectClose(t, name, must(curve.At(far))*far*far*far*far, must(curve.TailCoefficient()), 1e-9)
		}
	}
	bound := must(curveOf(scalar(2, 2, 3), "q1^2", variance.Options{}).ExcessBound(-5))
	expectClose(t, "the bound for q₁², which has the weight 1 at frequency 6", bound, math.Pi/30, 1e-14)
}

func TestCuspOfProposition6(t *testing.T) {
	t.Parallel()
	const p, terms, rotation = 4.0 / 3, 3000, 0.05
	var weights observable.Weights
	want := 0.0 // as degrees grow, Sₙ(ξ) tends to √(2π/n) exp(−ξ²/2n)
	for m := 1001.0; m <= terms; m++ {
		weights = append(weights, observable.Weight{Degree: 2 * int(m), Frequency: 2 * m, Value: math.Pow(m, -p)})
		want -= math.Pow(m, -p) * math.Sqrt(math.Pi/m) * math.Expm1(-m*rotation*rotation)
	}
	curve := must(variance.FromWeights(scalar(1, 2, 1), weights, variance.Options{}))
	expectClose(t, "the drop", must(curve.Drop(rotation)), want, 0.02)
	expectClose(t, "a tiny drop", must(curve.Drop(1e-12)), -0.5e-24*must(curve.Curvature()), 1e-10)
	expectClose(t, "the curvature", must(curve.Curvature()), -math.Sqrt(2*math.Pi)*must(curve.Regularity()), 0.02)
}

func TestClosedForms(t *testing.T) {
	t.Parallel()
	const gamma, mu = 1.2, 0.9
	s1 := 2 * gamma / ((1-mu*mu)*(1-mu*mu) + gamma*gamma*mu*mu)
	replicas := must(gaussian.New(gaussian.Model{Dim: 1, Friction: gamma}))
	for _, system := range []*gaussian.System{scalar(gamma, 2, 1), replicas} {
		expectClose(t, "momentum", must(curveOf(system, "p1", variance.Options{}).At(mu)), mu*mu*s1, 1e-13)
	}
	for name, system := range systems() {
		if v, err := curveOf(system, "p1", variance.Options{}).At(0); v != 0 || err != nil {
			t.Errorf("%s: unrotated momentum has the variance %g (%v)", name, v, err)
		}
		if v, err := curveOf(system, "3", variance.Options{}).At(1); v != 0 || err != nil {
			t.Errorf("%s: a constant has the variance %g (%v)", name, v, err)
		}
		rare := variance.Options{Schedule: variance.Every(1e3)}
		for _, f := range []string{"q1 + 3*q2 > 0", "q2 - 0.7*q3 + q5 > 0"} {
			if system.Replicas() != gaussian.MeanOfReplicas {
				expectClose(t, name+": independent signs", must(curveOf(system, f, rare).At(1)), 0.25, 1e-14)
			}
		}
	}
	weights := observable.Weights{{Degree: 2, Frequency: 3, Value: 5}}
	overdamped := must(variance.Spectral(spectrum.Overdamped{}, weights, 1))
	expectClose(t, "overdamped", overdamped, 20.0/13, 1e-15)
}

func TestPowerOfALongSumIsARidge(t *testing.T) {
	ones := make([]float64, 50)
	floats.AddConst(1, ones)
	precision := linalg.Dense(linalg.Scalar(50, 50))
	for _, k := range []float64{50, 50 * (1 + 1e-11)} { // the scalar model, and a matrix model beside it
		precision.Set(0, 0, k)
		system := must(gaussian.New(gaussian.Model{Precision: precision, Friction: 9}))
		got := must(must(variance.New(system, observable.Linear(ones...).Power(40), variance.Options{})).At(2))
		want := must(curveOf(scalar(9/math.Sqrt(50), 2, 1), "q1^40", variance.Options{}).At(2/math.Sqrt(50))) / math.Sqrt(50)
		expectClose(t, "the 40th power", got, want, 1e-9)
	}
}

func TestWorstCaseRates(t *testing.T) {
	t.Parallel()
	worst := func(rotation float64, speeds ...float64) variance.Worst {
		return must(variance.WorstCase(scalar(2, 2*len(speeds), speeds...), rotation))
	}
	expectClose(t, "Theorem 8", 100*worst(200, 1, 1.5).Excess, math.Sqrt(2*math.Pi/math.E), 0.01)
	for _, rotation := range []float64{1e3, 1e5, 1e7} {
		w := worst(rotation, 1, math.Sqrt2)
		if scaled := math.Cbrt(rotation) * w.Excess; scaled < 1.3 || scaled > 2.2 || w.AtMost != w.Excess {
			t.Errorf("Proposition 9 at μ = %g: %+v, or %g times μ^(−1/3)", rotation, w, scaled)
		}
	}
}

// The search prunes by bounds. Trying every degree and frequency does not.
func TestWorstCaseAgreesWithExhaustion(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	for range 40 {
		gamma, speed, rotation := math.Exp(3*rng.Float64()-2.5), 1+rng.Float64(), 5*rng.Float64()
		s, want := must(spectrum.NewKinetic(gamma)), 0.0
		for n := 1; n%2 == 1 || must(s.Density(n, 0)) > want; n++ {
			for a := 0; a <= n; a++ {
				for b := a - n; b <= n-a; b += 2 {
					if a != 0 || b != 0 {
						want = max(want, must(s.Density(n, rotation*(float64(a)+speed*float64(b)))))
					}
				}
			}
		}
		expectClose(t, "D", must(variance.WorstCase(scalar(gamma, 4, 1, speed), rotation)).Excess, want, 1e-12)
	}
}

func TestACurveCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	// This rotation would be refused if it were tried.
	_, err := curveOf(scalar(1, 2, 1), "q1 > 0", variance.Options{}).OverContext(ctx, []float64{1, 1e9})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want the cancellation", err)
	}
}

func TestRefusals(t *testing.T) {
	plane, all := scalar(1, 2, 1), systems()
	prepare := func(system *gaussian.System, f string, options variance.Options) error {
		return errorOf(variance.New(system, must(observable.Parse(f)), options))
	}
	stepped := func(schedule variance.Schedule) variance.Options {
		return variance.Options{Scheme: langevin.BAOAB, Step: 0.3, Schedule: schedule}
	}
	var plain variance.Options
	for words, err := range map[string]error{
		"only 2":                prepare(plane, "q3", plain),
		"below 2":               prepare(plane, "q1", variance.Options{Scheme: langevin.OBABO, Step: 2}),
		"the step is 0":         prepare(plane, "q1", variance.Options{Scheme: langevin.OHO}),
		"the horizon is NaN":    prepare(plane, "q1", variance.Options{Schedule: variance.Horizon(math.NaN())}),
		"whole number of steps": prepare(plane, "q1", stepped(variance.Every(1))),
		"Poisson times":         prepare(plane, "q1", stepped(variance.Poisson(1))),
		"use the exact scheme":  prepare(all["mismatched"], "q1", stepped(variance.Schedule{})),
		"only in the scalar":    errorOf(variance.FromWeights(all["commuting"], nil, plain)),
		"the rotation is NaN":   errorOf(curveOf(plane, "q1", plain).Over([]float64{1, math.NaN()})),
		"turns too often":       errorOf(curveOf(plane, "q1 > 0", plain).At(1e9)),
		"rounding hides":        errorOf(curveOf(scalar(1e-12, 2, 1), "q1 > 0", plain).At(1)),
		"terms far larger":      errorOf(curveOf(plane, "p1", stepped(variance.Schedule{})).At(1e-6)),
	} {
		expectRefusal(t, err, words)
	}
	for i, err := range []error{
		errorOf(curveOf(plane, "q1", stepped(variance.Schedule{})).Limit()),
		errorOf(curveOf(scalar(1, 4, 1, math.Sqrt2), "abs(q1 + q3)", plain).Limit()),
		errorOf(curveOf(all["mismatched"], "q1", plain).Curvature()),
		errorOf(curveOf(plane, "q1 > 0", plain).TailCoefficient()),
		errorOf(curveOf(plane, "q1", plain).ExcessBound(1)),
		errorOf(variance.WorstCase(all["commuting"], 1)),
		errorOf(variance.WorstCase(scalar(1, 2), 1)),
	} {
		if !errors.Is(err, variance.ErrUndefined) {
			t.Errorf("quantity %d gave the error %v, want ErrUndefined", i, err)
		}
	}
}
