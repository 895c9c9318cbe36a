package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// A group is what one Box-Muller transform makes: a register of radii and one of angles become two of normals.
const group = 2 * lanes

// normalKernels emits three passes over dst, each light enough on registers to keep several groups in flight.
func normalKernels() {
	procedure("normals", "(dst *float64, state *[4][4]uint64, groups int)", func() {
		randomBits()
		overGroups(3, func(radii, _ bundle) { put(radii, radius(radii.copies(len(radii)))) })
		overGroups(3, turn)
	})
}

func put(dst, v bundle) {
	for i := range dst {
		build.VMOVUPD(v[i], dst[i])
	}
}

// overGroups emits body for the two halves, in memory, of each group of dst.
func overGroups(unroll int, body func(first, second bundle)) {
	dst, left := operand.Mem{Base: word("dst")}, word("groups")
	for ; unroll > 0; unroll /= 3 {
		countDown(left, unroll, func() {
			body(vectorsAt(dst, unroll, group), vectorsAt(dst.Offset(8*lanes), unroll, group))
			build.ADDQ(operand.U32(8*group*unroll), dst.Base)
		})
	}
}

// randomBits fills dst from four xoshiro256++ generators, one in each lane.
func randomBits() {
	saved := vectorsAt(operand.Mem{Base: word("state")}, 4, lanes)
	state := saved.copies(4)
	s0, s1, s2, s3 := state[0:1], state[1:2], state[2:3], state[3:4]
	next := func(dst bundle) {
		put(dst, s0.addInt(s3).rotateLeft(23).addInt(s0))
		shifted := s1.shiftLeft(17)
		s2.absorb(build.VXORPD, s0)
		s3.absorb(build.VXORPD, s1)
		s1.absorb(build.VXORPD, s2)
		s0.absorb(build.VXORPD, s3)
		s2.absorb(build.VXORPD, shifted)
		put(s3, s3.rotateLeft(45))
	}
	overGroups(1, func(first, second bundle) { next(first); next(second) })
	put(saved, state)
}

// radius returns √(−2 log u) for u = (random + ½)/2⁶⁴. AVX2 cannot convert 64 bits at once, so each half is written
// into the mantissa of a power of two.
func radius(random bundle) bundle {
	high := random.shiftRight(32).or(constant(0x1p20)).sub(constant(0x1p20))
	low := random.and(bits(1<<32 - 1)).or(constant(0x1p-12)).sub(constant(0x1p-12 - 0x1p-65))
	return logOfParts(splitLog(high.add(low))).mul(constant(-2)).sqrt()
}

// turn multiplies the radii by a random direction. The top 52 bits give an angle within ±π/4, and the lowest two
// reflect it into the other quarters of the circle.
func turn(radii, randoms bundle) {
	n := len(radii)
	angle := randoms.copies(n).shiftRight(12).or(constant(1)).sub(constant(1.5)).mul(constant(math.Pi / 2))
	square := angle.mul(angle)
	series := func(first, degree int) polynomial {
		tail := approximateEven(func(power int) float64 {
			return float64(2*(power%2)-1) / factorial(2*power+first+2)
		}, degree, math.Pi/4)
		return append(polynomial{1}, tail...)
	}
	sin := series(1, 5).at(square).mul(angle).mul(radii)
	cos := series(0, 6).at(square).mul(radii).xor(randoms.copies(n).shiftLeft(63))
	swap := randoms.copies(n).shiftLeft(62)
	put(radii, cos.unless(swap, sin))
	put(randoms, sin.unless(swap, cos))
}
