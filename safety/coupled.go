package safety

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
)

// coupled is the criterion for any friction, in continuous time or under a splitting. In the notation of scheme.go,
// the spectrum at y is at most that at 0 exactly when
//
//	T ≤ G + yC,  where T = LG⁻¹ + G⁻¹L − (e L G⁻¹ L if the scheme averages) and C = G⁻¹ − eG.
//
// C is positive, so y = 0 decides. The test is the top eigenvalue of G^−½ T G^−½, which is 1 at the boundary, where
// the difference G − T would be nothing but rounding.
type coupled struct {
	options     Options
	frequencies []float64
	friction    linalg.Symmetric
	spring      linalg.Operator // L, in the basis of the friction's eigenvectors
}

func newCoupled(options Options, frequencies []float64, friction linalg.Symmetric) *coupled {
	l := diagonalOf(frequencies, func(frequency float64) float64 {
		l, _ := options.spring(frequency)
		return l
	})
	spring := linalg.MulTrans(linalg.MulTrans(friction.Vectors, l), friction.Vectors)
	return &coupled{options, frequencies, friction, linalg.SymmetricOperator(spring)}
}

func (c *coupled) frictions() []float64 { return c.friction.Values }

// dampings returns the eigenvalues of G and of C, for a multiple of the friction.
func (c *coupled) dampings(scale float64) (g, slack []float64) {
	for _, friction := range c.friction.Values {
		damping, cosh := c.options.damping(scale*friction), math.Cosh(c.options.Step*scale*friction/2)
		g, slack = append(g, damping), append(slack, 1/(damping*cosh*cosh))
	}
	return g, slack
}

// top returns the largest vᵀTv / vᵀ(G + yC)v, and a function that gives its v.
func (c *coupled) top(scale, y float64) (float64, func() []float64, error) {
	const products = 3000
	g, slack := c.dampings(scale)
	d, averaging := len(g), c.options.averaging()
	inverse, weight := make([]float64, d), make([]float64, d)
	for i := range g {
		inverse[i], weight[i] = 1/g[i], 1/math.Sqrt(g[i]+y*slack[i])
	}
	v, first := make([]float64, d), make([]float64, d)
	e, err := linalg.NewExtremes(linalg.Operator{Dim: d, Apply: func(dst, x []float64) {
		simd.Mul(v, x, weight)
		c.spring.Apply(first, v)
		simd.Mul(first, first, inverse)
		simd.Mul(v, v, inverse)
		simd.Combine(v, 1, v, -averaging, first)
		c.spring.Apply(dst, v)
		simd.Combine(dst, 1, dst, 1, first)
		simd.Mul(dst, dst, weight)
	}}, products)
	return e.Top, func() []float64 {
		v := e.Vector()
		simd.Mul(v, v, weight)
		return v
	}, err
}

func (c *coupled) leastScale() (float64, error) {
	excess := func(scale float64) (float64, error) {
		ratio, _, err := c.top(scale, 0)
		return math.Log(ratio) / 2, err
	}
	switch {
	case c.options.Step == 0:
		logarithm, err := excess(1)
		return math.Exp(logarithm), err
	case math.IsInf(c.options.threshold(slices.Max(c.frequencies)), 1):
		return math.Inf(1), nil
	}
	return nearestRoot(excess)
}

// harm finds the last y at which any linear observable is harmed, by Newton's method (Dinkelbach 1967). With v the
// direction that fails up to there, the observable Q(0)v is harmed all the way, because for any a and positive Q,
// aᵀQ⁻¹a ≥ 2aᵀv − vᵀQv.
func (c *coupled) harm() (harm, error) {
	g, slack := c.dampings(1)
	var v []float64
	y := 0.0
	for range 50 {
		ratio, vector, err := c.top(1, y)
		if err != nil {
			return harm{}, err
		}
		if !(ratio > 1) {
			break
		}
		v = vector()
		spare := 0.0
		for i, x := range v {
			spare += slack[i] * x * x
		}
		step := (ratio - 1) / spare // vᵀ(G + yC)v is 1
		if y += step; y >= c.options.lastY() || step <= 1e-9*y {
			break
		}
	}
	if v == nil {
		return harm{}, nil
	}
	return c.measure(v, g, y)
}

// measure works on the normal modes, where Q is accurate however far apart the frequencies are.
func (c *coupled) measure(v, g []float64, last float64) (h harm, err error) {
	o, d := c.options, len(v)
	own := linalg.Symmetric{Values: g, Vectors: c.friction.Vectors}
	damping, inverse := own.Map(func(g float64) float64 { return g }), own.Map(func(g float64) float64 { return 1 / g })
	l, w, lv, form := make([]float64, d), make([]float64, d), make([]float64, d), make([]float64, d)
	for i, frequency := range c.frequencies {
		l[i], w[i] = o.spring(frequency)
	}
	own.Vectors.MulVecTrans(lv, v)
	simd.Mul(lv, lv, l)
	inverse.MulVec(form, lv)
	h.unrotated = 2 * simd.Dot(form, lv)
	simd.Mul(form, form, l)

	// Half way is the peak of a single mode, unless the scheme averages. Then the peak is where (1 − ey)/Q(y) is.
	y := min(last/2, o.lastY())
	if e := o.averaging(); e != 0 {
		y = last / (1 + math.Sqrt(max(0, 1-e*last)))
	}
	q, fading := linalg.New(d, d), max(0, 1-y/o.lastY())
	for i := range d {
		for j := range i + 1 {
			q.Row(i)[j] = (l[i]-y)*inverse.Row(i)[j]*(l[j]-y) + y*fading*damping.Row(i)[j]
		}
	}
	factor, err := linalg.NewCholesky(q, 0)
	if err != nil {
		return h, err
	}
	solved := make([]float64, d)
	factor.Solve(solved, form)
	h.rotated = 2 * (1 - o.averaging()*y) * simd.Dot(form, solved)
	for i := range form {
		form[i] /= w[i]
	}
	h.form, h.at, h.below = form, o.frequencyAt(y), o.frequencyAt(min(last, o.lastY()))
	return h, nil
}

// nearestRoot returns the scale next to 1 at which excess, positive where that multiple of the friction fails, is 0.
// It brackets the root by doubling, and closes in by the Illinois method on a logarithmic scale.
func nearestRoot(excess func(scale float64) (float64, error)) (float64, error) {
	const stride, doublings, refinements = math.Ln2, 300, 100
	var a, b float64
	fa, err := excess(1)
	if err != nil || fa == 0 {
		return 1, err
	}
	fb := fa
	for i := 0; (fa > 0) == (fb > 0); i++ {
		if i == doublings {
			return math.Exp(math.Copysign(math.Inf(1), fa)), nil
		}
		a, fa, b = b, fb, b+math.Copysign(stride, fb)
		if fb, err = excess(math.Exp(b)); err != nil {
			return 0, err
		}
	}
	for i := 0; i < refinements && math.Abs(b-a) > 1e-14 && math.Abs(fb) > 1e-15; i++ {
		x := b - fb*(b-a)/(fb-fa)
		fx, err := excess(math.Exp(x))
		if err != nil {
			return 0, err
		}
		if (fx > 0) == (fb > 0) {
			fa /= 2
		} else {
			a, fa = b, fb
		}
		b, fb = x, fx
	}
	return math.Exp(b), nil
}
