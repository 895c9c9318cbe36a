package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func matrixKernels() {
	procedure("mulVec", "(dst, a, b *float64, rows, n int)", func() { dotRows(1, "n") })
	procedure("dotThreeRows", "(dst *float64, dstStride int, a *float64, aStride int, b *float64, bStride, rows, n int)",
		func() { dotRows(3, "bStride") })
	procedure("mulVecTrans", "(dst, m, x *float64, rows, n int)", mulVecTrans)
}

// rowPointers returns first and the count−1 pointers that follow it, stride elements apart.
func rowPointers(first reg.Register, count int, stride func() reg.Register) []reg.Register {
	rows := []reg.Register{first}
	for len(rows) < count {
		next := build.GP64()
		build.LEAQ(element(rows[len(rows)-1], stride()), next)
		rows = append(rows, next)
	}
	return rows
}

// reload returns a function that loads an argument anew, which spares a register in between.
func reload(name string) func() reg.Register { return func() reg.Register { return word(name) } }

// dotRows emits the dot products of height rows of a with all rows of b, taking those four at a time.
func dotRows(height int, bStride string) {
	dst, b, left, n := word("dst"), word("b"), word("rows"), word("n")
	aRows := rowPointers(word("a"), height, reload("aStride"))
	tile := func(width int) func() {
		return func() {
			bRows := rowPointers(b, width, reload(bStride))
			sums := dotTile(aRows, bRows, n)
			for i, row := range rowPointers(dst, height, reload("dstStride")) {
				storeTotals(operand.Mem{Base: row}, sums[i])
			}
			build.LEAQ(element(bRows[width-1], word(bStride)), b)
			build.ADDQ(operand.U8(8*width), dst)
		}
	}
	countDown(left, 4, tile(4))
	ifBit(left, 2, tile(2))
	ifBit(left, 1, tile(1))
}

// dotTile returns, for each row of a, a register of partial sums for each row of b.
func dotTile(aRows, bRows []reg.Register, n reg.Register) []bundle {
	const inFlight = 8 // sums that keep two multipliers of latency four busy
	unroll := min(max(inFlight/(len(aRows)*len(bRows)), 1), vectorUnroll)
	sums := make([][]bundle, len(aRows))
	for i := range sums {
		for range bRows {
			sums[i] = append(sums[i], zeros(unroll))
		}
	}
	sweep(n, unroll, func(c chunk) {
		a := make([]bundle, len(aRows))
		for i, row := range aRows {
			a[i] = c.load(row)
		}
		for j, row := range bRows {
			fetch := c.load
			if len(aRows) == 1 {
				fetch = c.read
			}
			b := fetch(row)
			for i := range a {
				sums[i][j][:c.registers()].addMul(a[i], b)
			}
		}
	})
	folded := make([]bundle, len(aRows))
	for i := range sums {
		for _, sum := range sums[i] {
			folded[i] = append(folded[i], sum.fold(build.VADDPD)...)
		}
	}
	return folded
}

// storeTotals stores the sum of each register's lanes, for one register or an even number.
func storeTotals(dst operand.Mem, sums bundle) {
	if len(sums) == 1 {
		build.VMOVSD(sums.reduce(build.VADDPD), dst)
		return
	}
	// Each half of a pair holds a partial sum of both its registers.
	pair := func(i int) operand.Op {
		a, b := sums[i:i+1], sums[i+1:i+2]
		return a.apply(build.VUNPCKLPD, b).add(a.apply(build.VUNPCKHPD, b))[0]
	}
	first := pair(0)
	if len(sums) == 2 {
		high := build.XMM()
		build.VEXTRACTF128(operand.U8(1), first, high)
		build.VADDPD(lowHalf(first), high, high)
		build.VMOVUPD(high, dst)
		return
	}
	second, crossed := pair(2), build.YMM()
	build.VPERM2F128(operand.U8(0x21), second, first, crossed)
	build.VBLENDPD(operand.U8(0b1100), second, first, first)
	build.VADDPD(crossed, first, first)
	build.VMOVUPD(first, dst)
}

// mulVecTrans emits dst = mᵀ x in panels of rows, one pass over dst for each. The first panel takes the odd rows
// and overwrites dst. There must be at least one row.
func mulVecTrans() {
	const tallest = 8
	dst, m, x, left, n := word("dst"), word("m"), word("x"), word("rows"), word("n")
	panel := func(height int, accumulate bool) {
		rows := rowPointers(m, height, func() reg.Register { return n })
		weights := make([]bundle, height)
		for i := range weights {
			weights[i] = broadcast(operand.Mem{Base: x, Disp: 8 * i})
		}
		sweep(n, 3, func(c chunk) {
			sum := weights[0].mul(c.read(rows[0]))
			for i := 1; i < height; i++ {
				sum.addMul(weights[i], c.read(rows[i]))
			}
			if accumulate {
				sum = sum.add(c.read(dst))
			}
			c.store(dst, sum)
		})
		build.LEAQ(element(rows[height-1], n), m)
		build.ADDQ(operand.U8(8*height), x)
	}

	// The low bits of rows−1 choose the first panel, and the others count the full ones.
	rest := label("rest")
	build.DECQ(left)
	var choose func(height, bit int)
	choose = func(height, bit int) {
		if bit == 0 {
			panel(height, false)
			build.JMP(rest)
			return
		}
		ifBit(left, bit, func() { choose(height+bit, bit/2) })
		choose(height, bit/2)
	}
	choose(1, tallest/2)
	place(rest)
	countDown(left, tallest, func() { panel(tallest, true) })
}
