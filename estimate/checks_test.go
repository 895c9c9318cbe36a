package estimate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyre-sampler/gyre/target"
)

func expectWarning(t *testing.T, warnings []Warning, check Check, phrase string) {
	t.Helper()
	matches := func(w Warning) bool { return w.Check == check && strings.Contains(w.Message, phrase) }
	if !slices.ContainsFunc(warnings, matches) {
		t.Errorf("got %v, want a warning %q that says %q", warnings, check, phrase)
	}
}

func TestZeroSummaryHasTooFewDraws(t *testing.T) {
	expectWarning(t, Summary{}.Check(1000), TooFewDraws, "length 0")
}

func TestShortfallNamesSlowestColumn(t *testing.T) {
	rng := seeded()
	summary := summarize(t, normal.chains(rng, 4, 500), autoregressive(0.99).chains(rng, 4, 500))
	for _, ess := range []float64{0, math.NaN(), MinESS} {
		expectWarning(t, summary.Check(ess), TooFewDraws, " of x.2 has ")
	}
	expectWarning(t, summary.Check(1e4), TooFewDraws, "short of 10000 (2 variables")
}

func TestDisagreeingChainIsNamed(t *testing.T) {
	for name, spoil := range map[string]func([]float64){
		"shifted": func(chain []float64) { floats.AddConst(1, chain) },
		"wide":    func(chain []float64) { floats.Scale(3, chain) },
		"narrow":  func(chain []float64) { floats.Scale(0.1, chain) },
	} {
		t.Run(name, func(t *testing.T) {
			rng := seeded()
			good, bad := normal.chains(rng, 4, 500), normal.chains(rng, 4, 500)
			spoil(bad[2])
			expectWarning(t, summarize(t, good, bad).Check(0), ChainsDisagree, "chain 3 disagrees with the rest on x.2")
		})
	}
	drifting := normal.chains(seeded(), 1, 1000)
	floats.AddConst(1, drifting[0][:500])
	expectWarning(t, summarize(t, drifting).Check(0), ChainsDisagree, "two halves")
}

func TestFrozenChainsHaveFewEffectiveSamples(t *testing.T) {
	for frozen := 1; frozen <= 4; frozen++ {
		chains := normal.chains(seeded(), 4, 1000)
		for c := 4 - frozen; c < 4; c++ {
			chains[c] = slices.Repeat(chains[c][:1], 1000)
		}
		summary := summarize(t, chains)
		expectWarning(t, summary.Check(0), ChainStuck, "for 1000 of its 1000 draws")
		if ess := summary.ESS(); !(ess < MinESS) {
			t.Errorf("%d frozen chains: %.0f effective samples", frozen, ess)
		}
	}
	still := slices.Repeat([]float64{2}, 100)
	expectWarning(t, summarize(t, [][]float64{still, still}).Check(0), ChainStuck, "chain 1 stayed")
}

func TestHoldIsJudgedAgainstItsOwnChain(t *testing.T) {
	chains := normal.chains(seeded(), 2, 5000)
	chains[0] = chains[0][:200]
	clear(chains[1][1000:1050])
	if warnings := summarize(t, chains).Check(0); warnings != nil {
		t.Errorf("a hold of 1%%: %v", warnings)
	}
	clear(chains[1][1000:1500])
	expectWarning(t, summarize(t, chains).Check(0), ChainStuck, "chain 2 stayed at one point for 500 of its 5000")
}

func TestGeneratedColumnsNeitherFailNorHideStuckChain(t *testing.T) {
	rng := seeded()
	position, generated := normal.chains(rng, 4, 500), autoregressive(0.9999).chains(rng, 4, 500)
	warnings := func() []Warning {
		d := NewDraws(4, []target.Variable{{Name: "x"}, {Name: "y", Generated: true}})
		fill(t, d, [][][]float64{position, generated})
		return summaryOf(t, d, 1).Check(0)
	}
	if got := warnings(); got != nil {
		t.Errorf("got %v", got)
	}
	clear(position[1][:100])
	expectWarning(t, warnings(), ChainStuck, "chain 2")
}

func TestGoodChainsSeldomFail(t *testing.T) {
	const runs, columns, rate = 40, 100, 0.01
	rng, alarms := seeded(), 0
	processes := []process{normal, autoregressive(0.5), rotating(1.5, 1.5), exponential, student(3)}
	for run := range runs {
		all := make([][][]float64, columns)
		for j := range all {
			all[j] = processes[j%len(processes)].chains(rng, 2<<(run%3), 2000/(2<<(run%3)))
		}
		if warnings := summarize(t, all...).Check(0); warnings != nil {
			t.Log(warnings)
			alarms++
		}
	}
	if chance := (distuv.Binomial{N: runs, P: rate}).Survival(float64(alarms - 1)); chance < 1e-3 {
		t.Errorf("%d of %d good runs failed, too many for a rate of %g", alarms, runs, rate)
	}
}
