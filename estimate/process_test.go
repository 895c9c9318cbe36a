package estimate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyre-sampler/gyre/target"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// A process fills x with a stationary chain.
type process func(x []float64, rng *rand.Rand)

func (p process) chains(rng *rand.Rand, count, length int) [][]float64 {
	chains := make([][]float64, count)
	for c := range chains {
		chains[c] = make([]float64, length)
		p(chains[c], rng)
	}
	return chains
}

func (p process) mapped(f func(float64) float64) process {
	return func(x []float64, rng *rand.Rand) {
		p(x, rng)
		for i, v := range x {
			x[i] = f(v)
		}
	}
}

func independent(draw func(*rand.Rand) float64) process {
	return func(x []float64, rng *rand.Rand) {
		for i := range x {
			x[i] = draw(rng)
		}
	}
}

var (
	normal      = independent((*rand.Rand).NormFloat64)
	exponential = independent((*rand.Rand).ExpFloat64)
)

func student(nu float64) process {
	return independent(func(rng *rand.Rand) float64 { return distuv.StudentsT{Sigma: 1, Nu: nu, Src: rng}.Rand() })
}

// autoregressive is standard normal, with correlation rho^k.
func autoregressive(rho float64) process {
	noise := math.Sqrt(1 - rho*rho)
	return func(x []float64, rng *rand.Rand) {
		v := rng.NormFloat64()
		for i := range x {
			v = rho*v + noise*rng.NormFloat64()
			x[i] = v
		}
	}
}

// rotating is standard normal: one coordinate of a damped oscillator in a turning plane, at steps of 0.3.
func rotating(friction, rotation float64) process {
	const h = 0.3
	decay := math.Exp(-friction * h)
	noise, cos, sin := complex(math.Sqrt(1-decay*decay), 0), complex(math.Cos(h), 0), complex(math.Sin(h), 0)
	turn := complex(math.Cos(rotation*h), math.Sin(rotation*h))
	return func(x []float64, rng *rand.Rand) {
		draw := func() complex128 { return complex(rng.NormFloat64(), rng.NormFloat64()) }
		q, p := draw(), draw()
		for i := range x {
			p = complex(decay, 0)*p + noise*draw()
			q, p = turn*(cos*q+sin*p), turn*(cos*p-sin*q)
			x[i] = real(q)
		}
	}
}

// hiddenSlow is standard normal. A slow part has 1% of its variance, and nearly all of its long-run variance.
func hiddenSlow(x []float64, rng *rand.Rand) {
	slow := autoregressive(0.99).chains(rng, 1, len(x))[0]
	rotating(1, 3)(x, rng)
	for i := range x {
		x[i] = math.Sqrt(0.99)*x[i] + 0.1*slow[i]
	}
}

// metropolis is a random walk on the exponential law. It is skewed, and rejects two steps in three.
func metropolis(x []float64, rng *rand.Rand) {
	v := rng.ExpFloat64()
	for i := range x {
		if next := v + 2*rng.NormFloat64(); next > 0 && rng.ExpFloat64() > next-v {
			v = next
		}
		x[i] = v
	}
}

func variables(count int) []target.Variable {
	list := make([]target.Variable, count)
	for j := range list {
		list[j].Name = fmt.Sprintf("x.%d", j+1)
	}
	return list
}

// collect gathers columns, each indexed by chain and draw.
func collect(tb testing.TB, columns ...[][]float64) *Draws {
	tb.Helper()
	d := NewDraws(len(columns[0]), variables(len(columns)))
	tb.Cleanup(func() { check(tb, d.Close()) })
	fill(tb, d, columns)
	return d
}

func fill(tb testing.TB, d *Draws, columns [][][]float64) {
	values := make([]float64, len(columns))
	for c, chain := range columns[0] {
		for i := range chain {
			for j, column := range columns {
				values[j] = column[c][i]
			}
			check(tb, d.Append(c, values))
		}
	}
}

func summarize(tb testing.TB, columns ...[][]float64) Summary {
	tb.Helper()
	return summaryOf(tb, collect(tb, columns...), 1)
}

func summaryOf(tb testing.TB, d *Draws, threads int) Summary {
	tb.Helper()
	summary, err := d.Summarize(tb.Context(), threads)
	check(tb, err)
	return summary
}

// replicate summarises independent runs of four chains, as the columns of one.
func replicate(tb testing.TB, p process, runs, length int) Summary {
	tb.Helper()
	rng, columns := seeded(), make([][][]float64, runs)
	for j := range columns {
		columns[j] = p.chains(rng, 4, length)
	}
	return summarize(tb, columns...)
}

func check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

// near is false for NaN.
func near(got, want, relative float64) bool { return math.Abs(got-want) <= relative*math.Abs(want) }
