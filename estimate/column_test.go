package estimate

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawChains(t *rapid.T, values *rapid.Generator[float64]) [][]float64 {
	length := rapid.IntRange(2, 80).Draw(t, "length")
	return rapid.SliceOfN(rapid.SliceOfN(values, length, length), 1, 4).Draw(t, "chains")
}

func TestColumnMatchesPlainStatistics(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		chains := drawChains(rt, rapid.OneOf(rapid.Float64Range(-1e6, 1e6), rapid.SampledFrom([]float64{-1, 0, 2})))
		c, values := summarize(t, chains).Columns[0], slices.Concat(chains...)
		mean, sd := stat.MeanStdDev(values, nil)
		got := []float64{c.Mean, c.SD, c.Q05.Value, c.Q50.Value, c.Q95.Value}
		want := []float64{mean, sd, plainQuantile(values, 0.05), plainQuantile(values, 0.5), plainQuantile(values, 0.95)}
		// The plain variance underflows below 1e-150.
		if !(floats.Distance(got, want, 1) <= 1e-12*floats.Norm(values, 1)+1e-150) {
			rt.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAnyValuesGiveSaneColumn(t *testing.T) {
	special := rapid.SampledFrom([]float64{0, 1, 5e-324, math.MaxFloat64, -math.MaxFloat64, math.Inf(1), math.NaN()})
	rapid.Check(t, func(rt *rapid.T) {
		palette := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), special), 1, 6).Draw(rt, "palette")
		summary := summarize(t, drawChains(rt, rapid.SampledFrom(palette)))
		summary.Check(0)
		c := summary.Columns[0]
		size, _ := c.ESS()
		if !(size >= 0) || c.Q05.Value > c.Q50.Value || c.Q50.Value > c.Q95.Value || slices.ContainsFunc(
			[]float64{c.SD, c.MeanSE, c.VarianceSE, c.ESSMean, c.ESSVar, c.Q05.SE, c.Q50.SE, c.Q95.SE, c.RHat, c.TailIndex},
			func(v float64) bool { return v < 0 }) {
			rt.Fatalf("got %#v", c)
		}
	})
}

func TestSorterSortsWithAnyCentreAndSpread(t *testing.T) {
	var s sorter
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64(), 1, 300).Draw(t, "values")
		sorted := s.sort(values, rapid.Float64().Draw(t, "centre"), rapid.Float64Min(5e-324).Draw(t, "spread"))
		seen := make([]bool, len(values))
		for i, want := range slices.Sorted(slices.Values(values)) {
			r := sorted[i]
			if r.value != want || values[r.index] != want || seen[r.index] {
				t.Fatalf("place %d holds %v, want %g", i, r, want)
			}
			seen[r.index] = true
		}
	})
}

func TestUnitsChangeNothing(t *testing.T) {
	p := autoregressive(0.5).mapped(func(x float64) float64 { return math.Round(x*1024) / 1024 })
	want := replicate(t, p, 1, 500).Columns[0]
	for _, unit := range []struct{ offset, scale float64 }{{0x1p40, 1}, {0, 0x1p-900}, {0, 0x1p900}, {-0x1p-60, 0x1p-90}} {
		got := replicate(t, p.mapped(func(x float64) float64 { return unit.offset + unit.scale*x }), 1, 500).Columns[0]
		if !floats.EqualApprox(
			[]float64{got.SD / unit.scale, got.MeanSE / unit.scale, got.ESSMean, got.ESSVar, got.Q50.ESS, got.RHat},
			[]float64{want.SD, want.MeanSE, want.ESSMean, want.ESSVar, want.Q50.ESS, want.RHat}, 1e-4,
		) || !near(got.Mean, unit.offset+unit.scale*want.Mean, 1e-12) {
			t.Errorf("%+v: got %#v, want %#v", unit, got, want)
		}
	}
}

