package design

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/model/glm/internal/formula"
	"github.com/gyre-sampler/gyre/table"
)

// A variable is a set of columns that a term multiplies with those of its other variables: one for numbers, several
// for a polynomial, and an indicator for each level of a factor.
type variable struct {
	labels  []string
	numbers [][]float64 // nil for a factor
	codes   []int32
}

func (v variable) isFactor() bool { return v.codes != nil }

// multiply multiplies dst by one of v's columns.
func (v variable) multiply(dst []float64, column int) {
	if !v.isFactor() {
		simd.Mul(dst, dst, v.numbers[column])
		return
	}
	for row, code := range v.codes {
		if int(code) != column {
			dst[row] = 0
		}
	}
}

// variable evaluates n. It returns a note if n looks like a mistake.
func (f *frame) variable(n *formula.Node) (v variable, note string, err error) {
	if n.Calls("poly") {
		v, err = f.polynomial(n)
		return v, "", err
	}
	c, err := f.evaluate(n)
	if err != nil {
		return variable{}, "", err
	}
	if c.Codes == nil {
		return variable{labels: []string{c.Name}, numbers: [][]float64{c.Numbers}}, "", nil
	}
	c = withoutUnusedLevels(c)
	v.codes = c.Codes
	for _, level := range c.Levels {
		v.labels = append(v.labels, c.Name+level)
	}
	return v, doubtAbout(c), nil
}

func doubtAbout(factor table.Column) string {
	levels := factor.Levels
	if len(levels) == 1 {
		return fmt.Sprintf("%s is constant: its only level is %q, so there is none to compare it with",
			factor.Name, levels[0])
	}
	if len(levels) > 10 && 2*len(levels) > factor.Len() {
		return fmt.Sprintf("%s is read as %d categories, such as %q, in only %d rows: is it a label, a date or a "+
			"number with its unit?", factor.Name, len(levels), levels[0], factor.Len())
	}
	const usualRows = 20
	counts := make([]int, len(levels))
	for _, code := range factor.Codes {
		counts[code]++
	}
	if lone := slices.Index(counts, 1); lone >= 0 && slices.Sorted(slices.Values(counts))[len(counts)/2] >= usualRows {
		return fmt.Sprintf("%s is %q in one row only, which gives it a level of its own: is it mistyped?",
			factor.Name, levels[lone])
	}
	return ""
}

// polynomial evaluates poly(x, degree): orthonormal polynomials as in R, or plain powers with raw = TRUE.
func (f *frame) polynomial(n *formula.Node) (variable, error) {
	const maxDegree = 20
	args, err := matchArguments(n, "x degree raw?")
	if err != nil {
		return variable{}, err
	}
	raw, err := truthValue(args[2], false)
	if err != nil {
		return variable{}, err
	}
	degree, _ := strconv.Atoi(args[1].String())
	if degree < 1 || degree > maxDegree {
		return variable{}, args[1].Errorf("the degree must be a whole number from 1 to %d", maxDegree)
	}
	x, err := f.numbers(args[0])
	if err != nil {
		return variable{}, err
	}
	powers := simd.NewMatrix(degree+1, len(x))
	simd.Affine(powers.Row(0), 0, x, 1)
	var v variable
	for k := range degree + 1 {
		if k > 0 {
			simd.Mul(powers.Row(k), powers.Row(k-1), x)
			v.labels, v.numbers = append(v.labels, n.String()+strconv.Itoa(k)), append(v.numbers, powers.Row(k))
		}
		if !raw && !Orthonormalize(powers.Row(k), powers.Slice(0, k), make([]float64, k+1)) {
			return variable{}, n.Errorf("the degree must be below the number of distinct values of %s", args[0])
		}
	}
	return v, nil
}
