package gyre_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-sampler/gyre"
)

func ExampleCheckGradient() {
	banana := gyre.Func(2, func(grad, x []float64) float64 {
		bend := x[1] - x[0]*x[0]
		grad[0] = -x[0] + x[0]*bend // a factor of 2 is missing
		grad[1] = -bend
		return -(x[0]*x[0] + bend*bend) / 2
	})
	fmt.Println(gyre.CheckGradient(banana, []float64{0, 3}))
	fmt.Println(gyre.CheckGradient(banana, []float64{1, 3}))
	// Output:
	// <nil>
	// gyre: at x = [1 3], grad[0] is 1, but finite differences give 3 (wrong in 1 of 2 coordinates)
}

// A curve is a log density on the line, with its derivative.
type curve func(x float64) (value, slope float64)

func (f curve) check(x float64) error {
	return gyre.CheckGradient(gyre.Func(1, func(grad, x []float64) (value float64) {
		value, grad[0] = f(x[0])
		return value
	}), []float64{x})
}

func (f curve) placed(centre, scale, offset float64) curve {
	return func(x float64) (float64, float64) {
		value, slope := f((x - centre) / scale)
		return offset + value, slope / scale
	}
}

func (f curve) slopeTimes(factor float64) curve {
	return func(x float64) (float64, float64) {
		value, slope := f(x)
		return value, factor * slope
	}
}

func (f curve) within(low, high float64) curve {
	return func(x float64) (float64, float64) {
		if x < low || x > high {
			return math.Inf(-1), 0
		}
		return f(x)
	}
}

var (
	gaussianCurve curve = func(x float64) (float64, float64) { return -x * x / 2, -x }
	cauchyCurve   curve = func(x float64) (float64, float64) { return -math.Log1p(x * x), -2 * x / (1 + x*x) }
	gumbelCurve   curve = func(x float64) (float64, float64) { return x - math.Exp(x), 1 - math.Exp(x) }
	laplaceCurve  curve = func(x float64) (float64, float64) { return -math.Abs(x), -math.Copysign(1, x) }
	betaCurve     curve = func(x float64) (float64, float64) { return 2*math.Log(x) - math.Log(1-x)/2, 2/x + 0.5/(1-x) }
)

func TestCheckGradientNeedsNoScale(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, shape := range map[string]curve{
		"gaussian": gaussianCurve, "cauchy": cauchyCurve, "gumbel": gumbelCurve, "laplace": laplaceCurve,
	} {
		for range 2000 {
			scale := math.Pow(10, 24*rng.Float64()-12)
			centre := scale * math.Pow(10, 12*rng.Float64()-4)
			offset := math.Pow(10, 9*rng.Float64())
			x := centre + scale*math.Copysign(0.1+4*rng.Float64(), rng.NormFloat64())
			f := shape.placed(centre, scale, offset)
			if err := f.check(x); err != nil {
				t.Fatalf("%s at %g, scale %g, offset %g: %v", name, centre, scale, offset, err)
			}
			for _, factor := range []float64{1.01, 2, -1, 0} {
				if f.slopeTimes(factor).check(x) == nil {
					t.Fatalf("%s at %g, scale %g, offset %g: passed %g times the slope at %g",
						name, centre, scale, offset, factor, x)
				}
			}
		}
	}
}

func TestCheckGradientAtAwkwardPoints(t *testing.T) {
	for name, c := range map[string]struct {
		f         curve
		x, factor float64
	}{
		"a small error":         {gumbelCurve, 1, 1.0001},
		"a huge offset":         {gaussianCurve.placed(0, 1, -1e12), 1, 1.1},
		"far in a tail":         {gaussianCurve, 1e7, 1.01},
		"far in a heavy tail":   {cauchyCurve, 1e9, 1.001},
		"at zero, tiny scale":   {gaussianCurve.placed(1e-30, 1e-30, 0), 0, 1.001},
		"at zero, huge scale":   {gaussianCurve.placed(1e15, 1e15, 0), 0, 1.001},
		"near a vanishing edge": {betaCurve, 1e-100, 1.001},
		"near a pole":           {betaCurve, 1 - 1e-10, 1.01},
		"on a lower edge":       {gumbelCurve.within(1, 5), 1, 1.001},
		"near an upper edge":    {gumbelCurve.within(-5, 1), 1 - 1e-15, 1.001},
		"in a narrow support":   {gumbelCurve.within(1, 1+1e-6), 1 + 3e-7, 1.001},
		"near a kink":           {laplaceCurve, 1e-3, 1.001},
	} {
		if err := c.f.check(c.x); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		err := c.f.slopeTimes(c.factor).check(c.x)
		var claimed, measured float64
		_, values, _ := strings.Cut(fmt.Sprint(err), "grad[0] is ")
		if _, scanErr := fmt.Sscanf(values, "%g, but finite differences give %g", &claimed, &measured); scanErr != nil {
			t.Errorf("%s: %g times the slope gave %v", name, c.factor, err)
		} else if _, want := c.f(c.x); !(math.Abs(measured-want) < 0.1*math.Abs(claimed-want)) {
			t.Errorf("%s: %v, want %g", name, err, want)
		}
	}
}

