package simulate_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/simulate"
)

// maxErrors is the tolerance of every comparison, in standard errors.
const maxErrors = 4.5

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func plane(friction float64) *gaussian.System {
	return must(gaussian.New(gaussian.Model{Dim: 2, Friction: friction, Skew: must(gaussian.Speeds(2, 1))}))
}

func parse(text string) observable.Observable { return must(observable.Parse(text)) }

// firstSpectrum is the paper's (8).
func firstSpectrum(gamma, xi float64) float64 {
	return 2 * gamma / ((1-xi*xi)*(1-xi*xi) + gamma*gamma*xi*xi)
}

// agrees also asks for an error small enough that agreement means something.
func agrees(t *testing.T, name string, r simulate.Result, want float64) {
	t.Helper()
	if z := (r.Variance - want) / r.VarianceSE; !(math.Abs(z) < maxErrors && r.VarianceSE < 0.12*want) {
		t.Errorf("%s: measured %.5g ± %.2g, want %.5g (%v)", name, r.Variance, r.VarianceSE, want, r.Unpredicted)
	}
}

func systems() map[string]*gaussian.System {
	stiffness, friction := mat.NewDense(2, 2, []float64{2, 1, 1, 3}), mat.NewDense(2, 2, []float64{2, 0, 0, 3})
	twice := func(m *mat.Dense) *mat.Dense {
		var both mat.Dense
		both.Kronecker(m, mat.NewDiagDense(2, []float64{1, 1}))
		return &both
	}
	return map[string]*gaussian.System{
		"scalar": must(gaussian.New(gaussian.Model{Dim: 5, Friction: 0.9, Skew: must(gaussian.Speeds(5, 1, 1.7))})),
		"matrix": must(gaussian.New(gaussian.Model{
			Precision: twice(stiffness), FrictionMatrix: twice(friction), Skew: must(gaussian.Speeds(4, 1, 1)),
		})),
		"one replica": must(gaussian.New(gaussian.Model{Precision: stiffness, FrictionMatrix: friction})),
		"mean of replicas": must(gaussian.New(gaussian.Model{
			Precision: stiffness, Mass: mat.NewDiagDense(2, []float64{1, 4}), Friction: 1.2, Replicas: gaussian.MeanOfReplicas,
		})),
	}
}

func TestEveryModelAndSchemeAgreesWithTheory(t *testing.T) {
	seed := uint64(0)
	for _, name := range []string{"scalar", "matrix", "one replica", "mean of replicas"} {
		timings := []simulate.Options{{}, {Every: 0.7}, {Poisson: 0.8}, {Scheme: langevin.OBABO, Step: 0.4, Every: 1.2}}
		for _, scheme := range langevin.Schemes() {
			timings = append(timings, simulate.Options{Scheme: scheme, Step: 0.8})
		}
		for _, o := range timings {
			for _, text := range []string{"q1 + 0.5*q1*q2", "(q2 > 0.3) + 0.2*p1"} {
				seed++
				o.Rotation, o.Time, o.Seed = 0.8, 6e4, seed
				r := must(simulate.Gaussian(t.Context(), systems()[name], parse(text), o))
				agrees(t, fmt.Sprintf("%s, %s, %+v", name, text, o), r, r.Predicted)
			}
		}
	}
}

func TestALargeCoupledSystemAgreesWithTheory(t *testing.T) {
	const dim = 6
	stiffness := mat.NewDense(dim, dim, nil)
	stiffness.Apply(func(i, j int, _ float64) float64 { return math.Pow(0.4, math.Abs(float64(i-j))) }, stiffness)
	system := must(gaussian.New(gaussian.Model{Precision: stiffness, Friction: 1}))
	r := must(simulate.Gaussian(t.Context(), system, parse("q1*q6 + q3"), simulate.Options{Rotation: 0.6, Time: 2e5}))
	agrees(t, "24 numbers in one block", r, r.Predicted)
}

func TestMismatchedDynamicsAgreeWithTheClosedForm(t *testing.T) {
	const k, gamma, mu = 2.0, 1.5, 1.2
	j := mat.NewDense(2, 2, []float64{0, -1, 1, 0})
	system := must(gaussian.New(gaussian.Model{
		Precision: mat.NewDiagDense(2, []float64{k, k}), Friction: gamma, PositionSkew: j, MomentumSkew: j,
	}))
	r := must(simulate.Gaussian(t.Context(), system, parse("2*q1^2 + 2*q2^2"), simulate.Options{Rotation: mu}))
	agrees(t, "k|q|²", r, 4/gamma+4*gamma/k+4*mu*mu*(1-k)*(1-k)/(k*gamma))
}

