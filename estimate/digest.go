package estimate

import (
	"math"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// digestValues bounds each series of a digest, over all chains.
const digestValues = 1 << 17

// A digest is what the estimates need of one column, in bounded space. Each matrix has a row for each chain. An entry
// stands for one draw, or for a block of consecutive draws once there are more than digestValues.
type digest struct {
	block     int
	sample    simd.Matrix // the first draw of each block
	low, high float64     // NaN if any draw is

	// The moments are taken of u = (x − origin)/scale, so that they neither cancel nor overflow.
	origin, scale    float64
	means, squares   simd.Matrix // block means of u and u²
	mean, meanSquare float64     // over all draws, those after the last whole block too
}

// blockLength returns how many draws an entry of a digest stands for.
func (d *Draws) blockLength() int {
	entries := max(2*coarseBlocks, digestValues/len(d.chains))
	return max(1, (d.Len()+entries-1)/entries)
}

// digest fills one digest for each of the columns, reusing their memory.
func (d *Draws) digest(digests []digest, columns span, buffer *[]float64) error {
	block := d.blockLength()
	chains, entries := len(d.chains), d.Len()/block
	for i := range digests {
		g := &digests[i]
		*g = digest{
			block: block, low: math.Inf(1), high: math.Inf(-1),
			sample:  reshape(&g.sample.Data, chains, entries),
			means:   reshape(&g.means.Data, chains, entries),
			squares: reshape(&g.squares.Data, chains, entries),
		}
	}
	err := d.scan(columns, buffer, func(column, chain, offset int, piece []float64) {
		digests[column].addSample(chain, offset, piece)
	})
	if err != nil {
		return err
	}
	for i := range digests {
		digests[i].startMoments()
	}
	if block == 1 {
		return nil
	}
	count := float64(chains * d.Len())
	return d.scan(columns, buffer, func(column, chain, offset int, piece []float64) {
		digests[column].addMoments(chain, offset, piece, count)
	})
}

func (g *digest) addSample(chain, offset int, piece []float64) {
	for _, v := range piece {
		if !(v >= g.low && v <= g.high) {
			g.low, g.high = min(g.low, v), max(g.high, v)
		}
	}
	row := g.sample.Row(chain)
	if g.block == 1 {
		copy(row[offset:], piece)
		return
	}
	for entry := (offset + g.block - 1) / g.block; entry < len(row) && entry*g.block < offset+len(piece); entry++ {
		row[entry] = piece[entry*g.block-offset]
	}
}

// startMoments chooses the origin and scale. Where the sample is all of the draws, it completes the moments too.
func (g *digest) startMoments() {
	count := float64(len(g.sample.Data))
	g.origin, g.scale = g.sample.Data[0], g.high/2-g.low/2
	if g.block > 1 {
		clear(g.means.Data)
		clear(g.squares.Data)
		return
	}
	u := g.means.Data
	simd.Affine(u, 1, g.sample.Data, -g.origin)
	simd.Affine(u, 1/g.scale, u, 0)
	simd.Mul(g.squares.Data, u, u)
	g.mean, g.meanSquare = simd.Sum(u)/count, simd.Sum(g.squares.Data)/count
}

func (g *digest) addMoments(chain, offset int, piece []float64, count float64) {
	means, squares := g.means.Row(chain), g.squares.Row(chain)
	perScale, perBlock := 1/g.scale, 1/float64(g.block)
	for len(piece) > 0 {
		entry, n := offset/g.block, min(len(piece), g.block-offset%g.block)
		var sum, sumSquares float64
		for _, v := range piece[:n] {
			u := (v - g.origin) * perScale
			sum, sumSquares = sum+u, sumSquares+u*u
		}
		g.mean += sum / count
		g.meanSquare += sumSquares / count
		if entry < len(means) {
			means[entry] += sum * perBlock
			squares[entry] += sumSquares * perBlock
		}
		piece, offset = piece[n:], offset+n
	}
}
