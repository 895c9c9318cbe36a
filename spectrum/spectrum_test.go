package spectrum_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/reference"
	"github.com/gyre-sampler/gyre/spectrum"
)

// must returns a value that a test cannot go on without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectClose(t *testing.T, name string, got, want, rtol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= rtol*math.Abs(want)) {
		t.Errorf("%s = %.17g, want %.17g (off by %.1e)", name, got, want, got/want-1)
	}
}

func expectRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one that says %q", err, words)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func derivatives(s spectrum.Spectrum, n int, xi float64) [2]float64 {
	first, second, err := s.Derivatives(n, xi)
	return must([2]float64{first, second}, err)
}

var kernelNames = map[string]string{
	"exp(-|t|)":                           "exponential",
	"exp(-t^2/2)":                         "gaussian",
	"(1+|t|+t^2/3)exp(-|t|)":              "matern:2.5",
	"max(0,1-|t|)":                        "triangle",
	"exp(-|t|)cos(t)":                     "damped-cosine:1",
	"exp(-t^2/2)cos(1.25 t)":              "gaussian-cosine:1.25",
	"1-1.5|t|+0.5|t|^3 for |t|<1, else 0": "spherical",
}

func TestReference(t *testing.T) {
	checked := 0
	for _, c := range append(must(reference.Cases("spectra")), must(reference.Cases("paper"))...) {
		kinetic, _ := spectrum.NewKinetic(c.Friction) // cases without a friction do not use it
		got := []float64{0}
		switch c.Quantity {
		case "spectrum":
			got[0] = must(kinetic.Density(c.N, c.Xi))
		case "scaled_spectrum":
			root := math.Sqrt(float64(c.N))
			got[0] = root * must(kinetic.Density(c.N, root*c.X))
		case "spectrum_drop":
			got[0] = must(kinetic.Drop(c.N, c.Xi))
		case "spectrum_derivative":
			got[0] = derivatives(kinetic, c.N, c.Xi)[c.Order-1]
		case "kernel_spectrum":
			var formula string
			if err := json.Unmarshal(c.Kernel, &formula); err != nil {
				t.Fatal(err)
			}
			got[0] = must(must(spectrum.NamedKernel(kernelNames[formula])).Density(c.N, c.Xi))
		case "position_spectrum":
			system := must(gaussian.New(gaussian.Model{Precision: c.K.Dense(), FrictionMatrix: c.FrictionRows.Dense()}))
			got = must(spectrum.Position(system, c.Xi)).RawMatrix().Data
		default:
			continue
		}
		if checked++; !c.Matches(got...) {
			t.Errorf("%s: %s = %v, want %v", c.ID, c.Quantity, got, c.Value)
		}
	}
	if checked != 151 {
		t.Errorf("checked %d cases, want 151", checked)
	}
}

// Quadrature of a correlation shares no step with its closed form.
func TestQuadratureAgreesWithClosedForms(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pairs := map[spectrum.Spectrum]*spectrum.Kernel{spectrum.Overdamped{}: must(spectrum.NamedKernel("exponential"))}
	for _, gamma := range []float64{0.05, 1, 1.4, 1.42, 2, 2 + 1e-12, 30} {
		kinetic := must(spectrum.NewKinetic(gamma))
		pairs[kinetic] = must(spectrum.NewKernel(kinetic.Correlation))
	}
	points := make([]float64, 12)
	for i := range points {
		points[i] = 3 * rng.NormFloat64()
	}
	for exact, kernel := range pairs {
		if rises := exact.Verdict().Shape == spectrum.Rises; rises != (kernel.Verdict().Shape == spectrum.Rises) {
			t.Errorf("%v: the search says %v, the theorem %v", exact, kernel.Verdict(), exact.Verdict())
		}
		for _, n := range []int{1, 2, 7, 300} {
			name := fmt.Sprintf("%v, degree %d", exact, n)
			expectClose(t, name+": small drop", must(kernel.Drop(n, 1e-7)), must(exact.Drop(n, 1e-7)), 1e-8)
			for _, xi := range points {
				expectClose(t, name+": density", must(kernel.Density(n, xi)), must(exact.Density(n, xi)), 1e-9)
				for order, want := range derivatives(exact, n, xi) {
					expectClose(t, name+": derivative", derivatives(kernel, n, xi)[order], want, 1e-5)
				}
			}
		}
	}
}

func TestKineticLimits(t *testing.T) {
	for _, gamma := range []float64{1e-3, 1, 2, 1e3} {
		s := must(spectrum.NewKinetic(gamma))
		expectClose(t, "ξ⁴S₅", 1e48*must(s.Density(5, 1e12)), 10*gamma, 1e-12)
	}
	const n = 1 << 30
	root := math.Sqrt(n)
	got := root * must(must(spectrum.NewKinetic(1)).Density(n, root))
	expectClose(t, "the local limit", got, math.Sqrt(2*math.Pi/math.E), 1/root)
}

// Away from its resonances, S₃ is proportional to a weak friction.
func TestWeakFrictionKeepsTheDigitsOfDrops(t *testing.T) {
	moderate := must(spectrum.NewKinetic(1e-3 * 1.001)) // just within the reach of plain floats
	for _, gamma := range []float64{1e-3, 1e-7, 1e-25} {
		s := must(spectrum.NewKinetic(gamma * 0.999))
		ratio := gamma * 0.999 / (1e-3 * 1.001)
		for _, xi := range []float64{0, 1e-30, 0.3} {
			expectClose(t, "drop", must(s.ScaledDrop(3, xi)), ratio*must(moderate.ScaledDrop(3, xi)), 1e-4)
			expectClose(t, "bend", derivatives(s, 3, xi)[1], ratio*derivatives(moderate, 3, xi)[1], 1e-4)
		}
		expectClose(t, "slope", derivatives(s, 3, 0.3)[0], ratio*derivatives(moderate, 3, 0.3)[0], 1e-4)
	}
}

func TestThresholdIsExact(t *testing.T) {
	for gamma, want := range map[float64]spectrum.Shape{
		math.Sqrt2: spectrum.SinglePeaked, math.Nextafter(math.Sqrt2, 0): spectrum.Rises,
	} {
		if got := must(spectrum.NewKinetic(gamma)).Verdict(); got.Shape != want {
			t.Errorf("γ = %.17g is %v, want %v", gamma, got, want)
		}
	}
}

func TestBadPointsAreRefused(t *testing.T) {
	for _, gamma := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		expectRefusal(t, errorOf(spectrum.NewKinetic(gamma)), "the friction is")
	}
	for _, s := range []spectrum.Spectrum{
		must(spectrum.NewKinetic(1)), spectrum.Overdamped{}, must(spectrum.NamedKernel("sech")),
		must(spectrum.NewChain(0, 1, 1)), must(spectrum.NewSampled([]float64{0, 1}, []float64{1, 0})),
	} {
		expectRefusal(t, errorOf(s.Density(0, 1)), "the degree is 0")
		expectRefusal(t, errorOf(s.Drop(1, math.NaN())), "the frequency is NaN")
	}
	expectRefusal(t, errorOf(must(spectrum.NewKinetic(1e-20)).Density(1<<30, 1)), "too high")
}

func BenchmarkKinetic(b *testing.B) {
	for _, gamma := range []float64{0.1, 2} {
		for _, n := range []int{1, 10, 100, 1_000_000} {
			b.Run(fmt.Sprintf("friction=%g/degree=%d", gamma, n), func(b *testing.B) {
				s := must(spectrum.NewKinetic(gamma))
				for b.Loop() {
					must(s.Density(n, 1.5))
				}
			})
		}
	}
}
