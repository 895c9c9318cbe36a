package design

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/gyre-sampler/gyre/model/glm/internal/formula"
	"github.com/gyre-sampler/gyre/table"
)

// constants are the names that need no column. A column of the same name comes first.
var constants = map[string]float64{"pi": math.Pi, "TRUE": 1, "FALSE": 0}

var functions = map[string]func(float64) float64{
	"log": math.Log, "log2": math.Log2, "log10": math.Log10, "log1p": math.Log1p, "exp": math.Exp, "sqrt": math.Sqrt,
	"abs": math.Abs, "sin": math.Sin, "cos": math.Cos, "floor": math.Floor, "ceiling": math.Ceil,
	"round": math.RoundToEven, "qlogis": func(p float64) float64 { return math.Log(p / (1 - p)) },
	"as.numeric": func(x float64) float64 { return x },
}

// arithmetic holds the operators and functions of two numbers.
var arithmetic = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b }, "-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b }, "/": func(a, b float64) float64 { return a / b },
	"^": math.Pow, "pmin": math.Min, "pmax": math.Max,
	"log": func(x, base float64) float64 { return math.Log(x) / math.Log(base) },
}

var conditions = map[string]func(a, b float64) bool{
	"<": func(a, b float64) bool { return a < b }, "<=": func(a, b float64) bool { return a <= b },
	">": func(a, b float64) bool { return a > b }, ">=": func(a, b float64) bool { return a >= b },
	"==": func(a, b float64) bool { return a == b }, "!=": func(a, b float64) bool { return a != b },
	"&": func(a, b float64) bool { return a != 0 && b != 0 }, "|": func(a, b float64) bool { return a != 0 || b != 0 },
	"!": func(_, b float64) bool { return b == 0 },
}

// keywords holds the name that each function accepts for its second argument.
var keywords = map[string]string{"log": "base", "relevel": "ref"}

// evaluate returns the value of an expression in each row. Its numbers are finite, and may be the table's own memory.
func (f *frame) evaluate(n *formula.Node) (table.Column, error) {
	c, err := f.finite(n)
	c.Name = n.String()
	return c, err
}

func (f *frame) finite(n *formula.Node) (table.Column, error) {
	c, err := f.compute(n)
	if err != nil {
		return table.Column{}, err
	}
	for row, v := range c.Numbers {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return table.Column{}, fmt.Errorf("%s is %v on %s%s: every value must be finite",
				n, v, f.locate(row), f.inputs(n, row))
		}
	}
	return c, nil
}

// inputs describes the numbers from which n is computed in a row.
func (f *frame) inputs(n *formula.Node, row int) (text string) {
	for inner := range n.All() {
		if c := f.columns[inner]; inner != n && c.Numbers != nil {
			text += fmt.Sprintf(", where %s is %v", inner, c.Numbers[row])
		}
	}
	return text
}

// numbers is evaluate for an expression that must not be words.
func (f *frame) numbers(n *formula.Node) ([]float64, error) {
	c, err := f.finite(n)
	if err == nil && c.Numbers == nil {
		return nil, n.Errorf("%s has categories such as %q, where numbers are needed", n, c.Levels[c.Codes[0]])
	}
	return c.Numbers, err
}

func (f *frame) compute(n *formula.Node) (table.Column, error) {
	repeat := func(v float64) table.Column { return table.Column{Numbers: slices.Repeat([]float64{v}, f.len())} }
	switch n.Kind {
	case formula.Name:
		if c, ok := f.columns[n]; ok {
			return c, nil
		}
		return repeat(constants[n.Text]), nil
	case formula.Number:
		v, _ := strconv.ParseFloat(n.Text, 64) // overflow gives Inf, which the caller reports
		return repeat(v), nil
	case formula.Text:
		return table.Column{}, n.Errorf("text can only be compared with == or !=: put a column's name in backquotes")
	case formula.Dot:
		return table.Column{}, n.Errorf(". stands for all other columns only as a term")
	case formula.Operation:
		return f.operate(n)
	default:
		return f.call(n)
	}
}

