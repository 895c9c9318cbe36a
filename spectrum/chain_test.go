package spectrum_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gyre-sampler/gyre/internal/reference"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/spectrum"
)

func chainOf(c reference.Step, gamma float64) spectrum.Chain {
	return must(spectrum.NewChain(must(langevin.ParseScheme(c.Scheme)), gamma, float64(c.H)))
}

func TestChainReference(t *testing.T) {
	file := must(reference.ReadDiscrete())
	for _, c := range file.Spectra.Cases {
		got := must(chainOf(c.Step, float64(c.Gamma)).Density(c.N, float64(c.Theta/c.H)))
		expectClose(t, fmt.Sprint(c), got, float64(c.S), 1e-11)
	}
	for _, c := range file.Thresholds.Cases {
		frictions := map[float64]spectrum.Shape{1: spectrum.Rises, 10: spectrum.Rises}
		if least := float64(c.Least); least > 0 {
			frictions = map[float64]spectrum.Shape{
				least * (1 - 1e-11): spectrum.Rises, least * (1 + 1e-11): spectrum.SinglePeaked,
			}
		}
		for gamma, want := range frictions {
			if got := chainOf(c.Step, gamma).Verdict(); got.Shape != want {
				t.Errorf("%v at friction %.15g is %v, want %v", c.Step, gamma, got, want)
			}
		}
	}
}

// Observing the continuous process at regular times folds its spectrum (section 9.3). The folded sum has only
// positive terms, so it is right far down the tail, at critical damping and for a chain that mixes very slowly.
func TestExactChainIsFoldedKineticSpectrum(t *testing.T) {
	const images = 3000
	for _, gamma := range []float64{1e-3, 1, 2, 50} {
		kinetic := must(spectrum.NewKinetic(gamma))
		for _, h := range []float64{1e-4, 0.05, 1} {
			chain := must(spectrum.NewChain(langevin.Exact, gamma, h))
			for _, n := range []int{1, 2, 9} {
				for _, xi := range []float64{0, 0.7, 3 / h} {
					want := 0.0
					for m := -images; m <= images; m++ {
						want += must(kinetic.Density(n, xi+2*math.Pi*float64(m)/h))
					}
					name := fmt.Sprintf("γ=%g h=%g S%d(%g)", gamma, h, n, xi)
					expectClose(t, name, must(chain.Density(n, xi)), want, 1e-9+1e-14/(gamma*h))
				}
			}
		}
	}
}

func TestChainDropsAndDerivativesAreThoseOfItsDensity(t *testing.T) {
	const xi, delta = 0.8, 1e-4
	for _, scheme := range langevin.Schemes() {
		for _, h := range []float64{1e-3, 0.6} { // the short step is summed by modes, the long one by lags
			s := must(spectrum.NewChain(scheme, 0.9, h))
			for _, n := range []int{1, 2, 5} {
				name := fmt.Sprintf("%v h=%g n=%d", scheme, h, n)
				at := func(x float64) float64 { return must(s.Density(n, x)) }
				got := derivatives(s, n, xi)
				slope := (8*(at(xi+delta)-at(xi-delta)) - (at(xi+2*delta) - at(xi-2*delta))) / (12 * delta)
				expectClose(t, name+" drop", must(s.Drop(n, xi)), at(0)-at(xi), 1e-10)
				expectClose(t, name+" small drop", must(s.Drop(n, 1e-9)), -0.5e-18*derivatives(s, n, 0)[1], 1e-9)
				expectClose(t, name+" slope", got[0], slope, 1e-6)
				bend := (derivatives(s, n, xi+delta)[0] - derivatives(s, n, xi-delta)[0]) / (2 * delta)
				expectClose(t, name+" bend", got[1], bend, 1e-5)
			}
			if v := s.Verdict(); v.Shape != spectrum.Rises || derivatives(s, 1, v.Frequency)[0] <= 0 {
				t.Errorf("%v h=%g: the verdict %q has no witness", scheme, h, v)
			}
		}
	}
}

func TestChainThatForgetsAtOnceIsWhite(t *testing.T) {
	for _, n := range []int{1, 4} {
		expectClose(t, "long exact step", must(must(spectrum.NewChain(langevin.Exact, 2, 1e4)).Density(n, 1)), 1e4, 1e-14)
		quarter := must(spectrum.NewChain(langevin.OHO, 1e6, math.Pi/2))
		expectClose(t, "quarter period", must(quarter.Density(n, 1)), math.Pi/2, 1e-14)
	}
}

func TestUnstableStepsAreRefused(t *testing.T) {
	expectRefusal(t, errorOf(spectrum.NewChain(langevin.BAOAB, 1, 2)), "below 2")
	expectRefusal(t, errorOf(spectrum.NewChain(langevin.OHO, 1, 3.2)), "below 3.14159")
	expectRefusal(t, errorOf(spectrum.NewChain(langevin.Exact, 1, math.NaN())), "the step is NaN")
	expectRefusal(t, errorOf(must(spectrum.NewChain(langevin.Exact, 1, 1)).Density(2, 1e15)), "rounding")
}

func BenchmarkChain(b *testing.B) {
	for b.Loop() {
		must(must(spectrum.NewChain(langevin.OHO, 1.5, 0.5)).Density(2, 1))
	}
}
