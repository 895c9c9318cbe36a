package observable

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2/lexer"
)

// An interpreter turns a syntax tree into an observable. After a fault it keeps that, and yields zeros.
type interpreter struct {
	text  string
	shift int // added to the index of every coordinate, inside an ellipsis
	work  int // terms made so far
	err   error
}

// checked returns f, or records its fault at a place.
func (in *interpreter) checked(at lexer.Position, f Observable) Observable {
	if in.work += 1 + len(f.terms); in.work > 3*MaxTerms && f.err == nil {
		f.err = errTooManyTerms
	}
	if f.err != nil && in.err == nil {
		in.err = &ParseError{in.text, at.Offset, f.err}
	}
	if in.err != nil {
		return Observable{}
	}
	return f
}

func fault(format string, args ...any) Observable {
	return Observable{err: fmt.Errorf(format, args...)}
}

// comparison reads a < b < c as the product of two indicators.
func (in *interpreter) comparison(c *comparison) Observable {
	left := in.sum(c.First)
	if len(c.Rest) == 0 {
		return left
	}
	all := Constant(1)
	for _, r := range c.Rest {
		right := in.sum(r.Right)
		excess, step := left.minus(right), Step()
		if r.Operator[0] == '<' {
			excess = excess.Scale(-1)
		}
		if len(r.Operator) == 2 { // equality matters where a hinge is flat
			step.at = func(x float64) float64 { return 1 - unitStep(-x) }
		}
		all, left = in.checked(r.Pos, all.Times(Ridge(step, excess))), right
	}
	return all
}

var errEllipsis = errors.New("... must stand between two terms of a sum that differ only by a rise in their indices, " +
	"as in q1^2 + ... + q9^2")

func (in *interpreter) sum(s *sum) Observable {
	if len(s.Rest) == 0 {
		return in.product(s.First)
	}
	all := slices.Concat([]*summand{{Sign: "+", Product: s.First}}, s.Rest)
	var summands []Observable
	add := func(t *summand) { summands = append(summands, signed(in.product(t.Product), t.Sign)) }
	for k, t := range all {
		if !t.Ellipsis {
			add(t)
			continue
		}
		step, span := progression(all, k)
		if span == 0 {
			return in.checked(t.Pos, Observable{err: errEllipsis})
		}
		base := in.shift
		for in.shift += step; in.shift < base+span && in.err == nil; in.shift += step {
			add(all[k-1])
		}
		in.shift = base
	}
	return in.checked(s.Rest[0].Pos, Sum(summands...))
}

// progression returns the rise in the indices at each term, and across the ellipsis at k, or zeros if there is no
// clear pattern. Two like terms before the ellipsis set the step.
func progression(all []*summand, k int) (step, span int) {
	if k+1 == len(all) || all[k].Sign != all[k+1].Sign {
		return 0, 0
	}
	step, span = 1, rise(all[k-1], all[k+1])
	if k >= 2 {
		before := *all[k-2]
		before.Sign = all[k-1].Sign
		given := rise(&before, all[k-1])
		if given > 0 && all[k-2].Sign != before.Sign { // the signs may alternate
			return 0, 0
		}
		step = max(step, given)
	}
	if span%step != 0 {
		return 0, 0
	}
	return step, span
}

// rise returns the amount by which every index in b exceeds that in a, if they differ in no other way, or else 0.
func rise(a, b *summand) (amount int) {
	if a.Ellipsis || b.Ellipsis || a.Sign != b.Sign {
		return 0
	}
	alike := slices.EqualFunc(a.Product.words(), b.Product.words(), func(s, t lexer.Token) bool {
		letter, i, ok := coordinateName(s.Value)
		other, j, _ := coordinateName(t.Value)
		if !ok {
			return s.Value == t.Value
		}
		if amount == 0 {
			amount = j - i
		}
		return letter == other && j > i && j-i == amount
	})
	if !alike {
		return 0
	}
	return amount
}

func (p *product) words() []lexer.Token {
	return slices.DeleteFunc(slices.Clone(p.Tokens), func(t lexer.Token) bool { return strings.TrimSpace(t.Value) == "" })
}

func signed(f Observable, signs ...string) Observable {
	if strings.Count(strings.Join(signs, ""), "-")%2 == 1 {
		return f.Scale(-1)
	}
	return f
}

