package variance_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/variance"
)

func randomMatrix(rng *rand.Rand, n int) linalg.Matrix {
	m := linalg.New(n, n)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64() / math.Sqrt(float64(n))
	}
	return m
}

func randomOrthogonal(rng *rand.Rand, n int) linalg.Matrix {
	a := randomMatrix(rng, n)
	return must(linalg.NewSymmetric(linalg.MulTrans(a, a))).Vectors
}

// randomPositive has eigenvalues from about least to 3 least.
func randomPositive(rng *rand.Rand, n int, least float64) linalg.Matrix {
	a := randomMatrix(rng, n)
	return linalg.Combine(least/2, linalg.MulTrans(a, a), least, linalg.Scalar(n, 1))
}

// commuting returns a positive matrix that commutes with the planes (q₁, q₂), (q₃, q₄), … of the given speeds.
func commuting(rng *rand.Rand, n int, least float64, speeds ...float64) linalg.Matrix {
	a := randomPositive(rng, n, least)
	speeds = append(speeds, make([]float64, n)...)
	m := linalg.New(n, n)
	for i := range n {
		for j := range n {
			switch {
			case speeds[i/2] != speeds[j/2]:
			case speeds[i/2] == 0:
				m.Row(i)[j] = a.Row(i)[j]
			default:
				m.Row(i)[j] = (a.Row(i)[j] + float64(1-(i+j)%2*2)*a.Row(i ^ 1)[j^1]) / 2
			}
		}
	}
	return m
}

// systems returns one system of each kind that takes its own path, all with five coordinates.
func systems() map[string]*gaussian.System {
	const n = 5
	rng := rand.New(rand.NewPCG(3, 4))
	basis := randomOrthogonal(rng, n)
	turned := func(a linalg.Matrix) *mat.Dense { return linalg.Dense(linalg.Congruence(basis, a)) }
	skew := func(speeds ...float64) *gaussian.Skew {
		return must(gaussian.NewSkew(turned(linalg.From(must(gaussian.Speeds(n, speeds...)).Matrix()))))
	}
	positive := func(least float64) *mat.Dense { return linalg.Dense(randomPositive(rng, n, least)) }
	critical := func(k linalg.Matrix) *mat.Dense {
		return turned(must(linalg.NewSymmetric(k)).Map(func(k float64) float64 { return 2 * math.Sqrt(k) }))
	}
	k := commuting(rng, n, 1, 1, 1)
	all := map[string]*gaussian.System{}
	for name, m := range map[string]gaussian.Model{
		"scalar":          {Friction: 1.1, Skew: skew(1, 1.5)},
		"scalar critical": {Friction: 3, Precision: turned(linalg.Scalar(n, 2.25)), Skew: skew(1, 1)},
		"scalar mean":     {Friction: 2, Dim: n, Replicas: gaussian.MeanOfReplicas},
		"matched mass":    {Friction: 1.5, Precision: turned(k), Mass: turned(k), Skew: skew(1, 2)},
		"commuting":       {Friction: 2.5, Precision: turned(k), Skew: skew(1, 1)},
		"critical":        {FrictionMatrix: critical(k), Precision: turned(k), Skew: skew(1, 1)},
		"noncommuting":    {FrictionMatrix: turned(commuting(rng, n, 1.3, 1, 1)), Precision: turned(k), Skew: skew(1, 1)},
		"unit stiffness":  {FrictionMatrix: turned(commuting(rng, n, 1.3, 1, 1)), Skew: skew(1, 1)},
		"one replica":     {FrictionMatrix: positive(1.3), Precision: positive(1), Mass: positive(0.7)},
		"mean":            {FrictionMatrix: positive(1.3), Precision: positive(1), Replicas: gaussian.MeanOfReplicas},
		"loose friction":  {FrictionMatrix: positive(1.3), Skew: skew(1, 0.5)},
		"mismatched":      {FrictionMatrix: critical(k), Precision: turned(k), PositionSkew: skew(0.3, 0.5).Matrix()},
	} {
		all[name] = must(gaussian.New(m))
	}
	return all
}

var observables = []string{
	"q1 - 0.5*q4", "q1*q2 + q3^2 - q5", "q1^2*q2 - q3*q4*q5 + q2^4/4", "q1 + q2 > 0.3", "exp(0.5*q3 - 0.2*q1)",
	"abs(q1) + q2^2 - (q3 > 0)", "p2 + q1", "p1*q2 + p3^2",
}

// A plan is a way to run and observe, in a form that the oracle can read.
type plan struct {
	scheme                  langevin.Scheme
	step, interval, horizon float64
}

var plans = []plan{
	{}, {horizon: 3}, {interval: 0.7}, {langevin.BAOAB, 0.5, 0, 0}, {langevin.ABOBA, 0.5, 0, 4},
	{langevin.OBABO, 0.4, 0.8, 0}, {langevin.OHO, 1.2, 0, 0},
}

