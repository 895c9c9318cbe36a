package observable

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/reference"
)

func identity(n int) *mat.Dense { return linalg.Dense(linalg.Scalar(n, 1)) }

func expand(tb testing.TB, text string, position mat.Matrix) *Expansion {
	tb.Helper()
	f, err := Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	e, err := f.Expand(position, nil)
	if err != nil {
		tb.Fatalf("%s: %v", text, err)
	}
	return e
}

// lagged returns R for Cov(x_t, x_0) = c.
func lagged(e *Expansion, c mat.Matrix) *mat.Dense {
	dim, _ := c.Dims()
	l := e.Forms().Slice(0, e.forms.Rows, 0, dim)
	var r mat.Dense
	r.Product(l, c, l.T())
	return &r
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }

var correlations = []float64{-1, -0.999999, -0.95, -0.8, -0.3, 0, 1e-9, 0.5, 0.87, 0.88, 0.99, 0.9999999, 1}

func TestRidgesHaveTheirClosedForms(t *testing.T) {
	step := func(u float64) func(float64) float64 {
		return func(rho float64) float64 { // Plackett's integral, for ρ ≥ −0.95
			return math.Copysign(quad.Fixed(func(a float64) float64 {
				return math.Exp(-u*u/(1+math.Sin(math.Copysign(a, rho)))) / (2 * math.Pi)
			}, 0, math.Abs(math.Asin(rho)), 400, nil, 0), rho)
		}
	}
	abs := func(rho float64) float64 { return 2 / math.Pi * (rho*math.Asin(rho) + math.Sqrt((1-rho)*(1+rho)) - 1) }
	cos := func(s, h float64) func(float64) float64 {
		return func(rho float64) float64 {
			return (math.Exp(s*s*(rho-1)) + math.Cos(2*h)*math.Exp(-s*s*(rho+1)) - math.Exp(-s*s)*(1+math.Cos(2*h))) / 2
		}
	}
	exp := func(rho float64) float64 { return math.Exp(4) * math.Expm1(4*rho) }
	for text, want := range map[string]func(float64) float64{
		"q1 > 0": step(0), "2*q1 < 1": step(0.5), "q1 > 6": step(6), "q1 < 6": step(6),
		"abs(q1)": abs, "max(q1, 0) + max(-q1, 0)": abs, "q1*sign(q1)": abs, "sqrt(q1^2*(q1 > 0) + q1^2*(q1 < 0))": abs,
		"exp(2*q1)": exp, "exp(q1)^2": exp,
		"cos(2*q1 - 0.4)": cos(2, 0.4), "sin(20*q1)": cos(20, math.Pi/2), "2*sin(q1)*cos(q1)": cos(2, math.Pi/2),
		"sin(15*q1)*cos(15*q1)*2": cos(30, math.Pi/2),
		"exp(-q1^2/2)":            func(rho float64) float64 { return 1/math.Sqrt(4-rho*rho) - 0.5 },
	} {
		e := expand(t, text, identity(1))
		for _, rho := range correlations {
			got := e.Covariance(lagged(e, mat.NewDense(1, 1, []float64{rho})))
			if !near(got, want(rho), 3e-13*want(1)) {
				t.Errorf("%s: G(%v) = %v, want %v", text, rho, got, want(rho))
			}
		}
	}
}

// integrate returns E g(X) by a rule that shares nothing with the package's.
func integrate(g func(float64) float64, breaks ...float64) (sum float64) {
	knots := within(-11, 11, breaks)
	for k := 1; k < len(knots); k++ {
		sum += quad.Fixed(func(x float64) float64 { return g(x) * density(x) }, knots[k-1], knots[k], 90, nil, 0)
	}
	return sum
}

