package matrixfile

import (
	"fmt"
	"math"
	"strings"

	"github.com/gyre-sampler/gyre/internal/delimited"
)

// A lineScanner goes through a format whose cells are separated by spaces, and are never quoted.
type lineScanner struct {
	rest  string
	line  int // counted from 1
	text  string
	cells []string
}

// next moves to the next line, and reports whether there is one.
func (s *lineScanner) next() bool {
	if s.rest == "" {
		return false
	}
	s.text, s.rest, _ = strings.Cut(s.rest, "\n")
	s.line, s.cells = s.line+1, s.cells[:0]
	for cell := range strings.FieldsSeq(s.text) {
		s.cells = append(s.cells, cell)
	}
	return true
}

// nextData is like next, but passes over empty lines and comments.
func (s *lineScanner) nextData() bool {
	for s.next() {
		if len(s.cells) > 0 && !isComment(s.cells[0]) {
			return true
		}
	}
	return false
}

func (s *lineScanner) number(k int) (float64, error) { return finite(s.cells[k], s.line, k) }

// finite reads the cell with the index k in a line.
func finite(cell string, line, k int) (float64, error) {
	value, ok := delimited.Number(cell)
	if !ok || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("line %d has %.20q in cell %d, which is not a finite number", line, cell, k+1)
	}
	return value, nil
}

// opening returns a scanner of no more of the text than a preamble can take up.
func opening(text []byte) lineScanner {
	const preambleBytes = 1 << 13
	return lineScanner{rest: string(text[:min(len(text), preambleBytes)])}
}

// from returns a scanner of the whole text that is at the same line as s.
func (s *lineScanner) from(text []byte) *lineScanner {
	whole := &lineScanner{rest: string(text)}
	for range s.line {
		whole.next()
	}
	return whole
}
