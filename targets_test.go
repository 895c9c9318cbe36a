package gyre_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyre-sampler/gyre"
	"github.com/gyre-sampler/gyre/estimate"
)

// maxErrors is the tolerance of every comparison with the truth, in standard errors.
const maxErrors = 5

// A marginal is the exact law of one coordinate.
type marginal interface {
	Mean() float64
	Variance() float64
	CDF(x float64) float64
}

// A known is a target with the marginals of its first coordinates.
type known struct {
	gyre.Target
	marginals []marginal
}

// independent has the same law in each coordinate.
func independent(dim int, law marginal, f func(x float64) (logDensity, slope float64)) known {
	return known{gyre.Func(dim, func(grad, x []float64) (sum float64) {
		for i, v := range x {
			var term float64
			term, grad[i] = f(v)
			sum += term
		}
		return sum
	}), slices.Repeat([]marginal{law}, dim)}
}

func unitGaussian(dim int) known {
	return independent(dim, distuv.UnitNormal, func(x float64) (float64, float64) { return -x * x / 2, -x })
}

// scaledGaussian has correlation rho^|i−j|, and scales that run evenly from 10^−decades to 10^decades.
func scaledGaussian(dim int, rho, decades float64) known {
	laws, marginals := make([]distuv.Normal, dim), make([]marginal, dim)
	for i := range laws {
		sd := math.Pow(10, decades*(2*float64(i)/float64(max(1, dim-1))-1))
		laws[i] = distuv.Normal{Mu: sd * float64(i%7-3), Sigma: sd}
		marginals[i] = laws[i]
	}
	return known{gyre.Func(dim, func(grad, x []float64) (logDensity float64) {
		previous, precision := 0.0, 1.0
		for i, law := range laws {
			u := (x[i] - law.Mu) / law.Sigma
			innovation := u - rho*previous
			logDensity -= precision * innovation * innovation / 2
			grad[i] = -precision * innovation / law.Sigma
			if i > 0 {
				grad[i-1] += rho * precision * innovation / laws[i-1].Sigma
			}
			previous, precision = u, 1/(1-rho*rho)
		}
		return logDensity
	}), marginals}
}

func gumbel(dim int) known {
	return independent(dim, distuv.GumbelRight{Beta: 1}, func(x float64) (float64, float64) {
		return -x - math.Exp(-x), math.Exp(-x) - 1
	})
}

func exponential(dim int) known {
	return independent(dim, distuv.Exponential{Rate: 1}, func(x float64) (float64, float64) {
		if x < 0 {
			return math.Inf(-1), 0
		}
		return -x, -1
	})
}

func uniform(dim int) known {
	return independent(dim, distuv.Uniform{Min: -1, Max: 3}, func(x float64) (float64, float64) {
		if x < -1 || x > 3 {
			return math.Inf(-1), 0
		}
		return 0, 0
	})
}

func student(dim int, nu float64) known {
	return independent(dim, distuv.StudentsT{Sigma: 1, Nu: nu}, func(x float64) (float64, float64) {
		return -(nu + 1) / 2 * math.Log1p(x*x/nu), -(nu + 1) * x / (nu + x*x)
	})
}

// funnel is Neal's: the first coordinate is N(0, 3²), and is the log variance of the rest.
func funnel(dim int) known {
	return known{gyre.Func(dim, func(grad, x []float64) float64 {
		v, precision, sum := x[0], math.Exp(-x[0]), 0.0
		for i := 1; i < dim; i++ {
			grad[i] = -x[i] * precision
			sum += x[i] * x[i] * precision
		}
		grad[0] = -v/9 + (sum-float64(dim-1))/2
		return -v*v/18 - (sum+float64(dim-1)*v)/2
	}), []marginal{distuv.Normal{Sigma: 3}}}
}

