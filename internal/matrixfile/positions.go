package matrixfile

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/gyre-sampler/gyre/internal/delimited"
)

// Positions returns x, y and z of each atom. The file is .xyz or .gro, of which the first frame is read, or a grid with
// three columns, one column or one row.
func Positions(path string) ([]float64, error) {
	return fromFile(path, func(content []byte) ([]float64, error) {
		if text, err := delimited.Decode(bytes.Clone(content)); err == nil { // Decode changes its argument
			if f, ok := findFrame(text); ok {
				return f.positions()
			}
		}
		g, err := parseGrid(content)
		if err != nil {
			return nil, err
		}
		if rows, cols := g.Dims(); cols != 3 && min(rows, cols) != 1 {
			return nil, fmt.Errorf("there are %d columns of numbers: give x, y and z, in one row for each atom", cols)
		}
		return g.RawMatrix().Data, nil
	})
}

// A frame is an .xyz or a .gro file, at the line of its first atom.
type frame struct {
	lineScanner
	atoms int
	gro   bool
}

// groLabels is the width of the names and numbers before the position in a line of a .gro file.
const groLabels = 20

// findFrame looks for a count of atoms and a title: in this order in .xyz, and in the other in .gro.
func findFrame(text []byte) (f frame, found bool) {
	f.rest = string(text)
	var counts [2]int
	for k := range counts {
		f.next()
		counts[k], _ = strconv.Atoi(strings.TrimSpace(f.text))
	}
	if !f.next() || len(f.cells) < 4 {
		return f, false
	}
	f.atoms = counts[0]
	if f.gro = counts[1] > 0 && len(f.cells) > 4 && len(f.text) > groLabels; f.gro {
		f.atoms = counts[1]
	}
	return f, f.atoms > 0
}

func (f frame) positions() (positions []float64, err error) {
	for atom := range f.atoms {
		if atom > 0 && !f.next() {
			return nil, fmt.Errorf("the file ends after %d of its %d atoms", atom, f.atoms)
		}
		first := 1
		if f.gro {
			f.cells, first = strings.Fields(f.text[min(groLabels, len(f.text)):]), 0
		}
		if len(f.cells) < first+3 {
			return nil, fmt.Errorf("line %d lacks x, y and z of atom %d", f.line, atom+1)
		}
		for k := range 3 {
			v, err := f.number(first + k)
			if err != nil {
				return nil, err
			}
			positions = append(positions, v)
		}
	}
	return positions, nil
}
