package cli

import (
	"strings"

	"github.com/gyre-sampler/gyre/estimate"
)

// findings are what both a run and its saved files show.
type findings struct {
	summary  estimate.Summary
	warnings []estimate.Warning
	notes    []string
}

func (f findings) size() string {
	return count(f.summary.Chains, "chain") + " of " + count(f.summary.Draws, "draw")
}

func (f findings) failed() bool { return len(f.warnings) > 0 }

func (f findings) remarks() string {
	var text strings.Builder
	for _, note := range f.notes {
		text.WriteString("Note: " + printable(note) + "\n")
	}
	for _, warning := range f.warnings {
		text.WriteString("Warning: " + printable(warning.Message) + "\n")
	}
	return text.String()
}

type findingsJSON struct {
	Parameters []parameterJSON `json:"parameters"`
	Chains     int             `json:"chains"`
	Draws      int             `json:"draws"`
	Warnings   []string        `json:"warnings"`
	Notes      []string        `json:"notes"`
}

type parameterJSON struct {
	Name        string `json:"name"`
	Column      string `json:"column"`
	Mean        number `json:"mean"`
	MeanSE      number `json:"mean_se"`
	SD          number `json:"sd"`
	Q05         number `json:"q05"`
	Q50         number `json:"q50"`
	Q95         number `json:"q95"`
	Q05SE       number `json:"q05_se"`
	Q50SE       number `json:"q50_se"`
	Q95SE       number `json:"q95_se"`
	ESSMean     number `json:"ess_mean"`
	ESSVar      number `json:"ess_var"`
	RHat        number `json:"rhat"`
	HeavyTailed bool   `json:"heavy_tailed"`
}

func (f findings) json() findingsJSON {
	j := findingsJSON{
		Chains: f.summary.Chains, Draws: f.summary.Draws,
		Parameters: []parameterJSON{}, Warnings: []string{}, Notes: append([]string{}, f.notes...), // never null
	}
	for _, c := range f.summary.Columns {
		j.Parameters = append(j.Parameters, parameterJSON{
			Name: c.String(), Column: c.Name, Mean: number(c.Mean), MeanSE: number(c.MeanSE), SD: number(c.SD),
			Q05: number(c.Q05.Value), Q50: number(c.Q50.Value), Q95: number(c.Q95.Value),
			Q05SE: number(c.Q05.SE), Q50SE: number(c.Q50.SE), Q95SE: number(c.Q95.SE),
			ESSMean: number(c.ESSMean), ESSVar: number(c.ESSVar), RHat: number(c.RHat), HeavyTailed: c.HeavyTailed(),
		})
	}
	for _, warning := range f.warnings {
		j.Warnings = append(j.Warnings, warning.Message)
	}
	return j
}
