package reproduce

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/gyre-sampler/gyre/internal/reference"
)

func add(a, b *big.Rat) *big.Rat { return new(big.Rat).Add(a, b) }
func sub(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
func mul(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
func quo(a, b *big.Rat) *big.Rat { return new(big.Rat).Quo(a, b) }
func whole(n int) *big.Rat       { return big.NewRat(int64(n), 1) }

func nearest(a *big.Rat) float64 {
	v, _ := a.Float64()
	return v
}

// criticalSpectrum returns Sₙ(ξ) at friction 2. There r = (1 + t)e⁻ᵗ, so Sₙ = 2 Re Σ n!/(n−k)! (n + iξ)^−(k+1).
func criticalSpectrum(n int, xi *big.Rat) *big.Rat {
	norm := add(whole(n*n), mul(xi, xi))
	a, b := quo(whole(n), norm), quo(xi, norm) // 1/(n + iξ), conjugated
	re, im, sum := mul(whole(2), a), mul(whole(2), b), whole(0)
	for factor := n; factor >= 0; factor-- {
		sum = add(sum, re)
		re, im = mul(whole(factor), sub(mul(re, a), mul(im, b))), mul(whole(factor), add(mul(re, b), mul(im, a)))
	}
	return sum
}

// exactSpectrumChecks compares the published fractions with no rounding at all.
func exactSpectrumChecks(cases []reference.Case) (checks []Check) {
	for _, c := range cases {
		if c.Quantity != "spectrum" || c.Friction != 2 {
			continue
		}
		computed := criticalSpectrum(c.N, new(big.Rat).SetFloat64(c.Xi))
		published, ok := new(big.Rat).SetString(c.Exact)
		checks = append(checks, Check{
			fmt.Sprintf("exact: S_%d(%g) = %s", c.N, c.Xi, c.Exact), c.Value[0], nearest(computed),
			ok && published.Cmp(computed) == 0,
		})
	}
	return checks
}

// An interval certainly holds a real number.
type interval struct{ low, high *big.Rat }

func hull(points ...*big.Rat) interval {
	return interval{slices.MinFunc(points, (*big.Rat).Cmp), slices.MaxFunc(points, (*big.Rat).Cmp)}
}

// apply encloses op(a, b), for an op that is monotone in each argument, as + − × and ÷ by a positive number are.
func (a interval) apply(op func(a, b *big.Rat) *big.Rat, b interval) interval {
	return hull(op(a.low, b.low), op(a.low, b.high), op(a.high, b.low), op(a.high, b.high))
}

func exactly(n int) interval { return hull(whole(n)) }

// alternating encloses the sum of (−1)ᵏ size(k), for sizes that fall to 0, between two of its partial sums.
func alternating(size func(k int) *big.Rat) interval {
	sum := whole(0)
	const terms = 24
	for k := 0; k < terms; k += 2 {
		sum = add(sum, sub(size(k), size(k+1)))
	}
	return hull(sum, add(sum, size(terms)))
}

// pi is Machin's 16 arctan(1/5) − 4 arctan(1/239).
func pi() interval {
	arctan := func(inverse int64) interval {
		return alternating(func(k int) *big.Rat {
			odd := big.NewInt(int64(2*k + 1))
			power := new(big.Int).Exp(big.NewInt(inverse), odd, nil)
			return new(big.Rat).SetFrac(big.NewInt(1), power.Mul(power, odd))
		})
	}
	return exactly(16).apply(mul, arctan(5)).apply(sub, exactly(4).apply(mul, arctan(239)))
}

// horizonVariance encloses equation (30) at μ = kπ: 2 Re(−1/z + 2eᶻ/z² + 2(1 − eᶻ)/z³) for z = −1 + iμ. There eᶻ is
// ±1/e, and with D = 1 + μ² the real parts of −1/z, 1/z² and 1/z³ are 1/D, (2 − D)/D² and (3D − 4)/D³.
func horizonVariance(k int) interval {
	one, two := exactly(1), exactly(2)
	exp := exactly(1-k%2*2).apply(mul, alternating(func(n int) *big.Rat {
		return new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).MulRange(1, int64(n)))
	}))
	mu := exactly(k).apply(mul, pi())
	d := one.apply(add, mu.apply(mul, mu))
	second := exp.apply(mul, two.apply(sub, d)).apply(quo, d)
	third := one.apply(sub, exp).apply(mul, exactly(3).apply(mul, d).apply(sub, exactly(4))).apply(quo, d).apply(quo, d)
	return two.apply(mul, one.apply(add, two.apply(mul, second.apply(add, third)))).apply(quo, d)
}

// reversalChecks proves section 9.2: at the safe friction 2 and the horizon 1, the rotation 3π is worse than 2π. The
// paper separates the two variances by two fractions. gyre's own values must agree with the enclosures.
func (f formulas) reversalChecks(cases []reference.Case) ([]Check, error) {
	below, above := big.NewRat(1548, 50653), big.NewRat(70456, 2260713)
	slower, faster := horizonVariance(2), horizonVariance(3)
	checks := []Check{
		{"exact: V(2 pi), horizon 1, is below " + below.String(), nearest(below), nearest(slower.high),
			slower.high.Cmp(below) < 0 && below.Cmp(above) < 0},
		{"exact: V(3 pi), horizon 1, is above " + above.String(), nearest(above), nearest(faster.low),
			faster.low.Cmp(above) > 0},
	}
	for _, c := range cases {
		if k := int(math.Round(c.Mu / math.Pi)); c.Quantity == "finite_horizon" && k >= 2 {
			computed, err := f.variance(c)
			if err != nil {
				return nil, err
			}
			c.Value = reference.Numbers{nearest(horizonVariance(k).low)}
			name := fmt.Sprintf("exact: V(%d pi), horizon 1, by equation (30)", k)
			checks = append(checks, Check{name, c.Value[0], computed, c.Matches(computed)})
		}
	}
	return checks, nil
}
