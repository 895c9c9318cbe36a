package design

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gyre-sampler/gyre/model/glm/internal/formula"
	"github.com/gyre-sampler/gyre/table"
)

// A frame holds the columns that a formula uses, cut down to the rows that the model keeps.
type frame struct {
	data    *table.Table
	columns map[*formula.Node]table.Column // by the name in the formula that refers to each
	rows    []int32                        // of the table; nil if all are kept
}

// ErrMissing is wrapped in the error that counts the missing values of the columns that a formula uses.
var ErrMissing = errors.New("values are missing")

// newFrame looks up the columns in these expressions. If it drops rows, it returns a note on them.
func newFrame(data *table.Table, expressions []*formula.Node, dropMissing bool) (f *frame, note string, err error) {
	f = &frame{data: data, columns: map[*formula.Node]table.Column{}}
	var used []table.Column
	for _, n := range expressions {
		if used, err = f.lookUp(used, n, data.Column); err != nil {
			return nil, "", err
		}
	}
	incomplete, counts := f.findMissing(used)
	if counts == "" {
		return f, "", nil
	}
	if !dropMissing {
		return nil, "", fmt.Errorf("%w: %s: fill them in, or have those rows dropped", ErrMissing, counts)
	}
	for row, drop := range incomplete {
		if !drop {
			f.rows = append(f.rows, int32(row))
		}
	}
	if f.rows == nil {
		return nil, "", fmt.Errorf("no row is complete, as values are missing: %s", counts)
	}
	for n, c := range f.columns {
		c.Numbers, c.Codes = pick(c.Numbers, f.rows), pick(c.Codes, f.rows)
		f.columns[n] = c
	}
	return f, fmt.Sprintf("dropped %d of %d rows for missing values: %s", data.Len()-f.len(), data.Len(), counts), nil
}

// lookUp finds the columns that n names, and appends those that are new to used.
func (f *frame) lookUp(
	used []table.Column, n *formula.Node, find func(string) (table.Column, error),
) (_ []table.Column, err error) {
	if n.Kind == formula.Name {
		_, isConstant := constants[n.Text]
		if isConstant && !slices.Contains(f.data.Names(), n.Text) {
			return used, nil
		}
		c, err := find(n.Text)
		if err != nil {
			return nil, err
		}
		f.columns[n] = c
		if !slices.ContainsFunc(used, func(u table.Column) bool { return u.Name == c.Name }) {
			used = append(used, c)
		}
		return used, nil
	}
	find = f.data.Column
	if n.Calls("factor") || n.Calls("as.factor") || n.Calls("relevel") {
		find = f.data.Factor
	}
	for i, arg := range n.Args {
		if i > 0 && (n.Calls("poly") || n.Calls("scale")) && isTruthValue(arg) { // even if a column is named T
			continue
		}
		if used, err = f.lookUp(used, arg, find); err != nil {
			return nil, err
		}
	}
	return used, nil
}

func (f *frame) findMissing(columns []table.Column) (incomplete []bool, counts string) {
	incomplete = make([]bool, f.data.Len())
	var parts []string
	for _, c := range columns {
		count, first := 0, 0
		for row := range slices.Backward(incomplete) {
			if c.IsMissing(row) {
				incomplete[row], count, first = true, count+1, row
			}
		}
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d in %q (first on %s)", count, c.Name, f.data.Locate(first)))
		}
	}
	return incomplete, strings.Join(parts, ", ")
}

func pick[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

func (f *frame) len() int {
	if f.rows == nil {
		return f.data.Len()
	}
	return len(f.rows)
}

// locate says where a row of the frame is in the user's table.
func (f *frame) locate(row int) string {
	if f.rows != nil {
		row = int(f.rows[row])
	}
	return f.data.Locate(row)
}
