package matrixfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/sparse"
)

// findMarket returns a scanner at the banner of a Matrix Market file, if this is one.
func findMarket(text []byte) (*lineScanner, bool) {
	for s := opening(text); s.next(); {
		if strings.Contains(strings.ToLower(s.text), "%matrixmarket") {
			return s.from(text), true
		}
	}
	return nil, false
}

// A market is a Matrix Market file whose header has been read.
type market struct {
	*lineScanner
	coordinate          bool
	mirror              float64 // the factor between an entry and its mirror image, or 0 if both are given
	rows, cols, entries int
}

func parseMarket(s *lineScanner) (mat.Matrix, error) {
	m := market{lineScanner: s}
	if err := m.readBanner(); err != nil {
		return nil, err
	}
	if err := m.readSize(); err != nil {
		return nil, err
	}
	read := m.readArray
	if m.coordinate {
		read = m.readCoordinates
	}
	a, err := read()
	if err == nil && m.nextData() {
		err = fmt.Errorf("line %d comes after the %d entries that the header gives: correct its count", m.line, m.entries)
	}
	return a, err
}

func (m *market) readBanner() error {
	words := strings.Fields(strings.ToLower(strings.TrimLeft(m.text, "% \t")))
	if len(words) != 5 || words[1] != "matrix" || words[2] != "coordinate" && words[2] != "array" {
		return errors.New("the Matrix Market banner must be like %%MatrixMarket matrix coordinate real general")
	}
	if !slices.Contains([]string{"real", "double", "integer", "unsigned-integer"}, words[3]) {
		return fmt.Errorf("the Matrix Market file is of the kind %.20q: give real numbers", words[3])
	}
	m.coordinate = words[2] == "coordinate"
	switch words[4] {
	case "general":
	case "symmetric", "hermitian":
		m.mirror = 1
	case "skew-symmetric":
		m.mirror = -1
	default:
		return fmt.Errorf("the Matrix Market symmetry is %.20q: give general, symmetric or skew-symmetric", words[4])
	}
	return nil
}

// readSize also checks that the file is long enough for its entries, so that room can then be made for them.
func (m *market) readSize() error {
	sizes, want, leastBytes := []*int{&m.rows, &m.cols}, "rows and columns", len("0\n")
	if m.coordinate {
		sizes, want, leastBytes = append(sizes, &m.entries), "rows, columns and entries", len("1 1 0\n")
	}
	valid := m.nextData() && len(m.cells) == len(sizes)
	for k := 0; valid && k < len(sizes); k++ {
		n, err := strconv.Atoi(m.cells[k])
		*sizes[k], valid = n, err == nil && n >= 0
	}
	switch {
	case !valid || min(m.rows, m.cols) < 1:
		return fmt.Errorf("line %d must give the numbers of %s", m.line, want)
	case m.mirror != 0 && m.rows != m.cols:
		return fmt.Errorf("the matrix has a symmetry, but is %d by %d: give a square one", m.rows, m.cols)
	case max(m.rows, m.cols) > sparse.MaxDim:
		return fmt.Errorf("the matrix is %d by %d: give at most %d rows and columns", m.rows, m.cols, sparse.MaxDim)
	case m.entries > MaxEntries, !m.coordinate && m.rows > MaxEntries/m.cols:
		return errTooMany
	case !m.coordinate && m.mirror == 0:
		m.entries = m.rows * m.cols
	case !m.coordinate:
		m.entries = m.rows * (m.rows + int(m.mirror)) / 2
	}
	if m.entries*leastBytes > len(m.rest)+1 {
		return m.cutShort()
	}
	return nil
}

func (m *market) cutShort() error {
	return fmt.Errorf("the file ends before the %d entries that its header gives: save it again", m.entries)
}

// nextValue moves to the next entry, and returns the last of its cells.
func (m *market) nextValue(cells int) (float64, error) {
	switch {
	case !m.nextData():
		return 0, m.cutShort()
	case len(m.cells) != cells:
		return 0, fmt.Errorf("line %d has %d cells, but an entry has %d", m.line, len(m.cells), cells)
	}
	return m.number(cells - 1)
}

// readArray reads by columns, and with a symmetry only the lower triangle.
func (m *market) readArray() (mat.Matrix, error) {
	a := mat.NewDense(m.rows, m.cols, nil)
	for j := range m.cols {
		first := 0
		if m.mirror != 0 {
			first = j + int(1-m.mirror)/2
		}
		for i := first; i < m.rows; i++ {
			v, err := m.nextValue(1)
			if err != nil {
				return nil, err
			}
			if a.Set(i, j, v); m.mirror != 0 {
				a.Set(j, i, m.mirror*v)
			}
		}
	}
	return Grid{Dense: a}, nil
}

func (m *market) readCoordinates() (mat.Matrix, error) {
	entries := make([]sparse.Entry, 0, m.entries)
	var above, below bool
	for range m.entries {
		v, err := m.nextValue(3)
		if err != nil {
			return nil, err
		}
		i, _ := strconv.Atoi(m.cells[0]) // 0 or out of range if it fails
		j, _ := strconv.Atoi(m.cells[1])
		above, below = above || i < j, below || i > j
		switch {
		case i < 1 || i > m.rows || j < 1 || j > m.cols:
			return nil, fmt.Errorf("line %d has the row %.20s and the column %.20s: count them from 1, up to %d and %d",
				m.line, m.cells[0], m.cells[1], m.rows, m.cols)
		case m.mirror != 0 && above && below:
			return nil, fmt.Errorf("line %d is in the other triangle than an earlier one: give only one triangle, or call "+
				"the matrix general", m.line)
		}
		entries = append(entries, sparse.Entry{Row: i - 1, Col: j - 1, Value: v})
		if m.mirror < 0 && i != j {
			entries = append(entries, sparse.Entry{Row: j - 1, Col: i - 1, Value: -v})
		}
	}
	if m.mirror > 0 {
		return sparse.NewSymmetric(m.rows, entries)
	}
	return sparse.New(m.rows, m.cols, entries)
}
