package crossing

import (
	"context"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/gyre-sampler/gyre/internal/reference"
	"github.com/gyre-sampler/gyre/spectrum"
)

func rational(tb testing.TB, text string) *big.Rat {
	tb.Helper()
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		tb.Fatalf("%q is not a number", text)
	}
	return r
}

func degree(t Table, n int) Crossing {
	if i := slices.IndexFunc(t.Crossings, func(c Crossing) bool { return c.Degree == n }); i >= 0 {
		return t.Crossings[i]
	}
	return Crossing{}
}

func TestEstimateMatchesReference(t *testing.T) {
	cases, err := reference.Cases("crossings")
	if err != nil {
		t.Fatal(err)
	}
	tables := map[float64]Table{}
	table := func(friction float64) Table {
		if _, ok := tables[friction]; !ok {
			if tables[friction], err = Estimate(t.Context(), friction); err != nil {
				t.Fatal(err)
			}
		}
		return tables[friction]
	}
	for _, c := range cases {
		var got []float64
		switch c.Quantity {
		case "crossing":
			got = append(got, degree(table(c.Friction), c.N).Upper)
		case "harmful_intervals":
			for _, interval := range degree(table(c.Friction), c.N).Harmful {
				got = append(got, interval.From, interval.To)
			}
		case "last_harmful_degree":
			got = append(got, float64(table(c.Friction).LastDegree))
		case "critical_friction": // the degree is harmed just below it, and not just above
			below, above := table(c.Value[0]*(1-c.Rtol)), table(c.Value[0]*(1+c.Rtol))
			if below.LastDegree != c.N || above.LastDegree != c.N-2 {
				t.Errorf("%s: the last degree goes from %d to %d, want from %d", c.ID, below.LastDegree, above.LastDegree, c.N)
			}
			continue
		}
		if !c.Matches(got...) {
			t.Errorf("%s: got %v, want %v", c.ID, got, c.Value)
		}
	}
}

type enclosed struct {
	Gamma string
	N     int
	Xi    []reference.Decimal
}

func (e enclosed) check(t *testing.T, got Crossing) {
	t.Helper()
	if e.Xi == nil && got.Degree != 0 ||
		e.Xi != nil && (got.Degree != e.N || got.Lower > float64(e.Xi[1]) || got.Upper < float64(e.Xi[0])) {
		t.Errorf("friction %s, degree %d: got %+v, want to meet %v", e.Gamma, e.N, got, e.Xi)
	}
	if width := got.Upper - got.Lower; width > 1e-9 || width < 0 {
		t.Errorf("friction %s, degree %d: the enclosure is %g wide", e.Gamma, e.N, width)
	}
}

func TestCertifyMatchesReference(t *testing.T) {
	var file struct {
		Last struct {
			Cases []struct {
				Gamma   string
				N       int
				Tail    int                 `json:"tail_degree"`
				ArgMax  int                 `json:"argmax_n"`
				Largest []reference.Decimal `json:"max_Xi"`
			}
		} `json:"last_degree"`
		Crossings struct{ Cases []enclosed }
		Three     struct{ Cases []enclosed } `json:"degree_three"`
		Spectra   struct {
			Cases []struct {
				Gamma, Xi, S string
				N            int
			}
		} `json:"exact_spectra"`
	}
	if err := reference.Read("certified", &file); err != nil {
		t.Fatal(err)
	}
	tables := map[string]Table{}
	table := func(friction string) Table {
		if _, ok := tables[friction]; !ok {
			certified, err := Certify(t.Context(), rational(t, friction), nil)
			if err != nil || !certified.Certified {
				t.Fatalf("friction %s: %v", friction, err)
			}
			tables[friction] = certified
		}
		return tables[friction]
	}
	for _, c := range file.Last.Cases {
		if n, tail := table(c.Gamma).LastDegree, tailDegree(rational(t, c.Gamma)); n != c.N || tail != c.Tail {
			t.Errorf("friction %s: N is %d and the tail starts at %d, want %d and %d", c.Gamma, n, tail, c.N, c.Tail)
		}
		enclosed{c.Gamma, c.ArgMax, c.Largest}.check(t, table(c.Gamma).Largest())
	}
	for _, c := range slices.Concat(file.Crossings.Cases, file.Three.Cases) {
		c.check(t, degree(table(c.Gamma), c.N))
	}
	for _, c := range file.Spectra.Cases {
		if got := Density(rational(t, c.Gamma), c.N, rational(t, c.Xi)); got.Cmp(rational(t, c.S)) != 0 {
			t.Errorf("S_%d(%s) at friction %s is %v, want %s", c.N, c.Xi, c.Gamma, got, c.S)
		}
	}
	if len(file.Last.Cases)*len(file.Crossings.Cases)*len(file.Three.Cases)*len(file.Spectra.Cases) == 0 {
		t.Error("a section of the reference is missing")
	}
}

// A proof must not rest on the guess: each of these is wrong about degree 3, which is harmed on two intervals.
func TestAWrongGuessProvesNothing(t *testing.T) {
	p := newProof(t.Context(), big.NewRat(1, 10), 3)
	for name, guess := range map[string]Crossing{
		"no crossing":        {},
		"the first end":      {Upper: 1.591635075580111, Harmful: []Interval{{}}},
		"the second's start": {Upper: 2.590584749710147, Harmful: []Interval{{}}},
	} {
		if got, err := p.settle(guess); !errors.Is(err, ErrUndecided) && !(got.Lower < 3.258 && 3.259 < got.Upper) {
			t.Errorf("%s: got %+v and error %v, want it undecided or enclosing the true crossing", name, got, err)
		}
	}
}