func TestCheckGradientDoesNotCryWolf(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	cancelled := func(large float64) curve {
		return func(x float64) (float64, float64) {
			value, slope := gumbelCurve(x)
			return float64(large+value) - large - x*x/2, slope - x
		}
	}
	for name, f := range map[string]curve{
		"mode and kink":       laplaceCurve,
		"flat":                func(float64) (float64, float64) { return 3, 0 },
		"hopeless offset":     gumbelCurve.placed(0, 1, 1e18),
		"cancellation":        cancelled(1e9),
		"severe cancellation": cancelled(1e12),
		"jumps":               func(x float64) (float64, float64) { return math.Floor(3*x) - x*x/2, -x },
		"ripples": func(x float64) (float64, float64) {
			return 1e9 - x*x/2 + math.Sin(1e4*x)/1e4, -x + math.Cos(1e4*x)
		},
		"noise": func(x float64) (float64, float64) { return -x*x/2 + 1e-4*rng.NormFloat64(), -x },
		"single precision": func(x float64) (float64, float64) {
			value, slope := cauchyCurve(float64(float32(x)))
			return float64(float32(value - 1e4)), float64(float32(slope))
		},
	} {
		t.Run(name, func(t *testing.T) {
			for i := range 3000 {
				if err := f.check(min(1, float64(i)) * 2 * rng.NormFloat64()); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// A describedTarget has named coordinates, and a density that may fail.
type describedTarget func(grad, x []float64) (float64, error)

func (describedTarget) Dim() int                                        { return 3 }
func (d describedTarget) NewDensity() gyre.Density                      { return d }
func (d describedTarget) LogDensity(grad, x []float64) (float64, error) { return d(grad, x) }
func (describedTarget) Variables() []gyre.Variable {
	return []gyre.Variable{{Name: "a"}, {Name: "b"}, {Name: "c"}}
}

func TestCheckGradientSaysWhatIsWrong(t *testing.T) {
	// The first coordinate has the larger error, and the second the larger for its scale.
	twoWrong := describedTarget(func(grad, x []float64) (float64, error) {
		grad[0], grad[1], grad[2] = -1.01e6*x[0], -2*x[1], -x[2]
		return -(1e6*x[0]*x[0] + x[1]*x[1] + x[2]*x[2]) / 2, nil
	})
	accumulating := gyre.Func(1, func(grad, x []float64) float64 { grad[0] -= x[0]; return -x[0] * x[0] / 2 })
	failing := func(err error) gyre.Target {
		return describedTarget(func(grad, x []float64) (float64, error) {
			if clear(grad); x[2] != 7 {
				return 0, err
			}
			return 0, nil
		})
	}
	broken, outside := failing(errors.New("disk on fire")), failing(gyre.ErrOutOfSupport)
	for _, c := range []struct {
		target gyre.Target
		points [][]float64
		want   string
	}{
		{twoWrong, [][]float64{{1, 1, 1}}, "grad[1] (b) is -2, but finite differences give -1 (wrong in 2 of 3"},
		{twoWrong, [][]float64{{0, 0, 1}, {0, 3, 1}}, "at x = [0 3 1], grad[1]"},
		{twoWrong, nil, "wrong in 2 of 3"},
		{twoWrong, [][]float64{make([]float64, 20)}, "and 12 more, there are 20 coordinates, but the target has 3"},
		{twoWrong, [][]float64{{1, math.NaN(), 1}}, "not finite"},
		{accumulating, nil, "grad[0] is NaN: the density must overwrite it"},
		{broken, nil, "disk on fire"},
		{broken, [][]float64{{0, 0, 7}}, "grad[2] (c) cannot be checked: disk on fire"},
		{outside, nil, "give CheckGradient one"},
		{outside, [][]float64{{0, 0, 0}}, "outside the support"},
		{outside, [][]float64{{0, 0, 7}}, "grad[2] (c) cannot be checked"},
		{nil, nil, "nil"},
	} {
		if err := gyre.CheckGradient(c.target, c.points...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCheckGradientFindsForgottenPriorCheaply(t *testing.T) {
	const dim = 50
	calls, x := 0, make([]float64, dim)
	for i := range x {
		x[i] = math.Sin(float64(i + 1))
	}
	posterior := func(priorWeight float64) gyre.Target {
		return gyre.Func(dim, func(grad, x []float64) (sum float64) {
			calls++
			for i, v := range x {
				likelihood, slope := gumbelCurve(v)
				prior, priorSlope := cauchyCurve(v)
				sum, grad[i] = sum+1000*likelihood+prior, 1000*slope+priorWeight*priorSlope
			}
			return sum
		})
	}
	original := slices.Clone(x)
	if err := gyre.CheckGradient(posterior(1), x); err != nil || calls > 15*dim || !slices.Equal(x, original) {
		t.Errorf("got %v after %d evaluations, and x became %v", err, calls, x)
	}
	if err := gyre.CheckGradient(posterior(0), x); err == nil || !strings.Contains(err.Error(), "50 of 50") {
		t.Errorf("without the prior's slope, got %v", err)
	}
}
