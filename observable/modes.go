package observable

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
)

// modes are complex coordinates of unit variance, each of which the rotation multiplies by a phase.
type modes struct {
	frequencies []float64
	forms       [][]term[complex128] // each form, as a sum of modes
}

func newModes(forms linalg.Matrix, j *gaussian.Skew) *modes {
	m := &modes{forms: make([][]term[complex128], forms.Rows)}
	planes := slices.Clone(j.Planes())
	slices.SortStableFunc(planes, func(a, b gaussian.Plane) int { return cmp.Compare(a.Speed, b.Speed) })
	var basis [][]float64
	for _, p := range planes {
		basis = append(basis, p.U, p.V)
	}
	turned := inBasis(forms, append(basis, j.Kernel()...))
	block := func(count int, at func(row []float64, k int) complex128) [][]complex128 {
		rows := make([][]complex128, forms.Rows)
		for i := range rows {
			for k := range count {
				rows[i] = append(rows[i], at(turned.Row(i), k))
			}
		}
		return narrowed(rows)
	}
	for start, end := 0, 0; start < len(planes); start = end {
		for end < len(planes) && planes[end].Speed == planes[start].Speed {
			end++
		}
		rows := block(end-start, func(row []float64, k int) complex128 {
			return complex(row[2*(start+k)]/math.Sqrt2, row[2*(start+k)+1]/math.Sqrt2)
		})
		m.add(planes[start].Speed, rows, func(c complex128) complex128 { return c })
		m.add(-planes[start].Speed, rows, cmplx.Conj)
	}
	kernel := block(len(j.Kernel()), func(row []float64, k int) complex128 { return complex(row[2*len(planes)+k], 0) })
	m.add(0, kernel, func(c complex128) complex128 { return c })
	return m
}

// inBasis returns the products of the forms with the vectors. It skips zeros, as J is often given by its planes.
func inBasis(forms linalg.Matrix, vectors [][]float64) linalg.Matrix {
	columns, products := linalg.Transpose(forms), linalg.New(len(vectors), forms.Rows)
	for k, vector := range vectors {
		for i, c := range vector {
			if c != 0 {
				floats.AddScaled(products.Row(k), c, columns.Row(i))
			}
		}
	}
	return linalg.Transpose(products)
}

// add makes a mode of each column.
func (m *modes) add(frequency float64, rows [][]complex128, value func(complex128) complex128) {
	for k := range rows[0] {
		mode := newMonomial(len(m.frequencies))
		m.frequencies = append(m.frequencies, frequency)
		for i, row := range rows {
			if row[k] != 0 {
				m.forms[i] = append(m.forms[i], term[complex128]{mode, value(row[k])})
			}
		}
	}
}

// narrowed returns the rows in an orthonormal basis of their span, if they are fewer than their length. Any basis
// serves among modes of one frequency, so a few forms need only a few modes however large the system is.
func narrowed(rows [][]complex128) [][]complex128 {
	if len(rows) >= len(rows[0]) {
		return rows
	}
	var basis [][]complex128
	narrow := make([][]complex128, len(rows))
	for i, row := range rows {
		narrow[i] = make([]complex128, len(rows))
		for range 2 { // once is not enough when the forms are nearly dependent
			for k, b := range basis {
				if c := cmplxs.Dot(b, row); c != 0 {
					cmplxs.AddScaled(row, -c, b)
					narrow[i][k] += c
				}
			}
		}
		if norm := cmplxs.Norm(row, 2); norm > 1e-15 {
			cmplxs.ScaleReal(1/norm, row)
			narrow[i][len(basis)], basis = complex(norm, 0), append(basis, row)
		}
	}
	return narrow
}

// maxSubstitutions bounds the terms that are collected in finding the weights of one part.
const maxSubstitutions = 2_000_000

