package estimate

import (
	"bytes"
	"encoding/json"
	"math"
	"os/exec"
	"slices"
	"sort"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyre-sampler/gyre/internal/testenv"
)

func plainQuantile(values []float64, p float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	at := p * float64(len(sorted)-1)
	low, high := sorted[int(math.Floor(at))], sorted[int(math.Ceil(at))]
	return low + (at-math.Floor(at))*(high-low)
}

// plainRHat follows the definition, for chains of even length.
func plainRHat(chains [][]float64) float64 {
	half := len(chains[0]) / 2
	of := func(values []float64) float64 {
		sorted, scores := slices.Sorted(slices.Values(values)), make([]float64, len(values))
		for i, v := range values {
			below, upTo := sort.SearchFloat64s(sorted, v), sort.SearchFloat64s(sorted, math.Nextafter(v, math.Inf(1)))
			rank := float64(below+1+upTo) / 2
			scores[i] = distuv.UnitNormal.Quantile((rank - 3.0/8) / (float64(len(values)) + 1.0/4))
		}
		var means, variances []float64
		for part := range slices.Chunk(scores, half) {
			means, variances = append(means, stat.Mean(part, nil)), append(variances, stat.Variance(part, nil))
		}
		within := stat.Mean(variances, nil)
		return math.Sqrt((float64(half-1)/float64(half)*within + stat.Variance(means, nil)) / within)
	}
	values := slices.Concat(chains...)
	median, distances := plainQuantile(values, 0.5), make([]float64, len(values))
	for i, v := range values {
		distances[i] = math.Abs(v - median)
	}
	return max(of(values), of(distances))
}

// rhatCases are on a binary grid, so that rounding does not decide which distances from the median are tied.
func rhatCases() [][][]float64 {
	rng := seeded()
	var cases [][][]float64
	for _, p := range []process{normal, autoregressive(0.95), metropolis, student(1), exponential.mapped(math.Floor)} {
		p = p.mapped(func(x float64) float64 { return math.Round(x*0x1p20) / 0x1p20 })
		shifted, wide := p.chains(rng, 4, 200), p.chains(rng, 3, 300)
		floats.AddConst(1, shifted[2])
		floats.Scale(4, wide[0])
		cases = append(cases, p.chains(rng, 4, 500), p.chains(rng, 2, 20), shifted, wide)
	}
	return cases
}

func TestRHatMatchesDefinition(t *testing.T) {
	for i, chains := range append(rhatCases(), normal.chains(seeded(), 1, 100)) {
		if got, want := summarize(t, chains).Columns[0].RHat, plainRHat(chains); !near(got, want, 1e-9) {
			t.Errorf("case %d: R-hat is %.10f, want %.10f", i, got, want)
		}
	}
}

func TestRHatAndQuantilesMatchArviZ(t *testing.T) {
	const script = `
import json, sys, arviz, numpy
cases = map(numpy.array, json.load(sys.stdin))
print(json.dumps([[float(arviz.rhat(x)), *numpy.quantile(x, [0.05, 0.5, 0.95])] for x in cases]))`
	cases := rhatCases()
	input, err := json.Marshal(cases)
	check(t, err)
	python := exec.CommandContext(t.Context(), testenv.Python(t), "-c", script)
	python.Stdin, python.Stderr = bytes.NewReader(input), t.Output()
	output, err := python.Output()
	check(t, err)
	var want [][]float64
	check(t, json.Unmarshal(output, &want))
	for i, chains := range cases {
		c := summarize(t, chains).Columns[0]
		if got := []float64{c.RHat, c.Q05.Value, c.Q50.Value, c.Q95.Value}; !floats.EqualApprox(got, want[i], 1e-9) {
			t.Errorf("case %d: R-hat and quantiles are %v, want %v", i, got, want[i])
		}
	}
}
