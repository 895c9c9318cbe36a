package langevin

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// A law is a target with exact draws and known expectations.
type law struct {
	name       string
	dim        int
	logDensity func(grad, x []float64) float64
	draw       func(x []float64, rng *rand.Rand)
	moments    []moment
}

type moment struct {
	name string
	of   func(x []float64) float64
	want float64
}

// A misfit is the potential of a law under the transport x = shift + scale·z.
type misfit struct {
	law
	shift, scale float64
}

func (m *misfit) Evaluate(p *Point) error {
	for i, z := range p.Z {
		p.X[i] = m.shift + m.scale*z
	}
	p.LogDensity = m.logDensity(p.Gradient, p.X)
	p.Energy = -p.LogDensity
	for i, z := range p.Z {
		p.Force[i] = -m.scale*p.Gradient[i] - z
	}
	return nil
}

// start returns a chain at an exact draw.
func (m *misfit) start(settings Settings, rng *rand.Rand) *Chain {
	c := NewChain(m.dim, settings, rng)
	p := c.Point()
	m.draw(p.X, rng)
	for i, x := range p.X {
		p.Z[i] = (x - m.shift) / m.scale
	}
	_ = m.Evaluate(p) // it never fails
	return c
}

type potentialFunc func(*Point) error

func (f potentialFunc) Evaluate(p *Point) error { return f(p) }

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func gaussian(dim int) law {
	return law{
		name: "gaussian", dim: dim,
		logDensity: func(grad, x []float64) (sum float64) {
			for i, v := range x {
				grad[i], sum = -v, sum-v*v/2
			}
			return sum
		},
		draw: func(x []float64, rng *rand.Rand) {
			for i := range x {
				x[i] = rng.NormFloat64()
			}
		},
	}
}

const eulerGamma = 0.5772156649015329

// skewed is the law of the logarithm of an exponential variable.
var skewed = law{
	name: "skewed", dim: 1,
	logDensity: func(grad, x []float64) float64 {
		e := math.Exp(x[0])
		grad[0] = 1 - e
		return x[0] - e
	},
	draw: func(x []float64, rng *rand.Rand) { x[0] = math.Log(rng.ExpFloat64()) },
	moments: []moment{
		{"x", func(x []float64) float64 { return x[0] }, -eulerGamma},
		{"x²", func(x []float64) float64 { return x[0] * x[0] }, eulerGamma*eulerGamma + math.Pi*math.Pi/6},
		{"x > 1", func(x []float64) float64 { return indicator(x[0] > 1) }, math.Exp(-math.E)},
	},
}

// bounded is the exponential law, whose density is greatest at its edge.
var bounded = law{
	name: "bounded", dim: 1,
	logDensity: func(grad, x []float64) float64 {
		grad[0] = -1
		if x[0] < 0 {
			return math.Inf(-1)
		}
		return -x[0]
	},
	draw: func(x []float64, rng *rand.Rand) { x[0] = rng.ExpFloat64() },
	moments: []moment{
		{"x", func(x []float64) float64 { return x[0] }, 1},
		{"x²", func(x []float64) float64 { return x[0] * x[0] }, 2},
		{"x < 0.1", func(x []float64) float64 { return indicator(x[0] < 0.1) }, -math.Expm1(-0.1)},
	},
}

// heavyTailed is Student's t on 3 degrees of freedom. Its x² has no variance, so it is judged by milder functions.
var heavyTailed = law{
	name: "heavy-tailed", dim: 1,
	logDensity: func(grad, x []float64) float64 {
		s := 3 + x[0]*x[0]
		grad[0] = -4 * x[0] / s
		return -2 * math.Log(s)
	},
	draw: func(x []float64, rng *rand.Rand) { x[0] = distuv.StudentsT{Sigma: 1, Nu: 3, Src: rng}.Rand() },
	moments: []moment{
		{"x", func(x []float64) float64 { return x[0] }, 0},
		{"|x|", func(x []float64) float64 { return math.Abs(x[0]) }, 2 * math.Sqrt(3) / math.Pi},
		{"3/(3 + x²)", func(x []float64) float64 { return 3 / (3 + x[0]*x[0]) }, 0.75},
		{"|x| > 3", func(x []float64) float64 { return indicator(math.Abs(x[0]) > 3) }, 1.0/3 - math.Sqrt(3)/(2*math.Pi)},
	},
}

// funnel has v ~ N(0, 1) and w ~ N(0, exp(3v)). No one step suits both its neck and its mouth.
var funnel = law{
	name: "funnel", dim: 2,
	logDensity: func(grad, x []float64) float64 {
		v, w := x[0], x[1]
		precision := math.Exp(-3 * v)
		grad[0], grad[1] = -v+1.5*(w*w*precision-1), -w*precision
		return -v*v/2 - 1.5*v - w*w*precision/2
	},
	draw: func(x []float64, rng *rand.Rand) {
		x[0] = rng.NormFloat64()
		x[1] = math.Exp(1.5*x[0]) * rng.NormFloat64()
	},
	moments: []moment{
		{"v", func(x []float64) float64 { return x[0] }, 0},
		{"v²", func(x []float64) float64 { return x[0] * x[0] }, 1},
		{"v < −1", func(x []float64) float64 { return indicator(x[0] < -1) }, distuv.UnitNormal.CDF(-1)},
		{"w² exp(−3v)", func(x []float64) float64 { return x[1] * x[1] * math.Exp(-3*x[0]) }, 1},
	},
}
