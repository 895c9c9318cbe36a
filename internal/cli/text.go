package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// printable keeps text that came from a user's data from steering the terminal or breaking a line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// count writes "1 chain" or "4 chains".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// fixed writes v with so many decimals, or a dash if it is not known.
func fixed(v float64, decimals int) string {
	if math.IsNaN(v) {
		return "-"
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// resolved writes v down to the place of scale's third significant digit.
func resolved(v, scale float64) string {
	const mostDecimals, largestPlain, mostDigits = 7, 1e10, 16
	if math.IsNaN(v) {
		return "-"
	}
	if !(scale > 0) || math.IsInf(scale, 0) || math.IsInf(v, 0) || v == 0 {
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
	place := int(math.Floor(math.Log10(scale))) - 2
	if -place <= mostDecimals && math.Abs(v) < largestPlain {
		return fixed(v, max(0, -place))
	}
	return strconv.FormatFloat(v, 'e', max(0, min(mostDigits, int(math.Floor(math.Log10(math.Abs(v))))-place)), 64)
}

// align makes a table of rows, with the first column set to the left and the rest to the right.
// Rows may be shorter than the first.
func align(rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		text.WriteString(row[0])
		padding := widths[0] - runewidth.StringWidth(row[0])
		for i, cell := range row[1:] {
			fmt.Fprintf(&text, "%*s", padding+2+widths[i+1], cell)
			padding = 0
		}
		text.WriteByte('\n')
	}
	return text.String()
}