func TestRotationHarmsBelowTheThreshold(t *testing.T) {
	still := must(simulate.Gaussian(t.Context(), plane(1), parse("q1"), simulate.Options{Seed: 1}))
	turned := must(simulate.Gaussian(t.Context(), plane(1), parse("q1"), simulate.Options{Rotation: math.Sqrt(0.5)}))
	agrees(t, "without rotation", still, 2)
	agrees(t, "at the peak", turned, 8.0/3)
	if gap := (turned.Variance - still.Variance) / math.Hypot(turned.VarianceSE, still.VarianceSE); gap < 2*maxErrors {
		t.Errorf("the rise is only %.1f standard errors", gap)
	}
}

// A whole turn between observations looks like none, though it all but removes the variance of the time average.
func TestAliasingLosesTheGain(t *testing.T) {
	const every = 0.5
	z := math.Exp(-every)
	unrotated := 1 + 2*(z/(1-z)+every*z/((1-z)*(1-z))) // the paper's (31)
	o := simulate.Options{Rotation: 2 * math.Pi / every, Time: 2e5}
	continuous := must(simulate.Gaussian(t.Context(), plane(2), parse("q1"), o))
	o.Every = every
	agrees(t, "regular", must(simulate.Gaussian(t.Context(), plane(2), parse("q1"), o)), unrotated)
	agrees(t, "continuous", continuous, firstSpectrum(2, o.Rotation))
}

// The average of the momentum is a difference of positions, so its long-run variance is 0.
func TestAVarianceOfNothing(t *testing.T) {
	for _, text := range []string{"p1", "3"} {
		r := must(simulate.Gaussian(t.Context(), plane(1), parse(text), simulate.Options{Time: 1e5, Step: 0.05}))
		if !(math.Abs(r.Variance-r.Predicted) <= maxErrors*r.VarianceSE && r.VarianceSE < 1e-3) {
			t.Errorf("%s: measured %g ± %g, and predicted %g", text, r.Variance, r.VarianceSE, r.Predicted)
		}
	}
}

func TestAStrongFrictionTakesLongSteps(t *testing.T) {
	r := must(simulate.Gaussian(t.Context(), plane(1000), parse("q1"), simulate.Options{Time: 1e8}))
	agrees(t, "friction 1000", r, 2000)
	if r.Interval < 10 {
		t.Errorf("the step is %g", r.Interval)
	}
}

func TestOverdamped(t *testing.T) {
	const mu = 1.5
	s := func(n, xi float64) float64 { return 2 * n / (n*n + xi*xi) }
	for text, want := range map[string]float64{"q1": s(1, mu), "q1^2": s(2, 0) + s(2, 2*mu)} {
		r := must(simulate.Overdamped(t.Context(), plane(1), parse(text), simulate.Options{Rotation: mu, Time: 1e5}))
		agrees(t, text, r, want)
		if math.Abs(r.Predicted/want-1) > 1e-9 {
			t.Errorf("%s: predicted %g, want %g", text, r.Predicted, want)
		}
	}
	for name, system := range systems() {
		for _, o := range []simulate.Options{{}, {Every: 0.4}, {Poisson: 1}} {
			o.Rotation, o.Time = mu, 3e4
			r := must(simulate.Overdamped(t.Context(), system, parse("abs(q1) + q2"), o))
			agrees(t, fmt.Sprintf("%s, %+v", name, o), r, r.Predicted)
		}
	}
}

func TestErrorsAreHonest(t *testing.T) {
	const runs = 300
	var variances, means []float64
	for seed := range uint64(runs) {
		o := simulate.Options{Rotation: 1, Step: 0.5, Time: 3e4, Seed: seed}
		r := must(simulate.Gaussian(t.Context(), plane(0.8), parse("q1 + q1^2"), o))
		variances, means = append(variances, (r.Variance-r.Predicted)/r.VarianceSE), append(means, (r.Mean-1)/r.MeanSE)
	}
	for name, scores := range map[string][]float64{"variance": variances, "mean": means} {
		mean, sd := stat.MeanStdDev(scores, nil)
		if math.Abs(mean) > maxErrors/math.Sqrt(runs) || math.Abs(sd-1) > maxErrors/math.Sqrt(2*runs) {
			t.Errorf("the standard scores of the %s have mean %.2f and spread %.2f", name, mean, sd)
		}
	}
}