func TestCrossTermsAgreeWithDirectIntegration(t *testing.T) {
	breaks := []float64{-1, 0, 0.3, 0.31}
	for _, text := range []string{
		"(q1 > 0.3) - 2*(q1 > 0.31) + abs(q1 + 1)",
		"max(q1 - 0.3, 0) + q1^3 - q1^2 + exp(-q1/2)",
		"cos(2*q1 + 1) + (q1 < -1) + tanh(q1) + sin(q1)",
		"abs(q1)^3 + (q1 > 0.3) + tanh(4*q1)",
	} {
		f, _ := Parse(text)
		e := expand(t, text, identity(1))
		g := func(x float64) float64 { return f.At([]float64{x}, nil) - e.Mean() }
		wide := append([]float64{-4, 1.5, 4}, breaks...)
		if mean := integrate(g, wide...); !near(mean, 0, 1e-13) {
			t.Errorf("%s: the mean is off by %g", text, mean)
		}
		want := integrate(func(x float64) float64 { return g(x) * g(x) }, wide...)
		if !near(e.Variance(), want, 1e-12*want) {
			t.Errorf("%s: variance %v, want %v", text, e.Variance(), want)
		}
		for _, rho := range []float64{-0.97, 0.4, 0.9, 0.995} {
			s := math.Sqrt(1 - rho*rho)
			want := integrate(func(x float64) float64 {
				var inner []float64
				for _, b := range breaks {
					inner = append(inner, (b-rho*x)/s)
				}
				return g(x) * integrate(func(w float64) float64 { return g(rho*x + s*w) }, inner...)
			}, wide...)
			if got := e.Covariance(lagged(e, mat.NewDense(1, 1, []float64{rho}))); !near(got, want, 1e-12*e.Variance()) {
				t.Errorf("%s: covariance %v at %v, want %v", text, got, rho, want)
			}
		}
	}
}

var (
	skewed = mat.NewDense(2, 2, []float64{1.2, 0.4, -0.3, 0.8})
	lag    = mat.NewDense(2, 2, []float64{0.5, -0.6, 0.4, 0.3})
)

func TestCovarianceAgreesWithGaussHermite(t *testing.T) {
	const text = "q1^3*q2 - 2*(q1 - q2 + 1)^3 + q2^2 + 0.5*q1*q2 + exp(0.3*q1 - 0.2*q2) + sin(q2/2)"
	f, _ := Parse(text)
	e := expand(t, text, skewed)
	var noise mat.SymDense // x_t = lag·x_0 + root·w
	noise.SymRankK(mat.NewSymDense(2, []float64{1, 0, 0, 1}), -1, lag)
	var factor mat.Cholesky
	factor.Factorize(&noise)
	root := factor.RawU().T()
	at := func(x, y float64) float64 { return f.At([]float64{1.2*x + 0.4*y, -0.3*x + 0.8*y}, nil) - e.Mean() }
	expect := func(g func(x, y float64) float64) float64 {
		return quad.Fixed(func(x float64) float64 {
			return quad.Fixed(func(y float64) float64 { return g(math.Sqrt2*x, math.Sqrt2*y) },
				math.Inf(-1), math.Inf(1), 16, quad.Hermite{}, 0)
		}, math.Inf(-1), math.Inf(1), 16, quad.Hermite{}, 0) / math.Pi
	}
	want := expect(func(x, y float64) float64 {
		return at(x, y) * expect(func(u, v float64) float64 {
			return at(0.5*x-0.6*y+root.At(0, 0)*u, 0.4*x+0.3*y+root.At(1, 0)*u+root.At(1, 1)*v)
		})
	})
	if got := e.Covariance(lagged(e, lag)); !near(got, want, 1e-12*e.Variance()) {
		t.Errorf("covariance %v, want %v", got, want)
	}
}

func TestDerivativesAgreeWithDifferences(t *testing.T) {
	e := expand(t, "q1^3*q2 + q2^2 + abs(q1 - 1) + 3*(q2 > 0.2) + cos(q1 + q2)", skewed)
	first, second := mat.NewDense(2, 2, []float64{0.1, 0.3, -0.2, 0.05}), lag
	for _, base := range []mat.Matrix{lag, linalg.Dense(linalg.Scalar(2, 0.93)), linalg.Dense(linalg.Scalar(2, -0.93))} {
		at := func(h float64) float64 {
			path := linalg.Combine(h, linalg.From(first), h*h/2, linalg.From(second))
			return e.Covariance(lagged(e, linalg.Dense(linalg.Combine(1, linalg.From(base), 1, path))))
		}
		const h = 1e-3
		wantSlope := (8*(at(h)-at(-h)) - at(2*h) + at(-2*h)) / (12 * h)
		wantCurvature := (16*(at(h)+at(-h)) - at(2*h) - at(-2*h) - 30*at(0)) / (12 * h * h)
		slope, curvature := e.Derivatives(lagged(e, base), lagged(e, first), lagged(e, second))
		if !near(slope, wantSlope, 1e-7) || !near(curvature, wantCurvature, 1e-6) {
			t.Errorf("derivatives %v and %v, want %v and %v", slope, curvature, wantSlope, wantCurvature)
		}
	}
}