func (p plan) options() variance.Options {
	o := variance.Options{Scheme: p.scheme, Step: p.step}
	if p.interval > 0 {
		o.Schedule = variance.Every(p.interval)
	} else if p.horizon > 0 {
		o.Schedule = variance.Horizon(p.horizon)
	}
	return o
}

// oracle follows the whole state, both replicas included, with matrix exponentials. It knows nothing of weights,
// modes or symmetries, and returns a variance per unit of time.
func oracle(system *gaussian.System, f string, p plan, rotation float64) float64 {
	d, exp := system.Dim(), func(a linalg.Matrix, t float64) linalg.Matrix {
		var e mat.Dense
		e.Exp(linalg.Dense(linalg.Scale(-t, a)))
		return linalg.From(&e)
	}
	frequencies, vectors := system.NormalModes()
	spread := func(half int, power float64) linalg.Matrix {
		return linalg.Symmetric{Values: frequencies, Vectors: linalg.From(vectors)}.Map(func(frequency float64) float64 {
			position, momentum := p.scheme.Variances(p.step, frequency)
			return math.Pow([]float64{position, momentum}[half], power/2)
		})
	}
	e := must(must(observable.Parse(f)).Expand(
		linalg.Dense(linalg.Mul(linalg.From(system.Position()), spread(0, 1))),
		linalg.Dense(linalg.Mul(linalg.From(system.Momentum()), spread(1, 1)))))
	forms, still, drift := linalg.From(e.Forms()), linalg.From(system.Drift(0)), linalg.From(system.Drift(rotation))
	diagonal := func(a, b linalg.Matrix) linalg.Matrix {
		return linalg.Join(a, linalg.New(a.Rows, a.Rows), linalg.New(a.Rows, a.Rows), b)
	}
	unturned := linalg.Combine(1, linalg.Scalar(2*d, 1), 1, linalg.From(p.scheme.Increment(linalg.Dense(still), p.step)))
	unturned = linalg.Mul(diagonal(spread(0, -1), spread(1, -1)), unturned)
	unturned = linalg.Mul(unturned, diagonal(spread(0, 1), spread(1, 1)))
	copies := 1
	if system.Replicas() != gaussian.NoReplicas {
		drift = linalg.Join(still, linalg.Scalar(2*d, -rotation), linalg.Scalar(2*d, rotation), still)
		still, unturned = diagonal(still, still), diagonal(unturned, unturned)
	}
	if system.Replicas() == gaussian.MeanOfReplicas {
		copies = 2
	}
	covariance := func(m linalg.Matrix, t float64) (sum float64) {
		for i := range copies * copies {
			sum += e.Covariance(linalg.Dense(linalg.Congruence(forms, linalg.Block(m, i/2*2*d, i%2*2*d, 2*d, 2*d))))
		}
		if p.horizon > 0 {
			sum *= 1 - t/p.horizon
		}
		return 2 * sum / float64(copies*copies)
	}
	end := p.horizon
	if end == 0 {
		end = 128
	}
	if spacing := max(p.step, p.interval); spacing > 0 {
		transition := exp(drift, spacing)
		if p.step > 0 {
			step := linalg.Mul(unturned, exp(linalg.Combine(1, drift, -1, still), p.step))
			if transition = step; spacing > p.step {
				transition = linalg.Mul(step, step)
			}
		}
		sum := e.Variance() / float64(copies)
		for t, m := spacing, transition; t < end; t, m = t+spacing, linalg.Mul(transition, m) {
			sum += covariance(m, t)
		}
		return spacing * sum
	}
	const order = 16
	nodes, weights, sum := make([]float64, order), make([]float64, order), 0.0
	quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
	for i, node := range nodes {
		for _, part := range [][3]float64{{0, 1, 0.25}, {1, end, 1}} {
			from, to, width := part[0], part[1], part[2]
			transition := exp(drift, width)
			for t, m := from+node*width, exp(drift, from+node*width); t < to; t, m = t+width, linalg.Mul(transition, m) {
				sum += width * weights[i] * covariance(m, t)
			}
		}
	}
	return sum
}

// A trialCase is one observable and one plan in one system. Its curve is prepared once, for all tests.
type trialCase struct {
	name, f string
	system  *gaussian.System
	plan    plan
	curve   func() *variance.Curve
}

var trialCases = sync.OnceValue(func() map[string][]trialCase {
	all := map[string][]trialCase{}
	for kind, system := range systems() {
		for _, f := range observables {
			for _, p := range plans {
				if p.step == 0 || system.Matched() {
					curve := sync.OnceValue(func() *variance.Curve { return curveOf(system, f, p.options()) })
					all[kind] = append(all[kind], trialCase{fmt.Sprintf("%s, %v", f, p), f, system, p, curve})
				}
			}
		}
	}
	return all
})