func TestBoundsHoldAgainstQuadrature(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for range 30 {
		gamma, n := 0.05+1.3*rng.Float64(), 1+2*rng.IntN(15)
		s, err := spectrum.NewKinetic(gamma)
		if err != nil {
			t.Fatal(err)
		}
		moment := func(power float64) (total float64) {
			for from := 0.0; from < 100/(gamma*float64(n))+10; from += 0.25 {
				total += quad.Fixed(func(t float64) float64 {
					return math.Pow(t, power) * math.Pow(math.Abs(s.Correlation(t)), float64(n))
				}, from, from+0.25, 8, nil, 0)
			}
			return total
		}
		l := newLobes(new(big.Rat).SetFloat64(gamma), n)
		bend := l.curvature()
		for _, ratio := range []float64{bend.second / moment(2), bend.fourth / moment(4)} {
			if !(ratio >= 1 && ratio < 20) {
				t.Errorf("friction %g, degree %d: a bound is %g times its integral", gamma, n, ratio)
			}
		}
		const value = 0.01
		if density, err := s.Density(n, l.cutoff(value)); err != nil || !(density < value) {
			t.Errorf("friction %g, degree %d: the density at the cutoff is %g (%v)", gamma, n, density, err)
		}
	}
}

// The scan's long steps could pass over an interval, which a fine and even scan would show.
func TestEstimateAgreesWithAnEvenScan(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 0))
	for range 12 {
		gamma := 0.04 * math.Pow(35, rng.Float64())
		table, err := Estimate(t.Context(), gamma)
		s, spectrumErr := spectrum.NewKinetic(gamma)
		if err := errors.Join(err, spectrumErr); err != nil {
			t.Fatal(err)
		}
		for n := 1; n <= table.LastDegree+6; n++ {
			for xi := 0.001; xi < min(float64(n)+1, 12); xi += 0.0137 {
				drop, _ := s.ScaledDrop(n, xi)
				listed := slices.ContainsFunc(degree(table, n).Harmful, func(i Interval) bool { return i.From < xi && xi < i.To })
				if listed != (drop < 0) {
					t.Fatalf("friction %g, degree %d: the drop at %g is %g, but got %+v", gamma, n, xi, drop, degree(table, n))
				}
			}
		}
	}
}

func TestSelectionFindsTheLastDegreeAndNearlyTheLargestCrossing(t *testing.T) {
	s, err := newScanner(big.NewRat(1, 100))
	if err != nil {
		t.Fatal(err)
	}
	got, err := s.selection(t.Context(), oddBelow(tailDegree(s.friction)))
	const last, largest = 595, 13.155519110992 // certified
	if err != nil || got.Complete || got.LastDegree != last || math.Abs(got.Largest().Upper/largest-1) > 1e-3 {
		t.Errorf("got N = %d and the largest crossing %+v (%v)", got.LastDegree, got.Largest(), err)
	}
}

func TestTheThresholdIsExact(t *testing.T) {
	for friction, want := range map[string]int{"1.41421356237": 1, "1.41421356238": 0, "1e30": 0} {
		if got, err := Certify(t.Context(), rational(t, friction), nil); err != nil || got.LastDegree != want {
			t.Errorf("friction %s: got N = %d (%v), want %d", friction, got.LastDegree, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, friction := range []float64{0, -2, 1e-5, math.NaN()} {
		if _, err := Estimate(t.Context(), friction); err == nil || !strings.Contains(err.Error(), "at least") {
			t.Errorf("friction %g: got %v", friction, err)
		}
	}
	for friction, want := range map[string]string{
		"0": "at least", "-2": "at least", "0.0005": "at least", "0." + strings.Repeat("3", 80): "digits",
		"0.80033429906662631977171412087": "degree 3",
	} {
		if _, err := Certify(t.Context(), rational(t, friction), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("friction %s: got %v, want an error about %q", friction, err, want)
		}
	}
}

func TestProgressRisesToOneAndCanCancel(t *testing.T) {
	var shares []float64
	if _, err := Certify(t.Context(), big.NewRat(1, 5), func(s float64) { shares = append(shares, s) }); err != nil {
		t.Fatal(err)
	}
	if !slices.IsSorted(shares) || shares[len(shares)-1] != 1 {
		t.Errorf("got %v", shares)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := Certify(ctx, big.NewRat(1, 500), func(float64) { cancel() })
	if !errors.Is(err, context.Canceled) || got.Certified {
		t.Errorf("got error %v", err)
	}
}

// BenchmarkCertifyTableOne proves all of the paper's Table 1. Run it with -cpu 1 for the CPU time.
func BenchmarkCertifyTableOne(b *testing.B) {
	for b.Loop() {
		for _, tenths := range []int64{1, 3, 5, 8, 10, 12} {
			if _, err := Certify(b.Context(), big.NewRat(tenths, 10), nil); err != nil {
				b.Fatal(err)
			}
		}
	}
}

// Ξ₁² = 2 − γ², which floating point misplaces when γ is nearly √2.
func TestACrossingNearZeroKeepsItsDigits(t *testing.T) {
	for _, text := range []string{"1.4142", "1.41421356237", "1.41421356237309"} {
		friction := rational(t, text)
		table, err := Certify(t.Context(), friction, nil)
		if err != nil {
			t.Fatal(err)
		}
		square, _ := new(big.Rat).Sub(big.NewRat(2, 1), new(big.Rat).Mul(friction, friction)).Float64()
		if c, want := table.Largest(), math.Sqrt(square); c.Lower > want || c.Upper < want || c.Upper-c.Lower > 1e-11*want {
			t.Errorf("γ=%s: enclosed in [%g, %g], want %g to 11 digits", text, c.Lower, c.Upper, want)
		}
	}
}
