package langevin

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/reference"
)

func TestSchemesMatchReference(t *testing.T) {
	file, err := reference.ReadDiscrete()
	if err != nil || len(file.Stationary.Cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, c := range file.Stationary.Cases {
		scheme, err := ParseScheme(c.Scheme)
		if err != nil {
			t.Fatal(err)
		}
		d := scheme.Increment(mat.NewDense(2, 2, []float64{0, -1, 1, float64(c.Gamma)}), float64(c.H))
		position, momentum := scheme.Variances(float64(c.H), 1)
		got := []float64{position, momentum, 2 + mat.Trace(d), 1 + d.At(0, 0)}
		for i, want := range []reference.Decimal{c.Position, c.Momentum, c.Trace, c.R1} {
			if !(math.Abs(got[i]/float64(want)-1) < 1e-14) {
				t.Errorf("%v: got %v, want %v", c.Step, got, c)
			}
		}
	}
}

// The moves, with the noise of each refresh, must keep the stated variances when K and Γ do not commute.
func TestVariancesAreStationaryUnderTheMoves(t *testing.T) {
	const h = 0.7
	frequencies := []float64{1, 2.5}
	drift := linalg.From(mat.NewDense(4, 4, []float64{0, 0, -1, 0, 0, 0, 0, -2.5, 1, 0, 2, 1, 0, 2.5, 1, 3}))
	identity := linalg.Scalar(4, 1)
	for _, scheme := range Schemes() {
		start := linalg.New(4, 4)
		for i, frequency := range frequencies {
			start.Row(i)[i], start.Row(2 + i)[2+i] = scheme.Variances(h, frequency)
		}
		covariance := start
		for _, substep := range scheme.Substeps() {
			m := linalg.Combine(1, identity, 1, substep.increment(linalg.Scale(-h, drift), 2))
			if covariance = linalg.Congruence(m, covariance); substep.Move&Refresh != 0 {
				covariance = linalg.Combine(1, covariance, 1, linalg.Combine(1, identity, -1, linalg.MulTrans(m, m)))
			}
		}
		if gap := linalg.MaxAbs(linalg.Combine(1, covariance, -1, start)); !(gap < 1e-14) {
			t.Errorf("%v: a step changes the covariance by %.1e", scheme, gap)
		}
	}
}

func TestBadSchemesAndStepsAreRefused(t *testing.T) {
	_, unknown := ParseScheme("euler")
	for words, err := range map[string]error{
		"choose exact":       unknown,
		"no Scheme(9)":       Scheme(9).CheckStep(1, 1),
		"the step is 0":      Exact.CheckStep(0, 1),
		"a step below 0.5":   OBABO.CheckStep(0.5, 4),
		"a step below 1.570": OHO.CheckStep(2, 2),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got the error %v, want one that says %q", err, words)
		}
	}
}
