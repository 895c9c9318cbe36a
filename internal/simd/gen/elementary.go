package main

import "math"

const (
	mantissaBits = 52
	exponentBias = 1023
	// Adding rounder to a small number rounds it, and leaves the integer in the low bits.
	rounder = 0x1.8p52
	// ln2High has so few bits that its product with any exponent is exact.
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

func elementaryKernels() {
	const signature = "(dst, x *float64, n int)"
	procedure("exp", signature, func() {
		x := word("x")
		elementwise(4, func(c chunk) bundle { return exp(c.read(x)) })
	})
	procedure("log", signature, func() {
		x := word("x")
		elementwise(2, func(c chunk) bundle { return logAnywhere(func() bundle { return c.load(x) }) })
	})
}

// splitExp returns f and k with exp(x) = f 2ᵏ. The low bits of k hold the integer plus bias. It overwrites x.
func splitExp(x bundle, bias float64) (f, k bundle) {
	k = constant(rounder+bias).copies(len(x)).addMul(x, constant(math.Log2E))
	whole := k.sub(constant(rounder + bias))
	r := x.subMul(whole, constant(ln2High)).subMul(whole, constant(ln2Low))
	tail := approximate(func(power int) float64 { return 1 / factorial(power+2) }, 9, math.Ln2/2)
	return append(polynomial{1, 1}, tail...).at(r), k
}

// exp is right for every x.
func exp(x bundle) bundle {
	const underflows, overflows = -746, 710
	clamped := constant(overflows).copies(1).min(constant(underflows).copies(1).max(x))
	f, k := splitExp(clamped, 2*exponentBias)
	// 2ᵏ itself may be out of range, so apply it in two halves.
	half := k.shiftRight(1)
	k = k.subInt(half)
	return f.mul(half.shiftLeft(mantissaBits)).mul(k.shiftLeft(mantissaBits))
}

// expMinusAbs returns exp(−|x|), or a tiny number where that would underflow or x is NaN.
func expMinusAbs(x bundle) bundle {
	const floor = -600 // far enough from underflow that products with the result are not denormal, which is slow
	f, k := splitExp(x.or(bits(signBit)).max(constant(floor)), 0)
	return f.addInt(k.shiftLeft(mantissaBits))
}

// splitLog returns m and k with x = m 2ᵏ and m in [1/√2, √2), for x positive and normal.
func splitLog(x bundle) (m, k bundle) {
	lowest := math.Float64bits(math.Sqrt2 / 2)
	shifted := x.addInt(bits(math.Float64bits(1) - lowest))
	k = shifted.shiftRight(mantissaBits).or(constant(rounder)).sub(constant(rounder + exponentBias))
	return shifted.and(bits(1<<mantissaBits - 1)).addInt(bits(lowest)), k
}

// logOfParts returns log(m 2ᵏ). With f = m − 1 and s = f/(2 + f), log m = 2 atanh s = f − s (f − s² P(s²)).
func logOfParts(m, k bundle) bundle {
	f := m.sub(constant(1))
	s := f.div(m.add(constant(1)))
	square := s.mul(s)
	series := approximateEven(func(power int) float64 { return -2 / float64(2*power+3) }, 6, 3-2*math.Sqrt2)
	correction := series.at(square).mulAdd(square, f).mul(s).subMul(k, constant(ln2Low))
	return f.sub(correction).addMul(k, constant(ln2High))
}

// logAnywhere is right for every x. It loads x twice, to spare registers.
func logAnywhere(load func() bundle) bundle {
	const smallestNormal, lift = 0x1p-1022, 54
	x := load()
	denormal := x.is(less, constant(smallestNormal))
	m, k := splitLog(x.unless(denormal, x.mul(constant(1<<lift))))
	result := logOfParts(m, k.sub(denormal.and(constant(lift))))

	x = load()
	result = result.unless(x.is(notLess, constant(math.Inf(1))), x)
	result = result.unless(x.is(equal, constant(0)), constant(math.Inf(-1)))
	return result.or(x.is(notAtLeast, constant(0))) // all ones is a NaN
}