func (in *interpreter) product(p *product) Observable {
	f := in.power(p.First)
	for _, next := range p.Rest {
		g := in.power(next.Power)
		if next.Operator == "/" {
			if c, ok := g.Value(); ok && c == 0 {
				return in.checked(next.Pos, fault("this divides by 0"))
			}
			g = raised(g, -1)
		}
		f = in.checked(next.Pos, f.Times(g))
	}
	return f
}

func (in *interpreter) power(p *power) Observable {
	var f Observable
	operands := slices.Concat([]*operand{p.Base}, p.Exponents)
	for k, o := range slices.Backward(operands) {
		base := in.checked(o.Pos, in.operand(o))
		if k < len(p.Exponents) {
			base = in.checked(operands[k+1].Pos, exponentiate(base, f))
		}
		f = signed(base, o.Signs...)
	}
	return f
}

func exponentiate(base, exponent Observable) Observable {
	if n, ok := exponent.Value(); ok {
		return raised(base, n)
	}
	if c, ok := base.Value(); ok && c > 0 {
		return Ridge(Exp(), exponent.Scale(math.Log(c)))
	}
	return fault("a power needs a constant exponent, or a positive constant base")
}

func raised(f Observable, n float64) Observable {
	if _, ok := f.Value(); !ok && n >= 0 && n == math.Trunc(n) {
		return f.Power(int(min(n, 1e9)))
	}
	return Ridge(Function(func(x float64) float64 { return math.Pow(x, n) }), f)
}

var coordinatePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([qp])(?:_?(\d{1,9})|\[(\d{1,9})\])?$`)
})

// coordinateName returns the letter and the index, from 1, in a name such as q3.
func coordinateName(name string) (letter string, index int, ok bool) {
	match := coordinatePattern().FindStringSubmatch(strings.ToLower(name))
	if match == nil {
		return "", 0, false
	}
	index, err := strconv.Atoi(match[2] + match[3])
	if err != nil { // there are no digits
		index = 1
	}
	return match[1], index, true
}

// operand leaves the signs to the caller.
func (in *interpreter) operand(o *operand) Observable {
	name := strings.ToLower(o.Name)
	letter, index, isCoordinate := coordinateName(name)
	switch {
	case in.err != nil:
		return Observable{}
	case o.Number != "":
		value, err := strconv.ParseFloat(o.Number, 64)
		if err != nil {
			return fault("this number is too large")
		}
		return Constant(value)
	case o.Inner != nil:
		return in.comparison(o.Inner)
	case o.Arguments != nil && isCoordinate:
		return fault("write * between %s and the parenthesis", o.Name)
	case o.Arguments != nil:
		arguments := make([]Observable, len(o.Arguments))
		for k, a := range o.Arguments {
			arguments[k] = in.comparison(a)
		}
		return call(name, arguments)
	case name == "pi" || name == "π":
		return Constant(math.Pi)
	case !isCoordinate:
		return fault("unknown name: the positions are q1, q2, ... and the momenta p1, p2, ...; write products with *")
	case index == 0:
		return fault("coordinates count from 1")
	case index+in.shift > MaxForms:
		return fault("%w: an index is above %d", ErrTooLarge, MaxForms)
	case letter == "p":
		return Momentum(index + in.shift - 1)
	}
	return Position(index + in.shift - 1)
}

func call(name string, arguments []Observable) Observable {
	if name == "max" || name == "min" {
		if len(arguments) != 2 {
			return fault("%s takes two arguments", name)
		}
		a, b := arguments[0], arguments[1]
		if _, ok := a.Value(); ok {
			a, b = b, a
		}
		if name == "min" {
			return b.minus(Ridge(Hinge(), b.minus(a)))
		}
		return Sum(b, Ridge(Hinge(), a.minus(b)))
	}
	sign := Step()
	sign.at = func(x float64) float64 { return unitStep(x) - unitStep(-x) }
	g, ok := map[string]Profile{
		"abs": Abs(), "sign": sign, "exp": Exp(), "cos": Cos(), "sin": Sin(),
		"tanh": Function(math.Tanh), "log": Function(math.Log), "sqrt": Function(math.Sqrt),
		"logistic": Function(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
	}[name]
	switch {
	case !ok:
		return fault("unknown function: use abs, sign, min, max, exp, log, sqrt, sin, cos, tanh or logistic")
	case len(arguments) != 1:
		return fault("%s takes one argument", name)
	}
	return Ridge(g, arguments[0])
}
