package spectrum

import "math/big"

// A wide is a complex number of many bits. Results have the precision of their operands.
type wide struct{ re, im *big.Float }

func newWide(z complex128, bits uint) wide {
	return wide{big.NewFloat(real(z)).SetPrec(bits), big.NewFloat(imag(z)).SetPrec(bits)}
}

func (a wide) float() complex128 {
	re, _ := a.re.Float64()
	im, _ := a.im.Float64()
	return complex(re, im)
}

func times(x, y *big.Float) *big.Float { return new(big.Float).Mul(x, y) }

func (a wide) add(b wide) wide {
	return wide{new(big.Float).Add(a.re, b.re), new(big.Float).Add(a.im, b.im)}
}

func (a wide) sub(b wide) wide {
	return wide{new(big.Float).Sub(a.re, b.re), new(big.Float).Sub(a.im, b.im)}
}

func (a wide) mul(b wide) wide {
	re, im := times(a.re, b.re), times(a.re, b.im)
	return wide{re.Sub(re, times(a.im, b.im)), im.Add(im, times(a.im, b.re))}
}

func (a wide) quo(b wide) wide {
	square := times(b.re, b.re)
	return a.mul(wide{b.re, new(big.Float).Neg(b.im)}).over(square.Add(square, times(b.im, b.im)))
}

func (a wide) over(x *big.Float) wide {
	return wide{new(big.Float).Quo(a.re, x), new(big.Float).Quo(a.im, x)}
}

// scale returns a·p/q.
func (a wide) scale(p, q int) wide {
	factor := big.NewFloat(float64(p))
	return wide{times(a.re, factor), times(a.im, factor)}.over(big.NewFloat(float64(q)))
}
