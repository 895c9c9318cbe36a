package estimate

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// plainBurg is the textbook recursion, which updates the forward and backward errors of every chain.
func plainBurg(chains [][]float64, maxOrder int) float64 {
	var forward, backward [][]float64
	for _, chain := range chains {
		forward, backward = append(forward, slices.Clone(chain)), append(backward, slices.Clone(chain))
	}
	all := slices.Concat(chains...)
	count := float64(len(all))
	noise, coef := floats.Dot(all, all)/count, []float64{}
	best, bestAIC := noise, count*math.Log(noise)
	for order := 1; order <= min(maxOrder, len(chains[0])/2-1); order++ {
		var cross, power float64
		for c := range chains {
			f, b := forward[c][1:], backward[c][:len(backward[c])-1]
			forward[c], backward[c] = f, b
			cross, power = cross+2*floats.Dot(f, b), power+floats.Dot(f, f)+floats.Dot(b, b)
		}
		k := cross / power
		for c := range chains {
			for i, f := range forward[c] {
				forward[c][i], backward[c][i] = f-k*backward[c][i], backward[c][i]-k*f
			}
		}
		reversed := slices.Clone(coef)
		slices.Reverse(reversed)
		floats.AddScaled(coef, -k, reversed)
		coef, noise = append(coef, k), noise*(1-k*k)
		if aic := count*math.Log(noise) + 2*float64(order); aic < bestAIC {
			best, bestAIC = noise/math.Pow(1-floats.Sum(coef), 2), aic
		}
	}
	return best
}

func plainLongRunVariance(chains [][]float64) float64 {
	mean, length := stat.Mean(slices.Concat(chains...), nil), len(chains[0])
	size := max(1, length/100)
	centred, blocks := make([][]float64, len(chains)), make([][]float64, len(chains))
	for c, chain := range chains {
		centred[c] = slices.Clone(chain)
		floats.AddConst(-mean, centred[c])
		for block := range slices.Chunk(centred[c][:length/size*size], size) {
			blocks[c] = append(blocks[c], stat.Mean(block, nil))
		}
	}
	fine := plainBurg(centred, int(10*math.Log10(float64(length))))
	if size == 1 {
		return fine
	}
	return max(fine, float64(size)*plainBurg(blocks, 10))
}

func TestLongRunVarianceMatchesTextbookBurg(t *testing.T) {
	rng := seeded()
	for i, p := range []process{normal, autoregressive(0.99), autoregressive(-0.9), rotating(0.5, 3), metropolis} {
		for _, count := range []int{1, 2, 5} {
			for _, length := range []int{4, 5, 11, 60, 199, 200, 1013} {
				chains := p.chains(rng, count, length)
				got, want := LongRunVariance(chains), plainLongRunVariance(chains)
				frozen := math.IsNaN(want) && got > 1e9 // where no chain moves, the textbook divides 0 by 0
				if !near(got, want, 1e-7) && !frozen {
					t.Errorf("process %d, %d×%d: got %g, want %g", i, count, length, got, want)
				}
			}
		}
	}
}

func TestLongRunVarianceOfAwkwardChains(t *testing.T) {
	for _, chains := range [][][]float64{nil, {{}}, {{1, 2, 3}}, {{1, 2, 3, 4}, {1}}, {{1, 2, math.NaN(), 4, 5}}} {
		if got := LongRunVariance(chains); !math.IsNaN(got) {
			t.Errorf("%v: got %g, want NaN", chains, got)
		}
	}
	for _, pattern := range [][]float64{{3}, {1, -1}, {1, 0, -1, 0}} {
		if got := LongRunVariance([][]float64{slices.Repeat(pattern, 400)}); !(got >= 0 && got < 1e-6) {
			t.Errorf("%v repeated: got %g, want 0", pattern, got)
		}
	}
	chains := normal.chains(seeded(), 2, 50)
	want := plainLongRunVariance([][]float64{chains[0][:30], chains[1][:30]})
	if got := LongRunVariance([][]float64{chains[0], chains[1][:30]}); !near(got, want, 1e-9) {
		t.Errorf("unequal chains gave %g, and cut to the shorter %g", got, want)
	}
}

// A 95% interval should cover 95% of the time, or a little more since the larger of two estimates is taken. It may fall
// to 88% where chains are only ten times their slowest time scale, or too short for a skewed law's sample variance to
// be nearly normal.
func TestIntervalsCover(t *testing.T) {
	const runs = 600
	normalTruth := [5]float64{0, 1, distuv.UnitNormal.Quantile(0.05), 0, distuv.UnitNormal.Quantile(0.95)}
	exponentialTruth := [5]float64{1, 1, -math.Log(0.95), math.Ln2, -math.Log(0.05)}
	for _, c := range []struct {
		name    string
		process process
		length  int
		truth   [5]float64
		least   float64
	}{
		{"independent", normal, 1000, normalTruth, 0.95},
		{"oscillating", rotating(0.5, 0), 1000, normalTruth, 0.95},
		{"resonant", rotating(0.5, 1), 1000, normalTruth, 0.95},
		{"fast rotation", rotating(1, 3), 1000, normalTruth, 0.95},
		{"AR(1) 0.95", autoregressive(0.95), 1000, normalTruth, 0.95},
		{"AR(1) 0.99", autoregressive(0.99), 1000, normalTruth, 0.88},
		{"hidden slow part", hiddenSlow, 1000, normalTruth, 0.88},
		{"rejections and skew", metropolis, 5000, exponentialTruth, 0.95},
		{"rejections and skew, short", metropolis, 1000, exponentialTruth, 0.88},
	} {
		var coverage [5]float64
		for _, column := range replicate(t, c.process, runs, c.length).Columns {
			estimates := []Quantile{
				{Value: column.Mean, SE: column.MeanSE}, {Value: column.SD * column.SD, SE: column.VarianceSE},
				column.Q05, column.Q50, column.Q95,
			}
			for k, e := range estimates {
				if math.Abs(e.Value-c.truth[k]) < 1.96*e.SE {
					coverage[k] += 1.0 / runs
				}
			}
		}
		t.Logf("%s: %.3f", c.name, coverage)
		for k, name := range []string{"mean", "variance", "5% quantile", "median", "95% quantile"} {
			const most = 0.96
			margin := func(p float64) float64 { return 4 * math.Sqrt(p*(1-p)/runs) }
			if coverage[k] < c.least-margin(c.least) || coverage[k] > most+margin(most) {
				t.Errorf("%s: the interval for the %s covers %.3f of the time", c.name, name, coverage[k])
			}
		}
	}
}

func TestEffectiveSizesMatchClosedForms(t *testing.T) {
	const length = 5000
	for _, rho := range []float64{-0.6, 0, 0.8} {
		var mean, variance []float64
		for _, c := range replicate(t, autoregressive(rho), 30, length).Columns {
			mean, variance = append(mean, c.ESSMean/(4*length)), append(variance, c.ESSVar/(4*length))
		}
		// The larger of two estimates is biased, by under a tenth.
		for i, sizes := range [][]float64{mean, variance} {
			r := math.Pow(rho, float64(i+1))
			got, sd := stat.MeanStdDev(sizes, nil)
			want, margin := (1-r)/(1+r), 4*stat.StdErr(sd, float64(len(sizes)))
			if !(got > 0.9*want-margin && got < want+margin) {
				t.Errorf("ρ=%g: moment %d has %.3f effective samples a draw, want %.3f", rho, i+1, got, want)
			}
		}
	}
}