func TestTailIndex(t *testing.T) {
	const runs, length = 100, 2500
	// Hill's estimate tends to the mean of log(|x − median|/t) beyond the 99% point t, here found by quadrature.
	for _, c := range []struct {
		name                 string
		process              process
		index                float64
		leastHeavy, maxHeavy int
	}{
		{"Gaussian", normal, 0.1111, 0, 0},
		{"exponential", exponential, 0.2103, 0, 5},
		{"t3", student(3), 0.3470, 95, runs},
		{"Cauchy", student(1), 1, runs, runs},
	} {
		var indices []float64
		heavy := 0
		for _, column := range replicate(t, c.process, runs, length).Columns {
			indices = append(indices, column.TailIndex)
			_, of := column.ESS()
			if column.HeavyTailed() {
				heavy++
			}
			if column.HeavyTailed() && of == "variance" || c.index == 1 && of == "mean" {
				t.Errorf("%s is judged by its %s", c.name, of)
			}
		}
		mean, sd := stat.MeanStdDev(indices, nil)
		if !(math.Abs(mean-c.index) < 4*stat.StdErr(sd, runs)) || heavy < c.leastHeavy || heavy > c.maxHeavy {
			t.Errorf("%s: the index is %.4f, want %.4f, and %d of %d runs are heavy", c.name, mean, c.index, heavy, runs)
		}
	}
}

func TestConstantAndNonFiniteColumnsAreExempt(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		usual, odd, mean float64
		constant         bool
	}{
		{0, 0, 0, true}, {-7, -7, -7, true}, {1, 1 + 0x1p-52, 1, true},
		{1, nan, nan, false}, {nan, nan, nan, false}, {inf, nan, nan, false},
		{1, -inf, -inf, false}, {inf, inf, inf, false}, {inf, -inf, nan, false},
	} {
		chains := normal.mapped(func(float64) float64 { return c.usual }).chains(seeded(), 4, 300)
		chains[2][17] = c.odd
		summary := summarize(t, chains, normal.chains(seeded(), 4, 300))
		got := summary.Columns[0]
		size, _ := got.ESS()
		if !floats.Same([]float64{got.Mean, got.RHat, got.ESSMean, size}, []float64{c.mean, nan, nan, inf}) ||
			got.Constant != c.constant || (got.SD == 0) != c.constant || summary.Check(0) != nil {
			t.Errorf("%+v: got %#v and %v", c, got, summary.Check(0))
		}
	}
}

func TestDiscreteColumns(t *testing.T) {
	const length = 1000
	for _, cut := range []float64{0, 1, 2.5, -2.5} {
		rng, sign := seeded(), normal.mapped(func(x float64) float64 { return math.Copysign(1, x-cut) })
		columns := [][][]float64{normal.chains(rng, 4, length)} // which shows that the chains move
		for range 20 {
			columns = append(columns, sign.chains(rng, 4, length))
		}
		summary := summarize(t, columns...)
		for _, c := range summary.Columns {
			if size, of := c.ESS(); !(size > 2*length && size < 8*length) || c.HeavyTailed() {
				t.Errorf("cut at %g: the %s has %.0f effective samples in %#v", cut, of, size, c)
			}
		}
		if warnings := summary.Check(0); warnings != nil {
			t.Errorf("cut at %g: %v", cut, warnings)
		}
	}
}

func TestVeryShortChainsClaimNothing(t *testing.T) {
	for _, count := range []int{1, 4} {
		for length := 1; length < MinDraws; length++ {
			chains := normal.chains(seeded(), count, length)
			summary := summarize(t, chains)
			c := summary.Columns[0]
			if !near(c.Mean, stat.Mean(slices.Concat(chains...), nil), 1e-12) || c.Constant ||
				math.IsNaN(c.MeanSE) != (length < 4) || (summary.ESS() == 0) != (length < 4) {
				t.Errorf("%d×%d: got %#v, with effective size %g", count, length, c, summary.ESS())
			}
			expectWarning(t, summary.Check(0), TooFewDraws, "too few")
		}
	}
}
