package matrixfile

import (
	"fmt"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/sparse"
)

// A dump is the output of gmx dump -mtx: a line that names the storage, a line of dimensions, and then every entry,
// even of a matrix that was stored sparse.
type dump struct {
	*lineScanner
	dim    int
	sparse bool
}

// findDump looks for the dimensions: the first line of numbers, if it is two equal sizes of 3 or more, and the next
// line has more cells than that one.
func findDump(text []byte) (d dump, found bool) {
	for s := opening(text); s.nextData(); {
		d.sparse = d.sparse || strings.HasPrefix(s.text, "Sparse matrix storage format")
		if countNumbers(s.cells) < len(s.cells) {
			continue
		}
		d.dim, _ = strconv.Atoi(s.cells[0])
		if len(s.cells) != 2 || s.cells[0] != s.cells[1] || d.dim < 3 {
			break
		}
		if dimensions := s; s.nextData() && len(s.cells) > 2 {
			d.lineScanner = dimensions.from(text)
			return d, true
		}
		break
	}
	return d, false
}

func (d dump) parse() (mat.Matrix, error) {
	cutShort := fmt.Errorf("the file ends before the %d rows that line %d gives: export it again", d.dim, d.line)
	if d.dim > len(d.rest)/len("0 ")/d.dim {
		return nil, cutShort
	}
	var (
		entries []sparse.Entry
		dense   *mat.Dense
	)
	const largestDense = 4096 // GROMACS also calls a matrix full that is mostly zeros
	if !d.sparse && d.dim <= largestDense {
		dense = mat.NewDense(d.dim, d.dim, nil)
	}
	for i := range d.dim {
		if !d.nextRow() {
			return nil, cutShort
		}
		if len(d.cells) != d.dim {
			return nil, fmt.Errorf("line %d has %d cells, but the matrix has %d columns", d.line, len(d.cells), d.dim)
		}
		for j, cell := range d.cells {
			if cell == "0" || cell == "-0" {
				continue
			}
			switch v, err := d.number(j); {
			case err != nil:
				return nil, err
			case dense != nil:
				dense.Set(i, j, v)
			case len(entries) == MaxEntries:
				return nil, errTooMany
			default:
				entries = append(entries, sparse.Entry{Row: i, Col: j, Value: v})
			}
		}
	}
	switch {
	case d.nextRow():
		return nil, fmt.Errorf("line %d comes after the last of %d rows: remove it", d.line, d.dim)
	case dense != nil:
		return Grid{Dense: dense}, nil
	}
	return sparse.New(d.dim, d.dim, entries)
}

// nextRow passes over the farewell that GROMACS writes to standard error.
func (d dump) nextRow() bool {
	for d.nextData() {
		if !strings.HasPrefix(d.text, "GROMACS reminds you") {
			return true
		}
	}
	return false
}
