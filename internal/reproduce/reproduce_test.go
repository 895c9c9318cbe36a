package reproduce

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/crossing"
	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/reference"
)

func TestEveryPublishedFigureIsChecked(t *testing.T) {
	r, err := Run()
	if err != nil {
		t.Fatal(err)
	}
	covered := map[string]bool{}
	for _, c := range r.Checks {
		if !c.OK {
			t.Errorf("%+v", c)
		}
		if id, _, _ := strings.Cut(c.Name, " "); id != "exact:" {
			covered[id] = true
		}
	}
	if cases, _ := reference.Cases("paper"); len(covered) != len(cases) {
		t.Errorf("%d figures are checked, of %d", len(covered), len(cases))
	}
}

func TestACorruptFormulaFails(t *testing.T) {
	const slip = 1 + 1e-8
	density, position, variance, table := library, library, library, library
	table.table = func(friction float64) (crossing.Table, error) { return library.table(friction * 1.1) }
	density.density = func(friction float64, n int, xi float64) (float64, error) {
		return library.density(friction*slip, n, xi)
	}
	position.position = func(s *gaussian.System, xi float64) (*mat.Dense, error) { return library.position(s, xi*slip) }
	variance.variance = func(c reference.Case) (float64, error) {
		c.Mu *= slip
		return library.variance(c)
	}
	for _, c := range []struct {
		corrupt formulas
		fail    []string
	}{
		{density, []string{"S_3(1)", "scaled S_100(1)"}},
		{table, []string{"crossing of degree 3", "last harmed degree"}},
		{position, []string{"S_q(1)", "criterion matrix"}},
		{variance, []string{"V(0.5)", "replica", "matrix model", "mismatched", "every", "Poisson", "equation (30)"}},
	} {
		r, err := c.corrupt.run()
		if err != nil || r.Failed() == 0 {
			t.Fatalf("%d checks failed, with the error %v", r.Failed(), err)
		}
		for _, name := range c.fail {
			if !slices.ContainsFunc(r.Checks, func(c Check) bool { return !c.OK && strings.Contains(c.Name, name) }) {
				t.Errorf("no check of %s failed", name)
			}
		}
	}
}

func TestAFractionMustBeExact(t *testing.T) {
	for exact, want := range map[string]bool{"52/27": true, "5200000000000000000001/2700000000000000000000": false} {
		checks := exactSpectrumChecks([]reference.Case{
			{Quantity: "spectrum", Friction: 2, N: 3, Exact: exact, Value: reference.Numbers{52.0 / 27}},
		})
		if checks[0].OK != want {
			t.Errorf("%s: got %+v", exact, checks[0])
		}
	}
}

func TestEnclosuresAreTight(t *testing.T) {
	for want, enclosure := range map[float64]interval{math.Pi: pi(), 8/math.E - 2: horizonVariance(0)} {
		if enclosure.low.Cmp(enclosure.high) >= 0 || nearest(enclosure.low) != want || nearest(enclosure.high) != want {
			t.Errorf("%v is not enclosed by %v and %v", want, nearest(enclosure.low), nearest(enclosure.high))
		}
	}
}

func TestPanelsShowWhatTheirTitlesSay(t *testing.T) {
	panels, err := Panels()
	if err != nil {
		t.Fatal(err)
	}
	for k, want := range [][]bool{
		{false, false, true, true, true}, {true, true, true, true, true}, {false, true, true}, {false, true, true},
	} {
		for i, c := range panels[k].Curves {
			values := slices.Clone(c.Y)
			floats.Scale(-1, values)
			if falls := slices.IsSorted(values); falls != want[i] {
				t.Errorf("%s, %s: falling is %v", panels[k].Title, c.Name, falls)
			}
		}
	}
}
