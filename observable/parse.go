package observable

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Limits on the text of an observable.
const (
	MaxLength  = 1 << 20 // bytes
	MaxNesting = 50      // parentheses
)

type (
	comparison struct {
		First *sum        `parser:"@@"`
		Rest  []*relation `parser:"@@*"`
	}
	relation struct {
		Pos      lexer.Position
		Operator string `parser:"@('<' | '<=' | '>' | '>=')"`
		Right    *sum   `parser:"@@"`
	}
	sum struct {
		First *product   `parser:"@@"`
		Rest  []*summand `parser:"@@*"`
	}
	summand struct {
		Pos      lexer.Position
		Sign     string   `parser:"@('+' | '-')"`
		Ellipsis bool     `parser:"( @Ellipsis"`
		Product  *product `parser:"| @@ )"`
	}
	product struct {
		Tokens []lexer.Token
		First  *power    `parser:"@@"`
		Rest   []*factor `parser:"@@*"`
	}
	factor struct {
		Pos      lexer.Position
		Operator string `parser:"@('*' | '/')"`
		Power    *power `parser:"@@"`
	}
	// A power groups to the right, and binds more tightly than the signs before it.
	power struct {
		Base      *operand   `parser:"@@"`
		Exponents []*operand `parser:"(('^' | '**') @@)*"`
	}
	operand struct {
		Pos       lexer.Position
		Signs     []string      `parser:"@('-' | '+')*"`
		Number    string        `parser:"( @Number"`
		Inner     *comparison   `parser:"| '(' @@ ')'"`
		Name      string        `parser:"| @Name"`
		Arguments []*comparison `parser:"  ( '(' @@ (',' @@)* ')' )? )"`
	}
)

var parser = sync.OnceValue(func() *participle.Parser[comparison] {
	return participle.MustBuild[comparison](participle.Elide("Space"), participle.UseLookahead(0),
		participle.Lexer(lexer.MustSimple([]lexer.SimpleRule{
			{Name: "Space", Pattern: `[\s\pZ]+`},
			{Name: "Ellipsis", Pattern: `\.\.\.|…`},
			{Name: "Number", Pattern: `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`},
			{Name: "Name", Pattern: `\pL[\pL\d_]*(?:\[\d+\])?`},
			{Name: "Mark", Pattern: `\*\*|[<>]=?|[-+*/^(),]`},
		})))
})

// A ParseError is a fault at one place in the text of an observable.
type ParseError struct {
	Text   string
	Offset int // in bytes
	Err    error
}

func (e *ParseError) Error() string {
	if e.Offset >= len(e.Text) {
		return fmt.Sprintf("at the end of the observable: %v", e.Err)
	}
	return fmt.Sprintf("at character %d of the observable (%q): %v",
		1+utf8.RuneCountInString(e.Text[:e.Offset]), fmt.Sprintf("%.16s", e.Text[e.Offset:]), e.Err)
}

func (e *ParseError) Unwrap() error { return e.Err }

// Parse reads an observable such as
//
//	q1^2*q2 - 0.5*q3      abs(q1 + 2*q2)      -1 < q1 < 1      max(q1 - 1, 0) + p2      (q1 + ... + q50)^40
//
// The coordinates are q1, q2, … and p1, p2, …, also written q_1 or q[1]; q and p alone are the first. A comparison is
// 1 where it holds and 0 elsewhere. The functions are abs, sign, min, max, exp, log, sqrt, sin, cos, tanh and
// logistic, and pi is known. In a sum, ... stands for the terms between two that differ only in their indices.
//
// A fault at one place is a [*ParseError].
func Parse(text string) (Observable, error) {
	if len(text) > MaxLength {
		return Observable{}, fmt.Errorf("%w: its text is longer than %d bytes", ErrTooLarge, MaxLength)
	}
	open := 0
	for offset, r := range text {
		switch r {
		case '(':
			open++
		case ')':
			open--
		}
		if open > MaxNesting {
			return Observable{}, &ParseError{text, offset, fmt.Errorf("parentheses nest more than %d deep", MaxNesting)}
		}
	}
	tree, err := parser().ParseString("", text)
	if fault, ok := errors.AsType[participle.Error](err); ok {
		offset := fault.Position().Offset
		return Observable{}, &ParseError{text, offset, errors.New(explain(text[offset:], open))}
	}
	if err != nil {
		return Observable{}, err
	}
	in := interpreter{text: text}
	f := in.comparison(tree)
	return f, in.err
}

// explain says what is wrong where the parser stopped, given how many parentheses are left open in all.
func explain(rest string, open int) string {
	switch {
	case rest == "" && open > 0:
		return "a ) is missing"
	case rest == "":
		return "a term is missing, such as q1"
	case rest[0] == ')' && open < 0:
		return "this ) has no ("
	case rest[0] == '|':
		return "write abs(q1) for an absolute value, and q1^2 + ... + q9^2 for a squared length"
	case rest[0] == '=' || rest[0] == '!':
		return "compare with < or >"
	case rest[0] == ',':
		return "a comma belongs between the arguments of min or max; write decimals with a point"
	case strings.HasPrefix(rest, "...") || strings.HasPrefix(rest, "…"):
		return errEllipsis.Error()
	case strings.ContainsAny(rest[:1], ")*/^<>"):
		return "a term is missing before this"
	}
	return "expected an operator such as + or *, as in 2*q1*q2"
}