// weights returns those of a part, in which frequencies may repeat, unless they are too many.
func (m *modes) weights(p *Part, gap float64) (weights Weights, ok bool) {
	first := p.terms[0]
	switch {
	case len(p.terms) == 1 && first.at(0) == first.at(p.degree-1):
		return m.powerWeights(first, gap)
	case p.degree == 2 && len(p.terms) > 8 && len(m.forms[first.at(0)]) > 8:
		return m.quadraticWeights(p), true
	}
	for _, t := range p.terms { // see what is hopeless before spending the budget on it
		products := 1.0
		for place, power := range t.powers {
			for k := range power {
				products *= float64(len(m.forms[t.at(place)])+k) / float64(k+1)
			}
		}
		if products > maxSubstitutions {
			return nil, false
		}
	}
	return m.substituted(p)
}

// powerWeights serves a power of one form. Its frequency is a sum of independent draws from those of the form.
func (m *modes) powerWeights(t term[float64], gap float64) (weights Weights, ok bool) {
	norm := t.coefficient * math.Sqrt(factorial(t.degree()))
	weights, budget := Weights{{t.degree(), 0, norm * norm}}, maxSubstitutions
	for range t.degree() {
		if budget -= len(weights) * len(m.forms[t.at(0)]); budget < 0 {
			return nil, false
		}
		var next Weights
		place := map[int64]int{} // by frequency, in units of gap: most repeat, and need no sorting
		for _, mode := range m.forms[t.at(0)] {
			share := real(mode.coefficient * cmplx.Conj(mode.coefficient))
			for _, w := range weights {
				frequency := math.Abs(w.Frequency + m.frequencies[mode.at(0)])
				key := int64(frequency / max(gap, math.SmallestNonzeroFloat64))
				k, ok := place[key]
				if !ok {
					k, place[key] = len(next), len(next)
					next = append(next, Weight{w.Degree, frequency, 0})
				}
				next[k].Value += w.Value * share
			}
		}
		weights = merged(next, gap)
	}
	return weights, true
}

// substituted returns one weight for each product of modes in the part.
func (m *modes) substituted(p *Part) (weights Weights, ok bool) {
	budget := maxSubstitutions
	var substitute func(terms []term[float64], k int) []term[complex128] // by Horner's rule
	substitute = func(terms []term[float64], k int) []term[complex128] {
		if k == p.degree {
			return []term[complex128]{{"", complex(terms[0].coefficient, 0)}}
		}
		var sum collector[complex128]
		for form, run := range branches(terms, k) {
			rest := substitute(run, k+1)
			if budget -= len(rest) * len(m.forms[form]); budget < 0 {
				return nil
			}
			for _, t := range rest {
				for _, mode := range m.forms[form] {
					sum.add(t.with(mode.monomial), t.coefficient*mode.coefficient)
				}
			}
		}
		return sum.result()
	}
	terms := substitute(p.terms, 0)
	if budget < 0 {
		return nil, false
	}
	weights = make(Weights, len(terms))
	for i, t := range terms {
		norm, frequency := cmplx.Abs(t.coefficient), 0.0
		for place, power := range t.powers {
			norm *= math.Sqrt(factorial(power))
			frequency += float64(power) * m.frequencies[t.at(place)]
		}
		weights[i] = Weight{p.degree, math.Abs(frequency), norm * norm}
	}
	return weights, true
}

// quadraticWeights serves a dense part of degree 2, by products of matrices.
func (m *modes) quadraticWeights(p *Part) (weights Weights) {
	n := len(m.frequencies)
	parts := linalg.New(2*n, len(m.forms)) // the real parts of the modes' coefficients, then the imaginary
	for i, y := range m.forms {
		for _, t := range y {
			parts.Row(t.at(0))[i], parts.Row(n + t.at(0))[i] = real(t.coefficient), imag(t.coefficient)
		}
	}
	h := linalg.Congruence(parts, p.matrix())
	for i := range n {
		for j := range i + 1 {
			re, im := h.Row(i)[j]-h.Row(n + i)[n+j], h.Row(i)[n+j]+h.Row(n + i)[j]
			value := 4 * (re*re + im*im)
			if i == j {
				value /= 2
			}
			weights = append(weights, Weight{2, math.Abs(m.frequencies[i] + m.frequencies[j]), value})
		}
	}
	return weights
}
