package crossing

import (
	"math"
	"math/big"
)

// An enclosure holds a nonnegative real number between two floats. Every operation rounds outwards, by one unit in the
// last place of an operation that IEEE 754 rounds correctly, so what is proved of the ends is proved of the number.
type enclosure struct{ low, high float64 }

func exactly(v float64) enclosure { return enclosure{v, v} }

func outward(low, high float64) enclosure {
	return enclosure{max(0, math.Nextafter(low, math.Inf(-1))), math.Nextafter(high, math.Inf(1))}
}

func enclose(r *big.Rat) enclosure {
	nearest, _ := r.Float64()
	return outward(nearest, nearest)
}

var pi = outward(math.Pi, math.Pi)

func sum(terms ...enclosure) (total enclosure) {
	for _, t := range terms {
		total = outward(total.low+t.low, total.high+t.high)
	}
	return total
}

func product(factors ...enclosure) enclosure {
	total := exactly(1)
	for _, f := range factors {
		total = outward(total.low*f.low, total.high*f.high)
	}
	return total
}

func (a enclosure) over(b enclosure) enclosure { return outward(a.low/b.high, a.high/b.low) }
func (a enclosure) sqrt() enclosure            { return outward(math.Sqrt(a.low), math.Sqrt(a.high)) }

// complement returns 1 − a, for a below 1.
func (a enclosure) complement() enclosure { return outward(1-a.high, 1-a.low) }

func (a enclosure) power(n int) enclosure {
	total := exactly(1)
	for range n {
		total = product(total, a)
	}
	return total
}

// polynomial returns c₀ + c₁a + c₂a² + ...
func (a enclosure) polynomial(coefficients ...float64) (total enclosure) {
	for k, c := range coefficients {
		total = sum(total, product(exactly(c), a.power(k)))
	}
	return total
}

// decayBound returns a number that is at least exp(−a): one over a partial sum of the series of exp(a). The library's
// exponential promises no bound on its error.
func (a enclosure) decayBound() enclosure {
	term, total := exactly(1), exactly(1)
	const maxTerms, negligible = 200, 1e-17
	for k := 1.0; k < maxTerms && term.low > negligible*total.low; k++ {
		term = product(term, a).over(exactly(k))
		total = sum(total, term)
	}
	return exactly(exactly(1).over(total).high)
}
