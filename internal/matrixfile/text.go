package matrixfile

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/delimited"
)

// rows yields the records that are not comments, without empty cells at their ends.
func rows(text []byte, separator rune) iter.Seq2[delimited.Record, error] {
	return func(yield func(delimited.Record, error) bool) {
		if separator == ' ' && bytes.IndexByte(text, '\t') >= 0 {
			text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
		}
		for r, err := range delimited.Records(text, separator) {
			r.Cells = r.Cells[:delimited.Extent(r.Cells)]
			if err == nil && isComment(r.Cells[0]) {
				continue
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// spreadsheetErrors begin as comments do, but stand in place of a number.
var spreadsheetErrors = []string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}

func isComment(first string) bool {
	return strings.IndexAny(first, "#%") == 0 && !slices.Contains(spreadsheetErrors, first) ||
		strings.HasPrefix(first, "```")
}

func isNumber(cell string) bool {
	_, ok := delimited.Number(cell)
	return ok
}

func countNumbers(cells []string) (n int) {
	for _, cell := range cells {
		if isNumber(cell) {
			n++
		}
	}
	return n
}

// sampleBytes is how much of a file is searched for its layout.
const sampleBytes = 1 << 20

// findLayout returns the separator that makes the most sense of the first rows, and the commonest number of cells in
// those that hold numbers.
func findLayout(text []byte) (separator rune, width int) {
	const sampleRows = 50
	sample, best := text[:min(len(text), sampleBytes)], math.MinInt
	for _, candidate := range "\t;,| " {
		score, seen, common, votes := 0, 0, 0, map[int]int{}
		for r := range rows(sample, candidate) {
			if seen++; seen > sampleRows {
				break
			}
			if n, numbers := len(r.Cells), countNumbers(r.Cells); numbers > 0 && 2*numbers >= n {
				score += 3*numbers - n
				if votes[n]++; votes[n] >= votes[common] {
					common = n
				}
			}
		}
		if common > 0 && score > best {
			separator, width, best = candidate, common, score
		}
	}
	return separator, width
}

// A textReader gathers a grid row by row.
type textReader struct {
	width   int // in cells, with any row name
	header  []string
	named   bool // the first cell of each row is its name
	names   []string
	values  []float64
	decimal decimalMarks

	quotedHeader int // see findQuotedHeader
	headerFromR  bool
}

// namesInQuotes matches a line that is all in quotes, above one that begins in quotes and ends without.
var namesInQuotes = regexp.MustCompile(`(?m)^".*"\r?\n".*[^"\s]\r?$`)

// findQuotedHeader returns the line of a header as R writes it, or 0. Only the quotes tell its names from numbers.
func findQuotedHeader(text []byte) int {
	text = text[:min(len(text), sampleBytes)]
	if bytes.IndexByte(text, '"') >= 0 {
		if at := namesInQuotes.FindIndex(text); at != nil {
			return 1 + bytes.Count(text[:at[0]], []byte("\n"))
		}
	}
	return 0
}

// isRHeader reports whether the record is a header over named rows: it has an empty corner, or is one cell short.
func (t *textReader) isRHeader(r delimited.Record) bool {
	n := len(r.Cells)
	return r.Line == t.quotedHeader && n > 0 && (n == t.width-1 || n == t.width && r.Cells[0] == "")
}

func parseText(text []byte) (Grid, error) {
	separator, width := findLayout(text)
	t := textReader{width: width, quotedHeader: findQuotedHeader(text)}
	t.values = make([]float64, 0, min(width*(1+bytes.Count(text, []byte("\n"))), len(text)/len("0 ")+1, MaxEntries))
	for r, err := range rows(text, max(separator, '\t')) {
		if width == 0 || len(t.values) == 0 && (err != nil || t.isHeading(r.Cells) || t.isRHeader(r)) {
			t.header, t.headerFromR = slices.Clone(r.Cells), t.isRHeader(r)
			continue
		}
		if err == nil {
			err = t.add(r)
		}
		if err != nil {
			return Grid{}, err
		}
	}
	if len(t.values) == 0 {
		return Grid{}, errors.New("found no rows of numbers: separate them by spaces, commas, semicolons or tabs")
	}
	if t.named {
		width--
	}
	g := Grid{Dense: mat.NewDense(len(t.values)/width, width, t.values), rows: t.names, header: t.header}
	if n := len(t.header); n == width || n == t.width {
		g.Columns = t.header[n-width:]
	}
	return g, t.decimal.check()
}

// isHeading reports whether a row above the numbers is a title or a header, rather than numbers with a fault.
func (t *textReader) isHeading(cells []string) bool {
	numbers := countNumbers(cells)
	if len(cells) == t.width {
		return numbers == 0 || cells[0] == "" && len(t.header) != t.width && isIndex(cells[1:])
	}
	return slices.ContainsFunc(cells, func(cell string) bool {
		return !isNumber(cell) && strings.ContainsFunc(cell, unicode.IsLetter)
	}) || numbers == 0
}

// isIndex reports whether the cells are 0, 1, 2, ... or 1, 2, 3, ..., as pandas names columns.
func isIndex(cells []string) bool {
	first, err := strconv.Atoi(cells[0])
	for k, cell := range cells {
		if cell != strconv.Itoa(first+k) {
			return false
		}
	}
	return err == nil && (first == 0 || first == 1)
}

func (t *textReader) add(r delimited.Record) error {
	cells := r.Cells
	if len(cells) != t.width {
		return fmt.Errorf("line %d has %d cells, but other rows have %d: give every entry, and nothing below the last row",
			r.Line, len(cells), t.width)
	}
	if len(t.values) > MaxEntries {
		return errTooMany
	}
	if t.headerFromR {
		t.named = true
	} else if len(t.values) == 0 {
		t.named = t.width > 1 && (!isNumber(cells[0]) || len(t.header) == t.width && t.header[0] == "")
		if t.named && len(t.header) == t.width && isIndex(t.header[1:]) && isNumber(cells[0]) && cells[0] != t.header[1] {
			return errors.New("the first row begins with an empty cell, but the rows are not numbered as the columns are")
		}
	}
	if t.named {
		// Names that are numbers need a header to show it. Otherwise the first "name" was a mistyped number.
		if !t.headerFromR && len(t.names) > 0 && isNumber(cells[0]) && !isNumber(t.names[0]) {
			return fmt.Errorf("the first row begins with %.20q, which is not a number", t.names[0])
		}
		t.names, cells = append(t.names, strings.Clone(cells[0])), cells[1:]
	}
	for k, cell := range cells {
		value, err := finite(cell, r.Line, k+t.width-len(cells))
		if err != nil {
			return err
		}
		t.decimal.see(cell)
		t.values = append(t.values, value)
	}
	return nil
}

// decimalMarks finds out whether the commas in numbers mark decimals.
type decimalMarks struct {
	point, comma string // the first cell with each
	proved       bool   // some comma cannot separate thousands
}

func (d *decimalMarks) see(cell string) {
	if d.point == "" && strings.Contains(cell, ".") {
		d.point = cell
	}
	if !d.proved && strings.Contains(cell, ",") {
		d.comma, d.proved = cell, !delimited.CouldBeThousands(cell)
	}
}

func (d *decimalMarks) check() error {
	switch {
	case d.comma != "" && d.point != "":
		return fmt.Errorf("both %s and %s occur: use one decimal mark, and no thousands separators", d.point, d.comma)
	case d.comma != "" && !d.proved:
		return fmt.Errorf("the comma in %s may mark decimals or thousands: remove thousands separators, or write one "+
			"more decimal place", d.comma)
	}
	return nil
}
