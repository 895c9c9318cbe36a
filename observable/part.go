package observable

import (
	"cmp"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// maxWork bounds the operations that one covariance or one set of weights may take: a few seconds' worth.
const maxWork = 2e9

// hermiteForm returns the polynomial whose monomials, read as Wick products of normals with the given correlations,
// add up to the terms. That is exp(Δ/2) of them, with Δ = Σ correlation(i, j) ∂ᵢ∂ⱼ. For independent variables a Wick
// product is a product of Hermite polynomials.
func hermiteForm(terms []term[float64], correlation func(i, j int) float64) ([]term[float64], error) {
	var sum collector[float64]
	for k := 1.0; len(terms) > 0; k++ {
		var next collector[float64]
		for _, t := range terms {
			sum.add(t.monomial, t.coefficient)
			for i, m := range t.powers {
				once := t.without(i)
				for j, n := range once.powers {
					if rho := correlation(t.at(i), once.at(j)); rho != 0 {
						next.add(once.without(j), t.coefficient*float64(m*n)*rho/(2*k))
					}
				}
			}
			if len(sum.terms)+len(next.terms) > MaxTerms {
				return nil, errTooManyTerms
			}
		}
		terms = next.result()
	}
	return sum.result(), nil
}

// A Part is the share of a polynomial in one Hermite degree. Parts of different degrees are uncorrelated at all lags.
type Part struct {
	degree, forms int
	terms         []term[float64] // sorted
	plan          func() *plan
}

func newPart(terms []term[float64], forms int) *Part {
	slices.SortFunc(terms, func(a, b term[float64]) int { return cmp.Compare(a.monomial, b.monomial) })
	p := &Part{degree: terms[0].degree(), forms: forms, terms: terms}
	p.plan = sync.OnceValue(p.newPlan)
	return p
}

// Degree returns the Hermite degree.
func (p *Part) Degree() int { return p.degree }

// Terms yields each Wick product, as the forms that it multiplies, in order and with repeats, and its coefficient.
func (p *Part) Terms(yield func(forms []int, coefficient float64) bool) {
	for _, t := range p.terms {
		if !yield(t.variables(), t.coefficient) {
			return
		}
	}
}

// A plan computes the covariance of a part P with itself. By Wick's theorem that is P(D) applied to P, where
// Dᵢ = Σⱼ Rᵢⱼ∂ⱼ. Terms of P(D) that begin alike share their first derivatives.
type plan struct {
	levels []level
	work   float64
	spare  sync.Pool // of *[][]float64
}

// A level takes the derivatives of order k to those of order k+1, which have size coefficients.
type level struct {
	edges []edge
	size  int
}

// An edge says that the derivative by a form of the monomial at from is power times the monomial at to.
type edge struct{ from, to, form, power int32 }

// newPlan returns a plan with no levels if the work is too much.
func (p *Part) newPlan() *plan {
	pl := &plan{}
	current := p.terms
	for k := range p.degree {
		var next collector[float64]
		var edges []edge
		for from, t := range current {
			for place, power := range t.powers {
				edges = append(edges, edge{int32(from), int32(next.add(t.without(place), 0)), int32(t.at(place)), int32(power)})
			}
			if len(next.terms) > MaxTerms {
				return &plan{work: 2 * maxWork}
			}
		}
		prefixes := 1
		for i := 1; i < len(p.terms); i++ {
			if p.terms[i].monomial[:2*k+2] != p.terms[i-1].monomial[:2*k+2] {
				prefixes++
			}
		}
		if pl.work += float64(prefixes) * float64(len(edges)+4); pl.work > maxWork {
			return &plan{work: pl.work}
		}
		pl.levels, current = append(pl.levels, level{edges, len(next.terms)}), next.terms
	}
	return pl
}

// Covariance returns the covariance of the part at two times, given r = Cov(y_t, y_0).
func (p *Part) Covariance(r *mat.Dense) float64 { return p.taylor(r)[0] }

// taylor takes up to three Taylor coefficients of R in some parameter, and returns as many of the covariance.
func (p *Part) taylor(r ...*mat.Dense) (sum [3]float64) {
	pl := p.plan()
	// space[3k+a] holds Taylor coefficient a of the derivative of order k that is in hand.
	space, ok := pl.spare.Get().(*[][]float64)
	if !ok {
		space = p.newSpace(pl)
	}
	defer pl.spare.Put(space)
	var descend func(terms []term[float64], k int)
	descend = func(terms []term[float64], k int) {
		in, out := (*space)[3*k:], (*space)[3*k+3:]
		for form, run := range branches(terms, k) {
			for a := range r {
				clear(out[a])
				for b := range a + 1 {
					row, from, to := r[b].RawRowView(form), in[a-b], out[a]
					for _, e := range pl.levels[k].edges {
						to[e.to] += float64(e.power) * row[e.form] * from[e.from]
					}
				}
			}
			if k+1 < p.degree {
				descend(run, k+1)
				continue
			}
			for a := range r {
				sum[a] += run[0].coefficient * out[a][0]
			}
		}
	}
	descend(p.terms, 0)
	return sum
}

func (p *Part) newSpace(pl *plan) *[][]float64 {
	var space [][]float64
	for _, l := range slices.Concat([]level{{size: len(p.terms)}}, pl.levels) {
		space = append(space, make([]float64, l.size), make([]float64, l.size), make([]float64, l.size))
	}
	for i, t := range p.terms {
		space[0][i] = t.coefficient
	}
	return &space
}

// along takes Taylor coefficients of the correlations of X with the forms, and returns those of the part's
// polynomial at these. Times n!, that is the part's covariance with the Hermite polynomial Heₙ(X).
func (p *Part) along(correlation func(a, form int) float64, orders int) (sum [3]float64) {
	for _, t := range p.terms {
		product := [3]float64{t.coefficient}
		for k := range p.degree {
			for a := orders - 1; a >= 0; a-- {
				product[a] *= correlation(0, t.at(k))
				for b := 1; b <= a; b++ {
					product[a] += product[a-b] * correlation(b, t.at(k))
				}
			}
		}
		for a := range orders {
			sum[a] += product[a]
		}
	}
	return sum
}