// banana has x₁ ~ N(0, 1) and x₂ ~ N(x₁², 1/4).
func banana() known {
	return known{gyre.Func(2, func(grad, x []float64) float64 {
		bend := 2 * (x[1] - x[0]*x[0])
		grad[0], grad[1] = -x[0]+4*x[0]*bend, -2*bend
		return -(x[0]*x[0] + bend*bend) / 2
	}), []marginal{distuv.UnitNormal, bananaHeight{}}}
}

type bananaHeight struct{}

func (bananaHeight) Mean() float64       { return 1 }
func (bananaHeight) Variance() float64   { return 2.25 }
func (bananaHeight) ExKurtosis() float64 { return 48 / (2.25 * 2.25) }

// CDF integrates over x₁.
func (bananaHeight) CDF(x float64) (below float64) {
	const width = 0.02
	for u := -8.0; u < 8; u += width {
		below += width * distuv.UnitNormal.Prob(u) * distuv.UnitNormal.CDF(2*(x-u*u))
	}
	return below
}

// twoModes has unit Gaussians at ±10 on the first axis, the left one exp(−deficit) times as heavy as the right.
func twoModes(deficit float64) gyre.Target {
	return gyre.Func(2, func(grad, x []float64) float64 {
		left, right := -(x[0]+10)*(x[0]+10)/2-deficit, -(x[0]-10)*(x[0]-10)/2
		sum := max(left, right) + math.Log1p(math.Exp(-math.Abs(left-right)))
		grad[0], grad[1] = -(x[0]+10)*math.Exp(left-sum)-(x[0]-10)*math.Exp(right-sum), -x[1]
		return sum - x[1]*x[1]/2
	})
}

// run samples, with seed 1 unless the options have one.
func run(tb testing.TB, target gyre.Target, options gyre.Options) *gyre.Result {
	tb.Helper()
	if options.Seed == nil {
		options.Seed = new(uint64(1))
	}
	result, err := gyre.Sample(tb.Context(), target, options)
	if err != nil {
		tb.Fatalf("seed %d: %v", *options.Seed, err)
	}
	return result
}

func gradients(r *gyre.Result) int64 { return r.Warmup.Gradients + r.Sampling.Gradients }

func warned(r *gyre.Result, checks ...estimate.Check) bool {
	return slices.ContainsFunc(r.Warnings, func(w estimate.Warning) bool { return slices.Contains(checks, w.Check) })
}

// checkEstimates compares the quantiles and the mean with the truth, and the variance too if its error is finite.
func (k known) checkEstimates(t *testing.T, r *gyre.Result) {
	t.Helper()
	for i, law := range k.marginals {
		c := r.Summary.Columns[i]
		compare := func(what string, got, se, want float64) {
			t.Helper()
			if z := (got - want) / se; !(math.Abs(z) < maxErrors) {
				t.Errorf("seed %d: the %s of %s is %.4g, want %.4g (off by %.1f standard errors)",
					r.Seed, what, c.Name, got, want, z)
			}
		}
		// A quantile's own standard error rests on a few draws, so it is the mass below it that is compared.
		for p, q := range map[float64]estimate.Quantile{0.05: c.Q05, 0.5: c.Q50, 0.95: c.Q95} {
			compare(fmt.Sprintf("mass below the %g quantile", p), law.CDF(q.Value), math.Sqrt(p*(1-p)/q.ESS), p)
		}
		compare("mean", c.Mean, c.MeanSE, law.Mean())
		// Likewise the true spread of the squares stands in for the estimated one, which is low when the variance is.
		if light, ok := law.(interface{ ExKurtosis() float64 }); ok {
			compare("variance", c.SD*c.SD, law.Variance()*math.Sqrt((light.ExKurtosis()+2)/c.ESSVar), law.Variance())
		}
	}
}

// checkGood requires a run that passes its checks and is right.
func (k known) checkGood(t *testing.T, r *gyre.Result) {
	t.Helper()
	if len(r.Warnings) > 0 {
		t.Errorf("seed %d: warnings after %d gradients: %v", r.Seed, gradients(r), r.Warnings)
	}
	k.checkEstimates(t, r)
}
