package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gyre-sampler/gyre/estimate"
)

// print writes the sections that are not empty, with blank lines between them. Each ends in a newline.
func (env *environment) print(sections ...string) error {
	sections = slices.DeleteFunc(sections, func(s string) bool { return s == "" })
	_, err := io.WriteString(env.stdout, strings.Join(sections, "\n"))
	return err
}

func (env *environment) printJSON(object any) error {
	encoder := json.NewEncoder(env.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object)
}

// A number is null in JSON if it is not finite.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}

// printable keeps text that came from a user's data from steering the terminal or breaking a line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// findings are what both a run and its saved files show.
type findings struct {
	summary  estimate.Summary
	warnings []estimate.Warning
	notes    []string
}

// verdict returns a command's outcome, given that of printing its findings.
func (f findings) verdict(printErr error) error {
	if printErr == nil && len(f.warnings) > 0 {
		return errFailedCheck
	}
	return printErr
}

func (f findings) size() string {
	return count(f.summary.Chains, "chain") + " of " + count(f.summary.Draws, "draw")
}

func (f findings) remarks() string {
	var text strings.Builder
	for _, note := range f.notes {
		fmt.Fprintln(&text, "Note:", printable(note))
	}
	for _, warning := range f.warnings {
		fmt.Fprintln(&text, "Warning:", printable(warning.Message))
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
