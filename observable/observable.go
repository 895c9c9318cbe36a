package observable

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// An Observable is a function of the position and the momentum. It never changes, and is safe for concurrent use.
// The zero value is the constant 0.
//
// A fault in building one, such as a product that cannot be computed exactly, passes to all that are built from it.
// [Observable.Err] and [Observable.Expand] report it.
type Observable struct {
	forms  []form // the variables of terms and ridges
	terms  []term[float64]
	ridges []ridge
	err    error
}

// A form is a linear function of the coordinates. Entries ascend, and the first coefficient is 1, so that parallel
// forms are equal.
type form []entry

// An entry's coordinate is 2i for qᵢ, and 2i+1 for pᵢ.
type entry struct {
	coordinate  int
	coefficient float64
}

// A ridge is a multiple of a profile of a form.
type ridge struct {
	form    int
	scale   float64
	profile Profile
}

// Constant returns the observable that is always c.
func Constant(c float64) Observable {
	var b builder
	b.terms.add("", c)
	return b.result()
}

// Position returns qᵢ, counting from 0.
func Position(i int) Observable { return coordinate(2 * i) }

// Momentum returns pᵢ, counting from 0.
func Momentum(i int) Observable { return coordinate(2*i + 1) }

func coordinate(c int) Observable {
	if c < 0 {
		return Observable{err: errors.New("a coordinate has a negative index")}
	}
	return Observable{forms: []form{{{c, 1}}}, terms: []term[float64]{{newMonomial(0), 1}}}
}

// Linear returns a·q.
func Linear(a ...float64) Observable {
	var b builder
	for i, c := range a {
		if c != 0 {
			b.terms.add(newMonomial(b.position(i)), c)
		}
	}
	return b.result()
}

// Quadratic returns qᵀAq.
func Quadratic(a mat.Matrix) Observable {
	var b builder
	rows, cols := a.Dims()
	for i := range rows {
		for j := range cols {
			if c := a.At(i, j); c != 0 {
				b.terms.add(newMonomial(b.position(i), b.position(j)), c)
			}
		}
	}
	return b.result()
}

// A Term is Coefficient times the product of variable i to the power Powers[i].
type Term struct {
	Coefficient float64
	Powers      []int
}

// Polynomial returns the sum of the terms, whose variables are the positions.
func Polynomial(terms ...Term) Observable {
	var b builder
	for _, t := range terms {
		var variables []int
		for i, power := range t.Powers {
			if err := checkDegree(power); err != nil {
				return Observable{err: err}
			}
			for range power {
				variables = append(variables, b.position(i))
			}
		}
		b.terms.add(newMonomial(variables...), t.Coefficient)
	}
	return b.result()
}

func checkDegree(degree int) error {
	switch {
	case degree < 0:
		return fmt.Errorf("a power is %d: give 0 or more", degree)
	case degree > MaxDegree:
		return fmt.Errorf("%w: it has degree %d, and the limit is %d", ErrTooLarge, degree, MaxDegree)
	}
	return nil
}

// Err returns the first fault in building f, if there was one.
func (f Observable) Err() error { return f.err }

// Dim returns the least number of coordinates that a system must have for f.
func (f Observable) Dim() (dim int) {
	for _, y := range f.forms {
		dim = max(dim, y[len(y)-1].coordinate/2+1)
	}
	return dim
}

// UsesMomentum reports whether f depends on p. The paper's orderings hold only for observables that do not.
func (f Observable) UsesMomentum() bool {
	return slices.ContainsFunc(f.forms, func(y form) bool {
		return slices.ContainsFunc(y, func(e entry) bool { return e.coordinate%2 == 1 })
	})
}

// At returns f(q, p). q must have at least Dim entries, and so must p if f uses it.
func (f Observable) At(q, p []float64) (sum float64) {
	state := [2][]float64{q, p}
	values := make([]float64, 0, 64) // on the stack, for all but very wide observables
	for _, y := range f.forms {
		value := 0.0
		for _, e := range y {
			value += e.coefficient * state[e.coordinate&1][e.coordinate>>1]
		}
		values = append(values, value)
	}
	for _, t := range f.terms {
		sum += t.valueAt(values) * t.coefficient
	}
	for _, r := range f.ridges {
		sum += r.scale * r.profile.at(values[r.form])
	}
	return sum
}

func (m monomial) valueAt(values []float64) float64 {
	product := 1.0
	for k := range m.degree() {
		product *= values[m.at(k)]
	}
	return product
}

// degree returns the degree of the polynomial part.
func (f Observable) degree() (degree int) {
	for _, t := range f.terms {
		degree = max(degree, t.degree())
	}
	return degree
}

// Value returns the value of f, if it is a constant.
func (f Observable) Value() (value float64, ok bool) {
	if f.err != nil || f.degree() > 0 || len(f.ridges) > 0 {
		return 0, false
	}
	if len(f.terms) > 0 {
		value = f.terms[0].coefficient
	}
	return value, true
}