func forEachCase(t *testing.T, check func(*testing.T, trialCase)) {
	t.Parallel()
	for kind, cases := range trialCases() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			for _, c := range cases {
				check(t, c)
			}
		})
	}
}

// expectAll holds each route to the accuracy that it claims, or to that of the truth.
func expectAll(t *testing.T, name string, values, roundings []float64, want, accuracy float64) {
	t.Helper()
	if len(values) == 0 {
		t.Errorf("%s: no route answers", name)
	}
	for i, got := range values {
		if !(math.Abs(got-want) <= accuracy+10*roundings[i]) {
			t.Errorf("%s: route %d of %d gives %.15g ± %.0e, want %.15g", name, i+1, len(values), got, roundings[i], want)
		}
	}
}

func TestEveryRouteAgreesWithMatrixExponentials(t *testing.T) {
	forEachCase(t, func(t *testing.T, c trialCase) {
		const rotation = -0.8
		want := oracle(c.system, c.f, c.plan, rotation)
		values, roundings := c.curve().Routes(rotation)
		expectAll(t, c.name, values, roundings, want, 1e-11*want)
	})
}

func TestSpectralAndLyapunovRoutesAgreeAtAnyScale(t *testing.T) {
	for _, friction := range []float64{1e-3, 0.5, 2, 300} {
		curve := curveOf(scalar(friction, 5, 1, 1.7), "q1*q3 - q2*q5 + q4", variance.Options{})
		for _, rotation := range []float64{0, 1e-3, 1, 40, 1e5} {
			values, roundings := curve.FastRoutes(rotation)
			if len(values) < 3 {
				t.Errorf("γ=%g μ=%g: only %d routes answer", friction, rotation, len(values))
			}
			expectAll(t, fmt.Sprintf("γ=%g μ=%g", friction, rotation), values, roundings, values[0], 1e-11*values[0])
		}
	}
}

func TestHorizonRoutesAgreeAtAnyScale(t *testing.T) {
	for _, friction := range []float64{0.1, 2, 300} {
		for _, horizon := range []float64{1e-4, 2, 1e6} {
			options := variance.Options{Schedule: variance.Horizon(horizon)}
			curve := curveOf(scalar(friction, 5, 1, 1.7), "q1^2*q3 - q2*q5 + q4", options)
			for _, rotation := range []float64{0, 1, 40, 1e4} {
				name := fmt.Sprintf("γ=%g T=%g μ=%g", friction, horizon, rotation)
				values, roundings := curve.FastRoutes(rotation)
				if len(values) < 2 {
					t.Fatalf("%s: only %d routes answer", name, len(values))
				}
				expectAll(t, name, values, roundings, values[0], 1e-11*values[0]+10*roundings[0])
			}
		}
	}
}

// A high power of a weakly damped correlation is a row of narrow peaks, and none may be missed.
func TestHorizonFollowsRevivals(t *testing.T) {
	for _, friction := range []float64{0.01, 0.03} {
		curve := curveOf(scalar(friction, 2, 1), "q1^60", variance.Options{Schedule: variance.Horizon(150)})
		values, roundings := curve.Routes(0.3)
		want := values[len(values)-1] // the sum over the lags
		expectAll(t, fmt.Sprint("γ=", friction), values, roundings, want, 1e-11*want)
	}
}

func TestCurvatureIsTheSecondDifference(t *testing.T) {
	forEachCase(t, func(t *testing.T, c trialCase) {
		if !c.system.Matched() {
			return
		}
		const delta = 1e-3
		name, curve := c.name, c.curve()
		v := must(curve.Over([]float64{0, delta, -delta, 2 * delta, -2 * delta}))
		want := (16*(v[1]+v[2]) - v[3] - v[4] - 30*v[0]) / (12 * delta * delta)
		got, scale := must(curve.Curvature()), max(v[0], math.Abs(want))
		if !(math.Abs(got-want) < 1e-6*scale) {
			t.Errorf("%s: the curvature is %.12g, and the second difference %.12g", name, got, want)
		}
		values, roundings := curve.Curvatures()
		expectAll(t, name, values, roundings, values[0], 1e-10*scale)
	})
}

func TestLimitAndRegularityAgreeAcrossRoutes(t *testing.T) {
	forEachCase(t, func(t *testing.T, c trialCase) {
		if !c.system.Matched() || c.plan != (plan{}) {
			return
		}
		name, curve := c.name, c.curve()
		limit, scale := must(curve.Limit()), curve.Stationary()
		if far := must(curve.At(200)); !(far >= limit && far-limit < 1e-3*scale) {
			t.Errorf("%s: the limit is %g, but V(200) = %g", name, limit, far)
		}
		values, roundings := curve.Limits()
		expectAll(t, name+", limit", values, roundings, limit, 1e-11*scale)
		values, roundings = curve.Regularities()
		expectAll(t, name+", Q", values, roundings, must(curve.Regularity()), 1e-11*scale)
	})
}
