package observable

import (
	"errors"
	"slices"
)

// Limits on an observable.
const (
	MaxDegree = 100       // of a polynomial
	MaxTerms  = 1_000_000 // of a polynomial, multiplied out or in Hermite form
	MaxForms  = 16_384    // coordinates and other linear forms
	MaxRidges = 256
)

// ErrTooLarge is wrapped by the errors for an observable that is past a limit.
var ErrTooLarge = errors.New("the observable is too large")

// A monomial is a product of numbered variables: their numbers in ascending order, with repeats, two bytes each.
// As a string it can key a map, and sorts next to the monomials that begin as it does.
type monomial string

func newMonomial(variables ...int) monomial {
	slices.Sort(variables)
	bytes := make([]byte, 0, 2*len(variables))
	for _, v := range variables {
		bytes = append(bytes, byte(v>>8), byte(v))
	}
	return monomial(bytes)
}

func (m monomial) degree() int { return len(m) / 2 }

// at returns the variable that is factor k.
func (m monomial) at(k int) int { return int(m[2*k])<<8 | int(m[2*k+1]) }

func (m monomial) variables() []int {
	variables := make([]int, m.degree())
	for k := range variables {
		variables[k] = m.at(k)
	}
	return variables
}

// powers yields, for each distinct variable, the place of its first factor and its power.
func (m monomial) powers(yield func(place, power int) bool) {
	for start, end := 0, 0; start < m.degree(); start = end {
		for end < m.degree() && m.at(end) == m.at(start) {
			end++
		}
		if !yield(start, end-start) {
			return
		}
	}
}

func (m monomial) without(k int) monomial { return m[:2*k] + m[2*k+2:] }

// with returns m times a monomial of degree 1.
func (m monomial) with(variable monomial) monomial {
	k := len(m)
	for k > 0 && m[k-2:k] > variable {
		k -= 2
	}
	return m[:k] + variable + m[k:]
}

type scalar interface{ float64 | complex128 }

type term[T scalar] struct {
	monomial
	coefficient T
}

// A collector adds up like terms. It keeps them in order of arrival, so that rounding is the same on every run.
type collector[T scalar] struct {
	terms []term[T]
	place map[monomial]int
}

// add returns the place of the term.
func (c *collector[T]) add(m monomial, coefficient T) int {
	k, ok := c.place[m]
	if !ok {
		if c.place == nil {
			c.place = map[monomial]int{}
		}
		k, c.place[m] = len(c.terms), len(c.terms)
		c.terms = append(c.terms, term[T]{monomial: m})
	}
	c.terms[k].coefficient += coefficient
	return k
}

// result returns the terms that did not cancel, and ends the use of c.
func (c *collector[T]) result() []term[T] {
	return slices.DeleteFunc(c.terms, func(t term[T]) bool { return t.coefficient == 0 })
}

// branches yields the runs of sorted terms that have the same variable as factor k.
func branches(terms []term[float64], k int) func(yield func(variable int, run []term[float64]) bool) {
	return func(yield func(int, []term[float64]) bool) {
		for start, end := 0, 0; start < len(terms); start = end {
			variable := terms[start].at(k)
			for end < len(terms) && terms[end].at(k) == variable {
				end++
			}
			if !yield(variable, terms[start:end]) {
				return
			}
		}
	}
}

func factorial(n int) float64 {
	product := 1.0
	for k := 2; k <= n; k++ {
		product *= float64(k)
	}
	return product
}