func (f *frame) operate(n *formula.Node) (table.Column, error) {
	if n.Text == "==" || n.Text == "!=" {
		for i, arg := range n.Args {
			if arg.Kind == formula.Text {
				return f.compareWithLevel(n.Args[1-i], arg, n.Text == "==")
			}
		}
	}
	compute, condition := arithmetic[n.Text], conditions[n.Text]
	if compute == nil && condition == nil {
		return table.Column{}, n.Errorf("%s cannot be used inside a function", n.Text)
	}
	left := n.Args[0]
	if len(n.Args) == 1 { // a sign has zero on its left
		left = &formula.Node{Kind: formula.Number, Text: "0"}
	}
	a, err := f.numbers(left)
	if err != nil {
		return table.Column{}, err
	}
	b, err := f.numbers(n.Args[len(n.Args)-1])
	if err != nil {
		return table.Column{}, err
	}
	if condition != nil {
		return f.truths(func(row int) bool { return condition(a[row], b[row]) }), nil
	}
	return f.tabulate(func(row int) float64 { return compute(a[row], b[row]) }), nil
}

func (f *frame) tabulate(value func(row int) float64) table.Column {
	numbers := make([]float64, f.len())
	for row := range numbers {
		numbers[row] = value(row)
	}
	return table.Column{Numbers: numbers}
}

func (f *frame) truths(holds func(row int) bool) table.Column {
	c := table.Column{Numbers: make([]float64, f.len()), Codes: make([]int32, f.len()), Levels: []string{"FALSE", "TRUE"}}
	for row := range c.Codes {
		if holds(row) {
			c.Numbers[row], c.Codes[row] = 1, 1
		}
	}
	return c
}

func (f *frame) factor(n *formula.Node) (table.Column, error) {
	c, err := f.evaluate(n)
	if err != nil {
		return table.Column{}, err
	}
	return c.Factor()
}

// findLevel returns n as categories, and the code of the one that level names.
func (f *frame) findLevel(n, level *formula.Node) (table.Column, int32, error) {
	c, err := f.factor(n)
	if err != nil {
		return table.Column{}, 0, err
	}
	code := slices.Index(c.Levels, level.Text)
	if code < 0 || len(level.Args) > 0 {
		return table.Column{}, 0, level.Errorf("%s has no level %s: its levels begin %q",
			n, level, c.Levels[:min(len(c.Levels), 10)])
	}
	return c, int32(code), nil
}

func (f *frame) compareWithLevel(n, level *formula.Node, equal bool) (table.Column, error) {
	c, code, err := f.findLevel(n, level)
	if err != nil {
		return table.Column{}, err
	}
	return f.truths(func(row int) bool { return (c.Codes[row] == code) == equal }), nil
}

func (f *frame) call(n *formula.Node) (table.Column, error) {
	for i, arg := range n.Args {
		if arg.Keyword != "" && (i != 1 || arg.Keyword != keywords[n.Text]) {
			return table.Column{}, arg.Errorf("%s() takes no argument %q here", n.Text, arg.Keyword)
		}
	}
	switch one, two := len(n.Args) == 1, len(n.Args) == 2; {
	case one && (n.Text == "" || n.Text == "I"):
		return f.evaluate(n.Args[0])
	case one && (n.Text == "factor" || n.Text == "as.factor"):
		return f.factor(n.Args[0])
	case one && n.Text == "scale":
		return f.scale(n.Args[0])
	case one && functions[n.Text] != nil:
		x, err := f.numbers(n.Args[0])
		if err != nil {
			return table.Column{}, err
		}
		function := functions[n.Text]
		return f.tabulate(func(row int) float64 { return function(x[row]) }), nil
	case two && n.Text == "relevel":
		return f.relevel(n.Args[0], n.Args[1])
	case two && arithmetic[n.Text] != nil:
		return f.operate(n)
	}
	return table.Column{}, n.Errorf("cannot compute %s: the functions are %s, I, factor and scale of one argument; "+
		"log(x, base), pmin(x, y), pmax(x, y) and relevel(g, \"level\"); offset(x) and poly(x, degree) as terms; "+
		"and cbind(successes, failures) as the response", n, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
}

func (f *frame) scale(n *formula.Node) (table.Column, error) {
	x, err := f.numbers(n)
	if err != nil {
		return table.Column{}, err
	}
	if slices.Min(x) == slices.Max(x) {
		return table.Column{}, n.Errorf("%s is constant, so it cannot be scaled", n)
	}
	mean, sd := stat.MeanStdDev(x, nil)
	return f.tabulate(func(row int) float64 { return (x[row] - mean) / sd }), nil
}

// relevel moves one level to the front, where the others are compared with it.
func (f *frame) relevel(n, level *formula.Node) (table.Column, error) {
	c, first, err := f.findLevel(n, level)
	if err != nil {
		return table.Column{}, err
	}
	order := []int32{first}
	for code := range int32(len(c.Levels)) {
		if code != first {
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
