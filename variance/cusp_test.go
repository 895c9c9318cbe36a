package variance_test

import (
	"math"
	"testing"

	"github.com/gyre-sampler/gyre/spectrum"
	"github.com/gyre-sampler/gyre/variance"
)

func TestCuspAgreesWithThePlainSum(t *testing.T) {
	for _, friction := range []float64{0.1, 2, 10} {
		s, _ := spectrum.NewKinetic(friction)
		cusp, _ := variance.NewCusp(friction, 1.2)
		rest, _ := cusp.At(0)
		for _, mu := range []float64{0.05, 1} {
			want := 0.0
			for m := 20_000; m > 0; m-- { // the others add less than 10⁻⁹ of the sum
				density, _ := s.Density(2*m, 2*float64(m)*mu)
				want += density * math.Pow(float64(m), -1.2)
			}
			got, err := cusp.At(mu)
			drop, _ := cusp.Drop(mu)
			if err != nil || !(math.Abs(got/want-1) < 1e-9) || !(math.Abs((got+drop)/rest-1) < 1e-10) {
				t.Errorf("γ=%g μ=%g: V = %v (%v), want %v; it drops by %v from %v", friction, mu, got, err, want, drop, rest)
			}
		}
	}
}

func TestCuspApproachesItsLaw(t *testing.T) {
	for _, c := range []struct{ power, ratio, rounding float64 }{
		{1.1, 1.0004, 5e-5}, {4.0 / 3, 1.008, 5e-4}, {1.5, 1.31, 5e-3},
	} {
		cusp, _ := variance.NewCusp(2, c.power)
		drop, err := cusp.Drop(1e-5)
		if ratio := drop / cusp.Law(1e-5); err != nil || !(math.Abs(ratio-c.ratio) <= c.rounding) {
			t.Errorf("p=%g: the drop is %v of the law (%v), want %v", c.power, ratio, err, c.ratio)
		}
	}
}

func TestASmoothCuspHasItsCurvature(t *testing.T) {
	cusp, _ := variance.NewCusp(2, 2.5)
	curvature, err := cusp.Curvature()
	drop, _ := cusp.Drop(1e-4)
	if want := -2 * drop / 1e-8; err != nil || !(math.Abs(curvature/want-1) < 1e-6) {
		t.Errorf("V″(0) = %v (%v), want %v", curvature, err, want)
	}
}
