package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

const vectorUnroll = 4

// total emits a loop that adds into its sums, and returns their total.
func total(unroll int, add func(sums bundle, c chunk)) []reg.VecVirtual {
	sums := zeros(unroll)
	sweep(word("n"), unroll, func(c chunk) { add(sums[:c.registers()], c) })
	return []reg.VecVirtual{sums.reduce(build.VADDPD)}
}

// elementwise emits a loop that stores f's results in dst.
func elementwise(unroll int, f func(chunk) bundle) {
	dst := word("dst")
	sweep(word("n"), unroll, func(c chunk) { c.store(dst, f(c)) })
}

func vectorKernels() {
	kernel("dot", "(x, y *float64, n int) float64", func() []reg.VecVirtual {
		x, y := word("x"), word("y")
		return total(vectorUnroll, func(sums bundle, c chunk) { sums.addMul(c.load(x), c.read(y)) })
	})
	kernel("sum", "(x *float64, n int) float64", func() []reg.VecVirtual {
		x := word("x")
		return total(vectorUnroll, func(sums bundle, c chunk) { sums.absorb(build.VADDPD, c.read(x)) })
	})
	procedure("combine", "(dst *float64, a float64, x *float64, b float64, y *float64, n int)", func() {
		a, x, b, y := broadcast(argument("a")), word("x"), broadcast(argument("b")), word("y")
		elementwise(vectorUnroll, func(c chunk) bundle { return a.mul(c.read(x)).addMul(b, c.read(y)) })
	})
	procedure("affine", "(dst *float64, a float64, x *float64, b float64, n int)", func() {
		a, x, b := broadcast(argument("a")), word("x"), broadcast(argument("b"))
		elementwise(vectorUnroll, func(c chunk) bundle { return c.load(x).mulAdd(a, b) })
	})
	procedure("mul", "(dst, x, y *float64, n int)", func() {
		x, y := word("x"), word("y")
		elementwise(vectorUnroll, func(c chunk) bundle { return c.load(x).mul(c.read(y)) })
	})
	procedure("mulAdd", "(dst, x, y, z *float64, n int)", func() {
		x, y, z := word("x"), word("y"), word("z")
		elementwise(vectorUnroll, func(c chunk) bundle { return c.load(x).mulAdd(c.load(y), c.read(z)) })
	})
}
