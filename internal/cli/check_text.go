package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gyre-sampler/gyre/safety"
)

// A verdictText puts a report into words.
type verdictText struct {
	safety.Report
	command *checkCommand
	rate    string
}

func (t verdictText) headline() string {
	meaning := "no rotation raises the variance of any observable"
	switch t.Verdict {
	case safety.Boundary:
		meaning = "the friction passes with nothing to spare, as far as its digits tell"
	case safety.Unsafe:
		meaning = "rotation can raise the variance of an observable"
	case safety.Undecided:
		meaning = t.Reason
	}
	return fmt.Sprintf("Verdict: %v (%s, %s)\n%s\n", t.Verdict, t.command.frictionName(), t.command.timing(),
		sentence(meaning))
}

func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }

func (t verdictText) frictions() string {
	if math.IsNaN(t.LeastScalar) {
		return ""
	}
	if math.IsInf(t.LeastScalar, 1) {
		return "No friction is safe with this scheme and step: take a shorter step, or use BAOAB.\n"
	}
	rows := [][]string{
		{"Least safe scalar friction", roundedUp(t.LeastScalar) + t.rate},
		{"Least safe multiple of this friction", roundedUp(t.LeastScale)},
	}
	if !math.IsNaN(t.Margin) {
		rows = append(rows, []string{"Margin (1 - that multiple)", fmt.Sprintf("%.3g", t.Margin)},
			[]string{"Tolerance of the margin", fmt.Sprintf("%.2g", t.Tolerance)})
	}
	return align(rows)
}

// roundedUp writes six digits, so that a least safe value is still safe when it is typed back in.
func roundedUp(v float64) string {
	const noise = 5e-14 // half of the least tolerance
	text := strconv.FormatFloat(v, 'g', 6, 64)
	if shown, _ := strconv.ParseFloat(text, 64); shown < v*(1-noise) {
		return strconv.FormatFloat(shown+math.Pow10(int(math.Floor(math.Log10(v)))-5), 'g', 6, 64)
	}
	return text
}

func (t verdictText) harm() string {
	const mostTerms = 8
	w := t.Witness
	if w == nil {
		return ""
	}
	name := fmt.Sprintf("a linear form in %d coordinates, which --json lists", len(w.Coefficients))
	if text := linearText(w.Coefficients, 10, mostTerms); text != nil {
		name = *text
	}
	rise := fmt.Sprintf("%.4g times as large", w.Rotated/w.Unrotated)
	if share := w.Rotated/w.Unrotated - 1; share < 1e-12 {
		rise = "larger by less than 1e-12 of itself"
	} else if share < 0.01 {
		rise = fmt.Sprintf("larger by %.2g of itself", share)
	}
	text := []string{
		"Witness: " + name,
		fmt.Sprintf("Its variance is %.6g without rotation and %.6g at the rotation %.6g%s: %s.",
			w.Unrotated, w.Rotated, w.Rotation, t.rate, rise),
	}
	end := roundedUp(w.HarmedBelow) + t.rate
	switch {
	case math.IsInf(w.Period, 1):
		text = append(text, "Rotations between 0 and "+end+" harm it. No stronger one harms a linear observable.")
	case w.HarmedBelow >= w.Period/2*(1-1e-12):
		text = append(text, fmt.Sprintf("Every rotation harms it, except the multiples of %.6g%s.", w.Period, t.rate))
	default:
		text = append(text, fmt.Sprintf(
			"Rotations between 0 and %s harm it, and so do those as near to a multiple of %.6g%s.", end, w.Period, t.rate))
	}
	switch {
	case !math.IsNaN(t.AllGainBeyond):
		text = append(text, "Beyond the rotation "+roundedUp(t.AllGainBeyond)+t.rate+
			" every observable gains, unless rotation leaves it unchanged.")
	case math.IsInf(w.Period, 1):
		text = append(text, "For other observables, no strength beyond which all gain is known here: try gyre variance.")
	}
	return lines(text)
}

// linearText writes a·q as --observable takes it, to so many digits or with -1 to all. It is nil if that is long.
func linearText(a []float64, digits, mostTerms int) *string {
	const noise = 1e-15
	var terms []string
	for i, v := range a {
		if math.Abs(v) <= noise {
			continue
		}
		if len(terms) == mostTerms {
			return nil
		}
		sign, factor := "+ ", strconv.FormatFloat(math.Abs(v), 'g', digits, 64)+"*"
		if v < 0 {
			sign = "- "
		}
		if factor == "1*" {
			factor = ""
		}
		terms = append(terms, fmt.Sprintf("%s%sq%d", sign, factor, i+1))
	}
	text := strings.TrimPrefix(strings.Join(terms, " "), "+ ")
	if rest, negative := strings.CutPrefix(text, "- "); negative {
		text = "-" + rest
	}
	return &text
}

func (t verdictText) notes() []string {
	notes := []string{}
	if t.Reason != "" && t.Verdict != safety.Undecided {
		notes = append(notes, sentence(t.Reason))
	}
	if t.Verdict == safety.Undecided && math.IsNaN(t.LeastScalar) {
		notes = append(notes, "Two replicas suit any system, and gyre variance computes this one as it is.")
	}
	if t.LeastScalar <= math.MaxFloat64 {
		notes = append(notes, "The least safe friction is a safety boundary, not the best friction.")
	}
	return notes
}
