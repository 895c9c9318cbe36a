package spectrum

import "math"

// sumModes expands rₖⁿ, where rₖ = b z₁ᵏ + (1 − b) z₂ᵏ, and sums each geometric series. The terms cancel heavily, so
// this is done in as many bits as they need. Its work does not depend on how slowly the chain mixes.
func (c Chain) sumModes(n int, theta float64) point {
	const spare = 256 // bits for the fall of the tail, and for the nearness of the modes to 1
	_, _, b := c.modes(spare)
	estimate := b.float()
	growth := 2 * math.Hypot(math.Abs(real(estimate)-0.5)+0.5, imag(estimate)) // at least |b| + |1 − b|
	bits := spare + uint(float64(n)*math.Log2(growth))
	z1, z2, b := c.modes(bits)

	one := newWide(1, bits)
	sin, cos := math.Sincos(theta / 2)
	turn := newWide(complex(cos, sin), bits).quo(newWide(complex(cos, -sin), bits)) // exp(iθ), of length exactly 1
	// Powers of z₂ and 1 − b are stored, as either may be 0.
	rates, weights := []wide{one}, []wide{one}
	for j, rest := 0, one.sub(b); j < n; j++ {
		rates, weights = append(rates, rates[j].mul(z2)), append(weights, weights[j].mul(rest))
	}
	zero := newWide(0, bits)
	atZero, sum, first, second := zero, zero, zero, zero
	for j, rate, weight := 0, one, one; j <= n; j++ {
		z, share := rate.mul(rates[n-j]), weight.mul(weights[n-j])
		w := z.mul(turn)
		inverse := one.quo(one.sub(w))
		term := share.mul(inverse)
		slope := term.mul(inverse).mul(w)
		atZero, sum = atZero.add(share.quo(one.sub(z))), sum.add(term)
		first, second = first.add(slope), second.add(slope.mul(inverse).mul(one.add(w)))
		rate, weight = rate.mul(z1), weight.mul(b).scale(n-j, j+1)
	}
	return point{
		density: real(sum.add(sum).sub(one).float()),
		drop:    2 * real(atZero.sub(sum).float()),
		first:   -2 * imag(first.float()),
		second:  -2 * real(second.float()),
	}
}

// modes returns the eigenvalues of the transition matrix, and the share of the first in rₖ.
func (c Chain) modes(bits uint) (z1, z2, b wide) {
	number := func(x float64) wide { return newWide(complex(x, 0), bits) }
	// 1 − z solves x² − (damping + spring) x + spring = 0.
	mean := number(c.damping).add(number(c.spring)).scale(1, 2)
	square := mean.mul(mean).sub(number(c.spring))
	if square.re.Sign() == 0 { // part a double root, by far less than the rounding of the inputs
		square = number(c.spring * 0x1p-64)
	}
	gap := number(0)
	if square.re.Sign() > 0 {
		gap.re.Sqrt(square.re)
	} else {
		gap.im.Sqrt(square.re.Neg(square.re))
	}
	centre := number(1).sub(mean)
	return centre.add(gap), centre.sub(gap), mean.add(gap).sub(number(c.fall)).quo(gap.add(gap))
}
