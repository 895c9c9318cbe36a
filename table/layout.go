package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// noSeparator is the separator of a file with one column.
const noSeparator = '\x1f'

// A record is one row of a file that is not empty.
type record struct {
	cells []string // without surrounding space; valid until the next record is read
	line  int
}

// records yields the rows of text, with an error for each whose quotes are broken.
func records(text []byte, separator rune) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
		reader.TrimLeadingSpace = separator != '\t' // which also makes a run of spaces one separator
		for {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if broken, ok := errors.AsType[*csv.ParseError](err); ok {
				err = fmt.Errorf("line %d has a stray quote: put the whole cell in quotes, and double those inside it",
					broken.StartLine)
				if !yield(record{line: broken.StartLine}, err) {
					return
				}
				continue
			}
			for i, cell := range cells {
				cells[i] = strings.TrimSpace(cell)
			}
			if separator == ' ' && len(cells) > 1 && cells[len(cells)-1] == "" && !endsInQuote(text[:reader.InputOffset()]) {
				cells = cells[:len(cells)-1]
			}
			if line, _ := reader.FieldPos(0); extent(cells) > 0 && !yield(record{cells, line}, nil) {
				return
			}
		}
	}
}

func endsInQuote(text []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(text, "\r\n"), []byte(`"`))
}

// extent returns the number of cells up to the last that is not empty.
func extent(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// distinct counts the different cells that are not empty.
func distinct(cells []string) int {
	different := slices.Compact(slices.Sorted(slices.Values(cells)))
	return len(slices.DeleteFunc(different, func(cell string) bool { return cell == "" }))
}

// A layout says how to read a file.
type layout struct {
	separator rune
	header    record // with an empty name for each column that has none, such as R's row names
	support   int    // how many of the first rows have the same width
	numbers   int    // how many of their cells are numbers
}

// findLayout tries each separator on the first rows.
func findLayout(text []byte) (layout, error) {
	var best layout
	for _, separator := range "\t;,|" {
		if l := tryLayout(text, separator); l.support > best.support {
			best = l
		}
	}
	// Spaces also occur in names and titles, so they must explain the file better in two ways.
	if l := tryLayout(text, ' '); best.support == 0 || l.numbers > best.numbers && l.header.line <= best.header.line {
		best = l
	}
	if best.support == 0 {
		best = tryLayout(text, noSeparator)
	}
	if best.support == 0 {
		return layout{}, errors.New("found no header: the first row of the table must name its columns")
	}
	return best, nil
}

// tryLayout returns a layout without support if the separator does not lead to a header.
func tryLayout(text []byte, separator rune) layout {
	const sampleRows = 200
	var sample []record
	counts, width, seen := map[int]int{}, 0, 0
	for r, err := range records(text, separator) {
		if seen++; seen > sampleRows {
			break
		}
		if err != nil { // perhaps in a title, or the wrong separator
			continue
		}
		n := len(r.cells)
		sample = append(sample, record{slices.Clone(r.cells), r.line})
		// A row of several cells outvotes a few lines of title, so that a short table is still found.
		if counts[n] += min(n, 2) * min(n, 2); counts[n] >= counts[width] {
			width = n
		}
	}
	if width < 2 && separator != noSeparator {
		return layout{}
	}
	at := findHeader(sample, width)
	if at < 0 {
		return layout{}
	}
	header, body := sample[at], sample[at+1:]
	if len(header.cells) == width-1 && hasRowNames(text, separator, body, width) {
		header.cells = slices.Insert(header.cells, 0, "")
	}
	l := layout{separator: separator, header: header, support: counts[width]}
	for _, r := range body {
		l.numbers += countNumbers(r)
	}
	return l
}

// findHeader returns the index of the row that names the columns, or -1. Above it may be a title, details of the
// export or names of groups of columns; of the rows before the data, it is the one with the most names.
func findHeader(sample []record, width int) int {
	header, most, numbers, used := -1, 0, 0, 0
	for _, r := range sample {
		if numbers += countNumbers(r); len(r.cells) == width {
			used = max(used, extent(r.cells))
		}
	}
	for i, r := range sample {
		names := distinct(r.cells)
		if r.cells[0] == "" { // the corner above row names
			names++
		}
		isData := countNumbers(r) > 0 && extent(r.cells) >= used
		switch {
		case isData && header < 0 && hasWord(r): // some names are numbers, such as years
			return i
		case isData, header >= 0 && numbers == 0 && names <= most:
			return header
		case countNumbers(r) > 0, !hasWord(r), names < min(used, 2):
		case len(r.cells) < width-1 && !isShortHeader(r, sample[i+1:], width):
		case names > most, names == most && r.line > sample[i-1].line+1:
			header, most = i, names
		}
	}
	return header
}

// isShortHeader reports whether r, though narrower than the rows below it, stands directly on them. Reading it as the
// header lets the error be about the widths.
func isShortHeader(r record, below []record, width int) bool {
	return len(below) > 0 && below[0].line == r.line+1 && len(below[0].cells) == width && countNumbers(below[0]) > 0
}

func countNumbers(r record) (n int) {
	for _, cell := range r.cells {
		if isNumber(cell) {
			n++
		}
	}
	return n
}

func hasWord(r record) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		return !isMissing(cell) && !isNumber(cell) && strings.ContainsFunc(cell, unicode.IsLetter)
	})
}

// hasRowNames reports whether the first cell of each row is a name that the header omits, as in R's write.table.
// Between commas, an extra cell may instead come from a decimal comma, so there the names must be quoted as R does.
func hasRowNames(text []byte, separator rune, body []record, width int) bool {
	var names []string
	for _, r := range body {
		names = append(names, r.cells[0])
	}
	return slices.ContainsFunc(body, func(r record) bool { return extent(r.cells) == width }) &&
		distinct(names) == len(names) &&
		(separator != ',' || bytes.Contains(text, []byte("\n\""+names[0]+"\",")))
}
