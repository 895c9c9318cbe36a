package variance

import (
	"math"
	"slices"
)

// sameFrequency is the share of the top speed within which two frequencies are one.
const sameFrequency = 1e-12

// A lattice lists the frequencies |Σ kⱼλⱼ|, each at the least even degree and the least odd degree that has it.
type lattice struct {
	steps    []float64 // ±λⱼ, and 0 if J has a kernel
	top      float64
	degree   int
	frontier []exactSum // what is new at this degree
	seen     [2]map[int64]bool
}

// An exactSum carries its rounding error along, so that long sums of speeds do not drift.
type exactSum struct{ high, low float64 }

func (s exactSum) plus(x float64) exactSum {
	sum := s.high + x
	part := sum - s.high
	low := s.low + ((s.high - (sum - part)) + (x - part))
	high := sum + low
	return exactSum{high, low - (high - sum)}
}

func newLattice(speeds []float64, kernel bool) *lattice {
	l := &lattice{top: slices.Max(speeds), frontier: []exactSum{{}}, seen: [2]map[int64]bool{{0: true}, {}}}
	for _, speed := range speeds {
		l.steps = append(l.steps, speed, -speed)
	}
	if kernel {
		l.steps = append(l.steps, 0)
	}
	return l
}

// advance goes to the next degree, and returns its new nonzero frequencies. It may leave out those above highest,
// which must never grow: any sum can be ordered so that its partial sums stay below its total or the top speed.
func (l *lattice) advance(highest float64) (frequencies []float64) {
	l.degree++
	seen, window := l.seen[l.degree%2], max(highest, l.top)*(1+sameFrequency)
	var next []exactSum
	for _, from := range l.frontier {
		for _, step := range l.steps {
			sum := from.plus(step)
			if sum.high < 0 {
				sum = exactSum{-sum.high, -sum.low}
			}
			key := int64(math.Round(sum.high / l.top / sameFrequency))
			if sum.high > window || seen[key] || seen[key-1] || seen[key+1] {
				continue
			}
			seen[key], next = true, append(next, sum)
			if key > 1 {
				frequencies = append(frequencies, sum.high)
			}
		}
	}
	l.frontier = next
	return frequencies
}
