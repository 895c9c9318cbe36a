package design

import (
	"slices"

	"github.com/gyre-sampler/gyre/model/glm/internal/formula"
	"github.com/gyre-sampler/gyre/table"
)

// findLevels returns n as categories, and the codes of those that levels names: one, several in c(), or none if nil.
func (f *frame) findLevels(n, levels *formula.Node) (c table.Column, codes []int32, err error) {
	if c, err = f.evaluate(n); err == nil {
		c, err = c.Factor()
	}
	if err != nil || levels == nil {
		return c, nil, err
	}
	named := []*formula.Node{levels}
	if levels.Calls("c") {
		named = levels.Args
	}
	for _, level := range named {
		text := level.String()
		if level.Kind == formula.Text {
			text = level.Text
		}
		code := int32(slices.Index(c.Levels, text))
		if code < 0 {
			return c, nil, level.Errorf("%s has no level %s: its levels begin %q",
				n, level, c.Levels[:min(len(c.Levels), 10)])
		}
		if !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return c, codes, nil
}

// isAmong tests whether each row is one of the levels or, if want is false, none of them.
func (f *frame) isAmong(n, levels *formula.Node, want bool) (table.Column, error) {
	c, codes, err := f.findLevels(n, levels)
	if err != nil {
		return table.Column{}, err
	}
	return f.truths(func(row int) bool { return slices.Contains(codes, c.Codes[row]) == want }), nil
}

// factor evaluates factor(x, levels). R would make a row missing if its level is not listed, which hides a slip.
func (f *frame) factor(args []*formula.Node) (table.Column, error) {
	c, order, err := f.findLevels(args[0], args[1])
	if err != nil || args[1] == nil {
		return c, err
	}
	if row := slices.IndexFunc(c.Codes, func(code int32) bool { return !slices.Contains(order, code) }); row >= 0 {
		return c, args[1].Errorf("%s is %q on %s, which is not among these levels: list them all",
			args[0], c.Levels[c.Codes[row]], f.locate(row))
	}
	return withLevels(c, order), nil
}

// relevel evaluates relevel(x, ref), which moves one level to the front, where the others are compared with it.
func (f *frame) relevel(args []*formula.Node) (table.Column, error) {
	c, order, err := f.findLevels(args[0], args[1])
	if err != nil {
		return table.Column{}, err
	}
	front := len(order)
	for code := range int32(len(c.Levels)) {
		if !slices.Contains(order[:front], code) {
			order = append(order, code)
		}
	}
	return withLevels(c, order), nil
}

// withLevels returns c with these of its levels, in this order. They must include all that occur.
func withLevels(c table.Column, order []int32) table.Column {
	recode := make([]int32, len(c.Levels))
	for code, old := range order {
		recode[old] = int32(code)
	}
	c.Levels, c.Codes = pick(c.Levels, order), pick(recode, c.Codes)
	return c
}

// withoutUnusedLevels drops the levels that no row has, as R's model frames do.
func withoutUnusedLevels(c table.Column) table.Column {
	occurs := make([]bool, len(c.Levels))
	for _, code := range c.Codes {
		occurs[code] = true
	}
	var order []int32
	for code, used := range occurs {
		if used {
			order = append(order, int32(code))
		}
	}
	if len(order) == len(c.Levels) {
		return c
	}
	return withLevels(c, order)
}
