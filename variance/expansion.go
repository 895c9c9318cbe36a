package variance

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/observable"
)

// A term adds share·exp(−rate·t) to a covariance.
type term struct{ share, rate complex128 }

// A band is the terms of one degree that turn at one frequency ω ≥ 0. It adds to the lag covariance the real part of
// weight·exp(−iμωt) times their sum.
type band struct {
	degree            int
	frequency, weight float64
	terms             []term
	ends              []complex128 // exp(−rate·T) for each term, if there is a horizon T
}

var errTooManyTerms = errors.New("the polynomial has too many products of modes to list")

// expand writes the lag covariance of a polynomial as a sum of exponentials. A product of modes α has the share
// (∂ᵅf along their right vectors)(∂ᵅf along their left vectors)/α!.
func expand(parts []*observable.Part, d decomposition, replicas gaussian.Replicas) ([]band, error) {
	const maxFactors, maxWork = 1e7, 1e10
	var expanders []*expander
	factors, work := 0.0, 0.0
	for _, v := range d.variants {
		e := newExpander(v)
		for _, part := range parts {
			products, derivative := 1.0, part.Directional()
			for order := range part.Degree() {
				products *= float64(len(e.modes)+order) / float64(order+1)
				work += products * float64(derivative.Work(order))
			}
			factors += products * float64(part.Degree())
		}
		if expanders = append(expanders, e); factors > maxFactors || work > maxWork {
			return nil, errTooManyTerms
		}
	}
	var bands []band
	for _, part := range parts {
		found := map[int64]*band{}
		for _, e := range expanders {
			e.degree, e.bands = part.Degree(), found
			e.derivatives = [2]*observable.Directional{part.Directional(), part.Directional()}
			e.descend(0, product{factor: e.weight})
		}
		for _, b := range found {
			bands = append(bands, b.observed(replicas)...)
		}
	}
	slices.SortFunc(bands, func(a, b band) int {
		return cmp.Or(cmp.Compare(a.degree, b.degree), cmp.Compare(a.frequency, b.frequency))
	})
	return bands, nil
}

// observed spreads the band of one unrotated copy over the frequencies of two replicas (M10).
func (b band) observed(replicas gaussian.Replicas) (bands []band) {
	if replicas == gaussian.NoReplicas {
		return []band{b}
	}
	for frequency, share := range replicaShares(b.degree, replicas) {
		if share > 0 {
			bands = append(bands, band{degree: b.degree, frequency: float64(frequency), weight: share, terms: b.terms})
		}
	}
	return bands
}

// replicaShares returns the share of degree n's variance at each frequency ±ω, indexed by ω.
func replicaShares(n int, replicas gaussian.Replicas) []float64 {
	shares := make([]float64, n+1)
	binomial := math.Ldexp(1, -n)
	for k := range n + 1 {
		omega := max(n-2*k, 2*k-n)
		switch {
		case replicas == gaussian.OneReplica, omega%4 == 0:
			shares[omega] += binomial
		case n%2 == 1:
			shares[omega] += binomial / 2
		}
		binomial *= float64(n-k) / float64(k+1)
	}
	return shares
}

// An expander walks through the products of one variant's modes.
type expander struct {
	modes   []mode            // with their conjugates
	vectors [2]linalg.Complex // their right and left vectors
	weight  float64
	gap     float64 // between frequencies that count as different

	degree      int
	derivatives [2]*observable.Directional
	bands       map[int64]*band
	parts       []float64
	dots        [2][4][]float64
}

func newExpander(v variant) *expander {
	e := &expander{weight: v.weight, gap: math.SmallestNonzeroFloat64}
	conjugate := func(z []complex128) []complex128 {
		z = slices.Clone(z)
		for i := range z {
			z[i] = cmplx.Conj(z[i])
		}
		return z
	}
	for _, m := range v.modes {
		if e.modes, e.gap = append(e.modes, m), max(e.gap, sameFrequency*m.speed); m.paired {
			e.modes = append(e.modes, mode{cmplx.Conj(m.rate), -m.speed, conjugate(m.right), conjugate(m.left), true})
		}
	}
	forms := len(v.modes[0].right)
	e.parts = make([]float64, 2*forms)
	for side := range 2 {
		e.vectors[side] = linalg.NewComplex(len(e.modes), forms)
		for j, m := range e.modes {
			for a, z := range m.side(side) {
				e.vectors[side].Set(j, a, z)
			}
		}
		for i := range e.dots[side] {
			e.dots[side][i] = make([]float64, len(e.modes))
		}
	}
	return e
}

func (m mode) side(side int) []complex128 {
	if side == 0 {
		return m.right
	}
	return m.left
}

// A product is the modes chosen so far, in ascending order.
type product struct {
	last, repeats int
	rate          complex128
	frequency     float64
	factor        float64
}

func (p product) times(j int, m *mode) product {
	if j != p.last {
		p.repeats = 0
	}
	return product{j, p.repeats + 1, p.rate + m.rate, p.frequency + m.speed, p.factor / float64(p.repeats+1)}
}

// descend extends a product of the given number of modes, along whose vectors f has been differentiated.
func (e *expander) descend(order int, p product) {
	if order == e.degree-1 {
		e.finish(p)
		return
	}
	for j := p.last; j < len(e.modes); j++ {
		for side, derivative := range e.derivatives {
			derivative.Take(order, e.modes[j].side(side))
		}
		e.descend(order+1, p.times(j, &e.modes[j]))
	}
}

// finish takes the last derivative along all remaining modes at once.
func (e *expander) finish(p product) {
	count, degree := len(e.modes), e.degree
	re, im := e.parts[:len(e.parts)/2], e.parts[len(e.parts)/2:]
	for side, vectors := range e.vectors {
		e.derivatives[side].Linear(re, im)
		for i, m := range [2]linalg.Matrix{vectors.Re.Slice(p.last, count), vectors.Im.Slice(p.last, count)} {
			m.MulVec(e.dots[side][2*i][p.last:], re)
			m.MulVec(e.dots[side][2*i+1][p.last:], im)
		}
	}
	var b *band
	lastKey := int64(-1)
	for j := p.last; j < count; j++ {
		whole := p.times(j, &e.modes[j])
		share := complex(whole.factor, 0)
		for _, dots := range &e.dots {
			share *= complex(dots[0][j]-dots[3][j], dots[1][j]+dots[2][j])
		}
		key := int64(math.Round(whole.frequency / e.gap / float64(degree)))
		if key < 0 || share == 0 { // a negative frequency is the conjugate of a positive one
			continue
		}
		if key != lastKey {
			if b, lastKey = e.bands[key], key; b == nil {
				if b = (&band{degree: degree, frequency: whole.frequency, weight: 2}); key == 0 {
					b.frequency, b.weight = 0, 1
				}
				e.bands[key] = b
			}
		}
		b.terms = append(b.terms, term{share, whole.rate})
	}
}
