package glm_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/gyre-sampler/gyre"
	"github.com/gyre-sampler/gyre/model/glm"
)

type moments struct{ mean, sd float64 }

// checkPosterior runs the sampler, and compares the first variables with their exact moments.
func checkPosterior(t *testing.T, m *glm.Model, want ...moments) {
	t.Helper()
	checkVariables(t, m, 0, want...)
}

func checkVariables(t *testing.T, m *glm.Model, first int, want ...moments) {
	t.Helper()
	result, err := gyre.Sample(context.Background(), m, gyre.Options{Seed: new(uint64(1)), ESS: 10_000})
	if err != nil || len(result.Warnings) > 0 {
		t.Fatal(err, result)
	}
	for i, w := range want {
		got := result.Summary.Columns[first+i]
		if z := (got.Mean - w.mean) / got.MeanSE; !(math.Abs(z) < 4) {
			t.Errorf("%s has mean %v, want %v (off by %.1f standard errors)", got.Variable, got.Mean, w.mean, z)
		}
		if z := (got.SD*got.SD - w.sd*w.sd) / got.VarianceSE; !(math.Abs(z) < 4) {
			t.Errorf("%s has sd %v, want %v (off by %.1f standard errors)", got.Variable, got.SD, w.sd, z)
		}
	}
}

func trigamma(x float64) float64 { return mathext.Zeta(2, x) }

// With flat priors and one of nearly 1/σ, σ² is inverse gamma, and the coefficients are Student's t.
func TestGaussianPosterior(t *testing.T) {
	const n = 16
	data := simulate(n)
	x, y := data["x"], data["real"]
	a, b := stat.LinearRegression(x, y, nil, false)
	rss := 0.0
	for i := range x {
		residual := y[i] - a - b*x[i]
		rss += residual * residual
	}
	meanX, varianceX := stat.PopMeanVariance(x, nil)
	variance, shape := rss/(n-4), (n-2)/2.0
	sigma := math.Sqrt(rss/2) * math.Exp(lgamma(shape-0.5)-lgamma(shape))
	checkPosterior(t, data.model(t, "real ~ x", "", "Intercept=flat", "x=flat", "sigma=lognormal(0, 1000)"),
		moments{a, math.Sqrt(variance / n * (1 + meanX*meanX/varianceX))},
		moments{b, math.Sqrt(variance / n / varianceX)},
		moments{sigma, math.Sqrt(variance - sigma*sigma)})
}

// Under flat priors, a group's rate is gamma and its probability is beta.
func TestPosteriorsOfGroups(t *testing.T) {
	data := simulate(60)
	var rates, odds, binomialOdds []moments
	for g := range 3 {
		sum := func(value func(row int) float64) (total float64) {
			for row := g; row < 60; row += 3 {
				total += value(row)
			}
			return total
		}
		of := func(name string) float64 { return sum(func(row int) float64 { return data[name][row] }) }
		logitBeta := func(a, b float64) moments {
			return moments{mathext.Digamma(a) - mathext.Digamma(b), math.Sqrt(trigamma(a) + trigamma(b))}
		}
		exposure := sum(func(row int) float64 { return math.Exp(data["o"][row]) })
		rates = append(rates, moments{mathext.Digamma(of("count")) - math.Log(exposure), math.Sqrt(trigamma(of("count")))})
		odds = append(odds, logitBeta(of("binary"), 20-of("binary")))
		binomialOdds = append(binomialOdds, logitBeta(of("s"), of("f")))
	}
	checkPosterior(t, data.model(t, "count ~ 0 + factor(g) + offset(o)", "poisson", "slopes=flat"), rates...)
	checkPosterior(t, data.model(t, "binary ~ 0 + factor(g)", "bernoulli", "slopes=flat"), odds...)
	checkPosterior(t, data.model(t, "cbind(s, f) ~ 0 + factor(g)", "binomial", "slopes=flat"), binomialOdds...)
}

// integrate returns the moments of two variables on a grid.
func integrate(lower, upper [2]float64, logDensity func(a, b float64) float64) []moments {
	const points = 150
	var as, bs, weights []float64
	peak := math.Inf(-1)
	for i := range points * points {
		a := lower[0] + (upper[0]-lower[0])*(float64(i/points)+0.5)/points
		b := lower[1] + (upper[1]-lower[1])*(float64(i%points)+0.5)/points
		as, bs, weights = append(as, a), append(bs, b), append(weights, logDensity(a, b))
		peak = max(peak, weights[i])
	}
	for i, w := range weights {
		weights[i] = math.Exp(w - peak)
	}
	var result [2]moments
	result[0].mean, result[0].sd = stat.PopMeanStdDev(as, weights)
	result[1].mean, result[1].sd = stat.PopMeanStdDev(bs, weights)
	return result[:]
}

func TestNegativeBinomialPosterior(t *testing.T) {
	data := simulate(40)
	m := data.model(t, "clumped ~ 1", "negbinomial")
	checkPosterior(t, m, integrate([2]float64{1, 0}, [2]float64{5, 4}, func(intercept, shape float64) float64 {
		total := logPrior(t, m.Priors()[0].Distribution, intercept) + logPrior(t, m.Priors()[1].Distribution, shape)
		for _, y := range data["clumped"] {
			total += negativeBinomial(y, math.Exp(intercept), shape)
		}
		return total
	})...)
}

func TestSeparatedPosterior(t *testing.T) {
	data := columns{"x": {-3, -2, -1, 1, 2, 3}, "y": {0, 0, 0, 1, 1, 1}}
	m := data.model(t, "y ~ x", "bernoulli")
	checkPosterior(t, m, integrate([2]float64{-24, -3}, [2]float64{24, 15}, func(a, b float64) float64 {
		total := logPrior(t, m.Priors()[0].Distribution, a) + logPrior(t, m.Priors()[1].Distribution, b)
		for _, x := range data["x"] {
			total -= math.Log1p(math.Exp(-math.Copysign(1, x) * (a + b*x)))
		}
		return total
	})...)
}

// With more coefficients than rows, sigma has much mass near zero. Its exact posterior follows from y being normal
// with covariance σ² I + X Xᵀ.
func TestWidePosterior(t *testing.T) {
	const rows, predictors = 8, 20
	rng := rand.New(rand.NewPCG(8, 9))
	data, x := columns{"y": randomPoint(rng, rows)}, mat.NewDense(rows, predictors, nil)
	for j := range predictors {
		data[fmt.Sprint("x", j)] = randomPoint(rng, rows)
		x.SetCol(j, data[fmt.Sprint("x", j)])
	}
	var sigmas, weights []float64
	for sigma := 0.005; sigma < 12; sigma += 0.01 {
		var covariance mat.SymDense
		covariance.SymOuterK(1, x)
		for i := range rows {
			covariance.SetSym(i, i, covariance.At(i, i)+sigma*sigma)
		}
		marginal, _ := distmv.NewNormal(make([]float64, rows), &covariance, nil)
		sigmas, weights = append(sigmas, sigma), append(weights, marginal.Prob(data["y"])*math.Exp(-sigma*sigma/8))
	}
	m := data.model(t, "y ~ 0 + .", "", "slopes=normal(0, 1)", "sigma=normal(0, 2)")
	var want moments
	want.mean, want.sd = stat.PopMeanStdDev(sigmas, weights)
	checkVariables(t, m, predictors, want)
}
