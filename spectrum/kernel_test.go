package spectrum_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gyre-sampler/gyre/spectrum"
)

func TestNamedKernelsHaveTheirKnownSpectra(t *testing.T) {
	const xi = 1.3
	for name, want := range map[string]float64{
		"cauchy:1":   math.Pi * math.Exp(-xi),
		"cauchy:2":   math.Pi / 2 * (1 + xi) * math.Exp(-xi),
		"sech":       math.Pi / math.Cosh(math.Pi*xi/2),
		"stable:2":   math.SqrtPi * math.Exp(-xi*xi/4),
		"askey:2":    4 * (xi - math.Sin(xi)) / (xi * xi * xi),
		"Matern:0.3": 2 * math.SqrtPi * math.Gamma(0.8) / math.Gamma(0.3) * math.Pow(1+xi*xi, -0.8),
		"matern:20":  2 * math.SqrtPi * math.Gamma(20.5) / math.Gamma(20) * math.Pow(1+xi*xi, -20.5),
	} {
		if got := must(must(spectrum.NamedKernel(name)).Density(1, xi)); !(math.Abs(got-want) < 1e-13) {
			t.Errorf("%s: S₁ = %.17g, want %.17g", name, got, want)
		}
	}
	for name, want := range map[string]float64{
		"stable:0.1": 2 * math.Gamma(11), "cauchy:0.6": math.SqrtPi * math.Gamma(0.1) / math.Gamma(0.6),
	} {
		expectClose(t, name, must(must(spectrum.NamedKernel(name)).Density(1, 0)), want, 1e-12)
	}
}

// The search knows nothing of the theorems that give named kernels their verdicts.
func TestSearchAgreesWithTheoremsOnNamedKernels(t *testing.T) {
	names := []string{"askey:1.8", "damped-cosine:0.57", "damped-cosine:0.58", "damped-cosine:100",
		"gaussian-cosine:1", "gaussian-cosine:1.01", "gaussian-cosine:100", "matern:100", "cauchy:1000", "askey:1000"}
	for _, kernel := range spectrum.KernelNames() {
		names = append(names, strings.Replace(kernel.Name, ":A", ":2", 1))
	}
	for _, name := range names {
		named := must(spectrum.NamedKernel(name))
		found := must(spectrum.NewKernel(named.Correlation, 1)).Verdict()
		if (found.Shape == spectrum.Rises) != (named.Verdict().Shape == spectrum.Rises) {
			t.Errorf("%s is %v, but the search says %v", name, named.Verdict(), found)
		}
		if found.Shape == spectrum.SinglePeaked {
			t.Errorf("%s: a search cannot prove a single peak", name)
		}
		if found.Shape == spectrum.Rises && derivatives(named, 1, found.Frequency)[0] <= 0 {
			t.Errorf("%s does not rise at %g", name, found.Frequency)
		}
	}
}

func tabulate(spacing float64, rows int, f func(float64) float64) (x, y []float64) {
	for i := range rows {
		x, y = append(x, spacing*float64(i)), append(y, f(spacing*float64(i)))
	}
	return x, y
}

func TestTablesRecoverTheKineticSpectrum(t *testing.T) {
	for _, gamma := range []float64{1, 1.5} {
		exact := must(spectrum.NewKinetic(gamma))
		want, rises := must(exact.Density(3, 1.5)), exact.Verdict().Shape == spectrum.Rises
		sampled := must(spectrum.NewSampled(tabulate(0.05, 40_001, func(xi float64) float64 {
			return 7 * must(exact.Density(1, xi))
		})))
		expectClose(t, "sampled", must(sampled.Density(3, -1.5)), want, 1e-9)
		kernel := must(spectrum.NewTabulatedKernel(tabulate(0.01, 3000, func(t float64) float64 {
			return math.Round(7e6*exact.Correlation(t)) / 1e6
		})))
		expectClose(t, "tabulated", must(kernel.Density(3, 1.5)), want, 1e-4)
		for _, s := range []spectrum.Spectrum{sampled, kernel} {
			if (s.Verdict().Shape == spectrum.Rises) != rises {
				t.Errorf("γ=%g: %T is %v", gamma, s, s.Verdict())
			}
		}
	}
}

func TestBadKernelsAreRefused(t *testing.T) {
	box := func(t float64) float64 { return max(0, math.Copysign(1, 1-t)) }
	for words, err := range map[string]error{
		"negative":       errorOf(spectrum.NewKernel(box)),
		"too quickly":    errorOf(spectrum.NewKernel(math.Cos)),
		"decay":          errorOf(spectrum.NewKernel(func(t float64) float64 { return 1 / (1 + t) })),
		"not finite":     errorOf(spectrum.NewKernel(func(t float64) float64 { return math.Sqrt(1 - t) })),
		"larger than":    errorOf(spectrum.NewKernel(func(t float64) float64 { return (1 + 3*t) * math.Exp(-t) })),
		"choose from":    errorOf(spectrum.NamedKernel("bessel")),
		"as matern:A":    errorOf(spectrum.NamedKernel("matern")),
		"no parameter":   errorOf(spectrum.NamedKernel("sech:2")),
		"extend it":      errorOf(spectrum.NewTabulatedKernel([]float64{0, 1}, []float64{1, 0.5})),
		"start at 0":     errorOf(spectrum.NewTabulatedKernel([]float64{1, 2}, []float64{1, 0})),
		"evenly":         errorOf(spectrum.NewSampled([]float64{0, 1, 3}, []float64{2, 1, 0})),
		"never negative": errorOf(spectrum.NewSampled([]float64{0, 1}, []float64{2, -1})),
		"finite numbers": errorOf(spectrum.NewSampled([]float64{0, 1}, []float64{2, math.NaN()})),
	} {
		expectRefusal(t, err, words)
	}
	_, _, err := must(spectrum.NamedKernel("cauchy:1")).Derivatives(1, 0)
	expectRefusal(t, err, "integrable")
}