func TestRecordGetsOneTrajectory(t *testing.T) {
	var count int
	var last, squares float64
	o := simulate.Options{Rotation: 1, Time: 5000, Step: 0.25, Record: func(seen simulate.Observation) error {
		onTime := count == 0 || seen.Time == last+0.25
		if len(seen.Q) != 4 || len(seen.P) != 4 || seen.Value != (seen.Q[0]+seen.Q[2])/2 || !onTime {
			return fmt.Errorf("observation %d is %+v", count, seen)
		}
		count, last, squares = count+1, seen.Time, squares+seen.P[3]*seen.P[3]
		return nil
	}}
	if _, err := simulate.Gaussian(t.Context(), systems()["mean of replicas"], parse("q1"), o); err != nil {
		t.Fatal(err)
	}
	const mass, independent = 4, 2500 // the momentum's square forgets within two units of time
	if got := squares / float64(count); count != 20000 || math.Abs(got/mass-1) > maxErrors*math.Sqrt(2.0/independent) {
		t.Errorf("got %d observations, with a mean squared momentum of %g", count, got)
	}
}

func TestProcessorsDoNotMatter(t *testing.T) {
	o := simulate.Options{Rotation: 1, Step: 1, Seed: 5}
	want := must(simulate.Gaussian(t.Context(), plane(2), parse("q1"), o))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if got := must(simulate.Gaussian(t.Context(), plane(2), parse("q1"), o)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRefusals(t *testing.T) {
	failure := errors.New("disk full")
	for want, o := range map[string]simulate.Options{
		"give at least":   {Time: 10},
		"shorter time":    {Time: 1e300},
		"time is -1":      {Time: -1},
		"rotation is NaN": {Rotation: math.NaN()},
		"needs a step":    {Scheme: langevin.BAOAB},
		"2.5":             {Scheme: langevin.BAOAB, Step: 2.5},
		"whole number":    {Step: 0.3, Every: 1},
		"continuous time": {Step: 0.3, Poisson: 1},
		"disk full":       {Record: func(simulate.Observation) error { return failure }},
	} {
		_, err := simulate.Gaussian(t.Context(), plane(1), parse("q1"), o)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
	for text, want := range map[string]string{"q3": "coordinate 3", "p1": "have none"} {
		_, err := simulate.Overdamped(t.Context(), plane(1), parse(text), simulate.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := simulate.Gaussian(ctx, plane(1), parse("q1"), simulate.Options{Time: 1e10}); !errors.Is(err, ctx.Err()) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestAConstantAddsNoVariance(t *testing.T) {
	r := must(simulate.Gaussian(t.Context(), plane(1), parse("q1 + 1e12"), simulate.Options{Time: 1e5}))
	agrees(t, "far from 0", r, 2)
	r = must(simulate.Gaussian(t.Context(), plane(1), parse("0.3"), simulate.Options{Time: 1e4}))
	if r.Variance != 0 || r.VarianceSE != 0 || math.Abs(r.Mean-0.3) > 1e-12 {
		t.Errorf("a constant of 0.3 gave %+v", r)
	}
}

func TestProgressRisesToOne(t *testing.T) {
	last := 0.0
	must(simulate.Gaussian(t.Context(), plane(1), parse("q1"), simulate.Options{Progress: func(share float64) {
		if share <= last {
			t.Errorf("progress went from %g to %g", last, share)
		}
		last = share
	}}))
	if last != 1 {
		t.Errorf("progress ended at %g", last)
	}
}

// With few windows the estimate is skewed, and a low one must not come with a small error.
func TestErrorsOfShortRunsCoverTheTruth(t *testing.T) {
	const runs, allowed = 1000, 0.06 // beyond two errors, where a normal law has 0.046
	system, f, missed := plane(1), parse("q1"), 0
	for seed := range uint64(runs) {
		r := must(simulate.Gaussian(t.Context(), system, f, simulate.Options{Time: 250, Step: 0.5, Seed: seed}))
		if math.Abs(r.Variance-r.Predicted) > 2*r.VarianceSE {
			missed++
		}
	}
	if share := float64(missed) / runs; share > allowed+3*math.Sqrt(allowed/runs) {
		t.Errorf("%.3f of the runs were over two errors off", share)
	}
}
