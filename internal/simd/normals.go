package simd

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

const (
	lanes = 4
	group = 2 * lanes // numbers made at once
)

// A Normals is a stream of standard normal numbers. It is plain data: a copy goes on as the original would.
//
// Four xoshiro256++ generators (Blackman and Vigna 2021) feed the Box-Muller transform. Each radius takes 64 random
// bits, so the tails reach 9.4 standard deviations. The stream does not depend on how it is cut into calls of Fill.
type Normals struct {
	State [4][lanes]uint64 // by word, then by generator
	Spare [group]float64   // the last Left of these come next
	Left  int
}

// NewNormals returns a stream seeded from source.
func NewNormals(source rand.Source) Normals {
	var n Normals
	for word := range n.State {
		for lane := range lanes {
			n.State[word][lane] = source.Uint64()
		}
	}
	return n
}

// Fill overwrites dst with the next numbers of the stream.
func (n *Normals) Fill(dst []float64) {
	dst = n.takeSpare(dst)
	whole := len(dst) / group * group
	if whole > 0 {
		n.generate(dst[:whole])
	}
	if whole < len(dst) {
		n.generate(n.Spare[:])
		n.Left = group
		n.takeSpare(dst[whole:])
	}
}

// takeSpare moves spare numbers into dst, and returns the part of dst that is still to fill.
func (n *Normals) takeSpare(dst []float64) []float64 {
	taken := copy(dst, n.Spare[group-n.Left:])
	n.Left -= taken
	return dst[taken:]
}

// generate fills a whole number of groups.
func (n *Normals) generate(dst []float64) {
	if useAVX2 {
		normalsAVX2(first(dst), &n.State, len(dst)/group)
		return
	}
	for ; len(dst) > 0; dst = dst[group:] {
		for lane := range lanes {
			radius := math.Sqrt(-2 * math.Log((float64(n.next(lane))+0.5)*0x1p-64))
			// The top bits give an angle within ±π/4, and the lowest two reflect it into the other quarters.
			random := n.next(lane)
			sin, cos := math.Sincos((float64(random>>12)*0x1p-52 - 0.5) * (math.Pi / 2))
			pair := [2]float64{radius * cos * (1 - 2*float64(random&1)), radius * sin}
			swap := random >> 1 & 1
			dst[lane], dst[lanes+lane] = pair[swap], pair[swap^1]
		}
	}
}

// next advances one generator.
func (n *Normals) next(lane int) uint64 {
	s := &n.State
	s0, s1, s2, s3 := s[0][lane], s[1][lane], s[2][lane], s[3][lane]
	s[0][lane], s[1][lane] = s0^s1^s3, s0^s1^s2
	s[2][lane], s[3][lane] = s0^s2^s1<<17, bits.RotateLeft64(s1^s3, 45)
	return bits.RotateLeft64(s0+s3, 23) + s0
}
