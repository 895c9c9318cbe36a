package variance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/testenv"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/variance"
)

var thousandRotations = floats.Span(make([]float64, 1000), 0, 10)

// BenchmarkCurve times 1000 points, from the text of the observable on.
func BenchmarkCurve(b *testing.B) {
	const sextic = "q1^6 - 2*q1^2*q2*q3^3 + q2^3*q4^2 + q1*q2*q3*q4 - q3^3 + q1*q4 + q2"
	rng := rand.New(rand.NewPCG(1, 2))
	dense := func(d int) gaussian.Model {
		return gaussian.Model{Friction: 2, Precision: linalg.Dense(randomPositive(rng, d, 1))}
	}
	k := randomPositive(rng, 200, 1)
	root := must(linalg.NewSymmetric(k)).Map(math.Sqrt)
	critical := gaussian.Model{Precision: linalg.Dense(k), FrictionMatrix: linalg.Dense(linalg.Scale(2, root))}
	plane := gaussian.Model{Friction: 2, Skew: must(gaussian.Speeds(2, 1))}
	planes := gaussian.Model{Friction: 2, Skew: must(gaussian.Speeds(4, 1, math.Sqrt2))}
	for _, c := range []struct {
		name, f string
		model   gaussian.Model
		options variance.Options
	}{
		{"sextic/plane", "q1^6 + q1^2*q2^3", plane, variance.Options{}},
		{"sextic/planes", sextic, planes, variance.Options{}},
		{"sextic/baoab", sextic, planes, variance.Options{Scheme: langevin.BAOAB, Step: 0.2}},
		{"sextic/horizon", sextic, planes, variance.Options{Schedule: variance.Horizon(5)}},
		{"sextic/dense4", sextic, dense(4), variance.Options{}},
		{"sextic/dense4horizon", sextic, dense(4), variance.Options{Schedule: variance.Horizon(5)}},
		{"indicator/planes", "q1 + q3 > 0.5", planes, variance.Options{}},
		{"indicator/dense200", "q1 + q3 > 0.5", dense(200), variance.Options{}},
		{"quadratic/critical200", "q1*q2", critical, variance.Options{}},
		{"cubic/dense200", "q1*q2*q3", dense(200), variance.Options{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(curveOf(must(gaussian.New(c.model)), c.f, c.options).Over(thousandRotations))
			}
		})
	}
}

// BenchmarkDenseQuadratic times 1000 points with all set-up, for dense K, Γ, J and H of size 200 where K and Γ do not
// commute. SciPy solves a few of the points, which must agree.
func BenchmarkDenseQuadratic(b *testing.B) {
	const d, stride = 200, 199
	python := testenv.Python(b)
	rng := rand.New(rand.NewPCG(1, 2))
	speeds, basis := slices.Repeat([]float64{1}, d/2), randomOrthogonal(rng, d)
	k := linalg.Congruence(basis, commuting(rng, d, 1, speeds...))
	gamma := linalg.Congruence(basis, commuting(rng, d, 1.5, speeds...))
	j, h := linalg.Congruence(basis, linalg.From(must(gaussian.Speeds(d, speeds...)).Matrix())), randomMatrix(rng, d)
	h = linalg.Combine(1, h, 1, linalg.Transpose(h))

	var values []float64
	for b.Loop() {
		system := must(gaussian.New(gaussian.Model{
			Precision: linalg.Dense(k), FrictionMatrix: linalg.Dense(gamma), Skew: must(gaussian.NewSkew(linalg.Dense(j))),
		}))
		curve := must(variance.New(system, observable.Quadratic(linalg.Dense(h)), variance.Options{}))
		values = must(curve.Over(thousandRotations))
	}

	problem := struct {
		Dim                       int
		K, Gamma, J, H, Rotations []float64
	}{d, k.Data, gamma.Data, j.Data, h.Data, nil}
	for i := 0; i < len(values); i += stride {
		problem.Rotations = append(problem.Rotations, thousandRotations[i])
	}
	command := exec.CommandContext(b.Context(), python, "testdata/lyapunov.py")
	command.Stdin = bytes.NewReader(must(json.Marshal(problem)))
	var peer struct {
		Seconds float64
		Values  []float64
	}
	if err := json.Unmarshal(must(command.Output()), &peer); err != nil || len(peer.Values) != len(problem.Rotations) {
		b.Fatal("SciPy gave no answer: ", err)
	}
	for i, want := range peer.Values {
		expectClose(b, fmt.Sprint("V at ", problem.Rotations[i]), values[i*stride], want, 1e-10)
	}
	b.ReportMetric(1e3*peer.Seconds, "scipy-ms/point")
	b.ReportMetric(peer.Seconds*float64(len(values)*b.N)/b.Elapsed().Seconds(), "times-scipy")
}
