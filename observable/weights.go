package observable

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
)

// A Weight is the share of an observable's variance that has one Hermite degree n, and turns at ±ω times the rotation.
type Weight struct {
	Degree    int
	Frequency float64 // ω ≥ 0
	Value     float64 // a(n, ω) + a(n, −ω), or a(n, 0)
}

// Weights describe an observable in full as far as the scalar model is concerned: V(μ) = Σ Value·Sₙ(μω).
type Weights []Weight

// Check refuses weights that no observable has.
func (w Weights) Check() error {
	for i, a := range w {
		if a.Degree < 1 || !(a.Frequency >= 0 && finite(a.Frequency)) || !(a.Value >= 0 && finite(a.Value)) {
			return fmt.Errorf("weight %d has degree %d, frequency %g and value %g: the degree must be 1 or more, "+
				"and the others finite and not negative", i+1, a.Degree, a.Frequency, a.Value)
		}
	}
	return nil
}

// Variance returns Var f, the sum of the weights.
func (w Weights) Variance() (sum float64) {
	for _, a := range w {
		sum += a.Value
	}
	return sum
}

// ErrNoWeights is returned for an observable that has ridges, whose weights never end, or that uses the momentum.
var ErrNoWeights = errors.New("only a polynomial in the positions has a finite list of weights")

// Weights returns the weights of a polynomial under the rotation j of x, by ascending degree and frequency. The error
// wraps ErrTooLarge if there are too many to list; Covariance still serves then.
func (e *Expansion) Weights(j *gaussian.Skew) (Weights, error) {
	if len(e.ridges) > 0 || e.momentum {
		return nil, ErrNoWeights
	}
	if 2*j.Dim() != e.forms.Cols {
		return nil, fmt.Errorf("J has %d coordinates but the observable has %d", j.Dim(), e.forms.Cols/2)
	}
	modes := newModes(linalg.Block(e.forms, 0, 0, e.forms.Rows, j.Dim()), j)
	var all Weights
	for _, p := range e.parts {
		weights, err := modes.weights(p)
		if err != nil {
			return nil, err
		}
		all = append(all, merged(weights, 1e-12*float64(p.degree)*j.TopSpeed())...)
	}
	return all, nil
}

// merged joins the weights of one degree whose frequencies are within gap, and drops those that are only rounding.
func merged(w Weights, gap float64) (joined Weights) {
	slices.SortFunc(w, func(a, b Weight) int { return cmp.Compare(a.Frequency, b.Frequency) })
	for _, a := range w {
		if a.Frequency <= gap {
			a.Frequency = 0
		}
		if n := len(joined); n > 0 && a.Frequency-joined[n-1].Frequency <= gap {
			joined[n-1].Value += a.Value
		} else {
			joined = append(joined, a)
		}
	}
	least := 1e-29 * joined.Variance()
	return slices.DeleteFunc(joined, func(a Weight) bool { return a.Value <= least })
}

// modes are complex coordinates of unit variance, each of which the rotation multiplies by a phase.
type modes struct {
	frequencies []float64
	forms       [][]term[complex128] // each form, as a sum of modes
}

func newModes(forms linalg.Matrix, j *gaussian.Skew) *modes {
	m := &modes{forms: make([][]term[complex128], forms.Rows)}
	planes := slices.Clone(j.Planes())
	slices.SortStableFunc(planes, func(a, b gaussian.Plane) int { return cmp.Compare(a.Speed, b.Speed) })
	basis := linalg.Matrix{Rows: j.Dim(), Cols: j.Dim()}
	for _, p := range planes {
		basis.Data = append(append(basis.Data, p.U...), p.V...)
	}
	basis.Data = append(basis.Data, slices.Concat(j.Kernel()...)...)
	turned := linalg.MulTrans(forms, basis)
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

// weights returns one weight for each product of modes in the part.
func (m *modes) weights(p *Part) (Weights, error) {
	if p.degree == 2 && len(p.terms) > 8 && len(m.forms[p.terms[0].at(0)]) > 8 {
		return m.quadraticWeights(p), nil
	}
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
		return nil, fmt.Errorf("%w: its part of degree %d has too many frequencies to list", ErrTooLarge, p.degree)
	}
	weights := make(Weights, len(terms))
	for i, t := range terms {
		norm, frequency := cmplx.Abs(t.coefficient), 0.0
		for place, power := range t.powers {
			norm *= math.Sqrt(factorial(power))
			frequency += float64(power) * m.frequencies[t.at(place)]
		}
		weights[i] = Weight{p.degree, math.Abs(frequency), norm * norm}
	}
	return weights, nil
}

// quadraticWeights is weights for a dense part of degree 2, by products of matrices.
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