func TestWeightsMatchTheReference(t *testing.T) {
	cases, err := reference.Cases("scalar_polynomial")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, c := range cases {
		if c.Quantity != "weights" {
			continue
		}
		var terms []Term
		for _, term := range c.Observable.Terms {
			terms = append(terms, Term(term))
		}
		j, _ := gaussian.NewSkew(c.J.Dense())
		e, err := Polynomial(terms...).Expand(identity(j.Dim()), nil)
		if err != nil {
			t.Fatal(err)
		}
		weights, err := e.Weights(j)
		var got []float64
		for _, w := range weights {
			got = append(got, float64(w.Degree), w.Frequency, w.Value)
		}
		if checked++; err != nil || !c.Matches(got...) {
			t.Errorf("%s: got %v (%v), want %v", c.ID, got, err, c.Value)
		}
	}
	if checked == 0 {
		t.Error("there are no cases")
	}
}

// Equation (4): the weights and Wick's theorem are two routes to the covariance under a rotation.
func TestWeightsGiveTheCovarianceUnderARotation(t *testing.T) {
	const dim = 21
	rng := rand.New(rand.NewPCG(3, 0))
	dense := mat.NewDense(dim, dim, nil)
	dense.Apply(func(int, int, float64) float64 { return rng.NormFloat64() / 4 }, dense)
	var generic mat.Dense
	generic.Sub(dense, dense.T())
	turning, _ := gaussian.NewSkew(&generic)
	repeated, _ := gaussian.Speeds(dim, 1, 1, 1, 1, 1, 1, 1, 1)
	lattice, _ := gaussian.Speeds(dim, 1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8)
	for text, skews := range map[string][]*gaussian.Skew{
		"q1*q2 + ... + q20*q21 + q3^2": {turning, repeated},
		"q1^2*q7 - (q2 + q3)^3 + q5":   {turning, repeated},
		"(q1 + ... + q21)^40":          {repeated, lattice},
	} {
		e := expand(t, text, dense)
		for _, j := range skews {
			weights, err := e.Weights(j)
			if err != nil {
				t.Fatal(err)
			}
			var c mat.Dense
			c.Scale(-0.3, j.Matrix())
			c.Exp(&c)
			c.Scale(0.95, &c)
			want := 0.0
			for _, w := range weights {
				want += w.Value * math.Pow(0.95, float64(w.Degree)) * math.Cos(0.3*w.Frequency)
			}
			if got := e.Covariance(lagged(e, &c)); !near(got, want, 1e-12*weights.Variance()) {
				t.Errorf("%s: covariance %v, but the weights give %v", text, got, want)
			}
		}
	}
	if _, err := expand(t, "(q1 + ... + q21)^40", dense).Weights(turning); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v for the weights of degree 40 in ten planes", err)
	}
}

func TestAPowerOfALongSumHasItsMoments(t *testing.T) {
	moment := func(n int) float64 { return math.Pow(25, float64(n/2)) * factorial(n) / factorial(n/2) }
	e := expand(t, "(q1+...+q50)^40", identity(50))
	want := moment(80) - moment(40)*moment(40)
	if !near(e.Variance()/want, 1, 1e-13) || !near(e.Mean()/moment(40), 1, 1e-13) {
		t.Errorf("mean %v and variance %v, want %v and %v", e.Mean(), e.Variance(), moment(40), want)
	}
}

func TestExpandRefusesWhatItCannotCompute(t *testing.T) {
	for text, want := range map[string]string{
		"q3":                           "has only 2",
		"1/q1":                         "not smooth",
		"sqrt(abs(q1))":                "not smooth",
		"sqrt(q1^2 - 2*q1*0.3 + 0.09)": "not smooth",
		"abs(q1)*cos(40*q1)":           "varies too fast",
		"log(q1)":                      "not defined everywhere",
		"exp(q1^2)":                    "infinite",
		"exp(q1^2/4)":                  "infinite",
		"exp(40*q1)":                   "too large for floating point",
		"(1e9*q1)^30":                  "too large for floating point",
		"cos(1e6*q1)":                  "the limit is 100",
	} {
		f, err := Parse(text)
		if err == nil {
			_, err = f.Expand(identity(2), nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func BenchmarkExpand(b *testing.B) {
	for _, text := range []string{"(q1+...+q50)^40", "q1 > 0.5", "tanh(q1)", "tanh(9*q1)", "abs(q1)^3"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				expand(b, text, identity(50))
			}
		})
	}
}
