package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNormalsAreNormalAndIndependent(t *testing.T) {
	const n = 2_000_000
	bothPaths(t, func(t *testing.T, rng *rand.Rand) {
		stream := NewNormals(rng)
		x := make([]float64, n)
		stream.Fill(x)
		within := func(what string, at, got, want, se float64) {
			if z := (got - want) / se; !(math.Abs(z) < 4.5) {
				t.Errorf("%s %v: got %v, want %v (off by %.1f standard errors)", what, at, got, want, z)
			}
		}
		for cut := -4.5; cut <= 4.5; cut += 0.5 {
			below, p := 0.0, math.Erfc(-cut/math.Sqrt2)/2
			for _, v := range x {
				if v < cut {
					below++
				}
			}
			within("share below", cut, below/n, p, math.Sqrt(p*(1-p)/n))
		}
		squares := make([]float64, n)
		for i, v := range x {
			squares[i] = v*v - 1
		}
		within("moment", 2, Sum(squares)/n, 0, math.Sqrt(2.0/n))
		for lag := 1; lag <= 2*group; lag++ {
			within("covariance at lag", float64(lag), plainDot(x[lag:], x)/n, 0, math.Sqrt(1.0/n))
			within("covariance of squares at lag", float64(lag), plainDot(squares[lag:], squares)/n, 0, math.Sqrt(4.0/n))
		}
	})
}

// The portable path uses package math, so agreement also checks the vector logarithm, sine and cosine.
func TestNormalsAreOneStream(t *testing.T) {
	var want []float64
	bothPaths(t, func(t *testing.T, rng *rand.Rand) {
		stream := NewNormals(rng)
		saved := stream
		var got []float64
		for _, n := range lengths() {
			piece := fenced(t, rng, n)
			stream.Fill(piece)
			got = append(got, piece...)
		}
		atOnce := make([]float64, len(got))
		saved.Fill(atOnce)
		if !slices.Equal(got, atOnce) {
			t.Error("the stream depends on how it is cut")
		}
		if want == nil {
			want = got
		}
		for i := range got {
			near(t, "normal", 0, got[i], want[i])
		}
	})
}

func TestNormalsReachTheFarTail(t *testing.T) {
	bothPaths(t, func(t *testing.T, _ *rand.Rand) {
		var stream Normals // generators in this state give only zero bits
		x := make([]float64, group)
		stream.Fill(x)
		near(t, "largest radius", 1, math.Hypot(x[0], x[lanes]), math.Sqrt(2*65*math.Ln2))
	})
}

// The expected values are the first outputs of the authors' xoshiro256++ from the state 1, 2, 3, 4.
func TestGeneratorIsXoshiro(t *testing.T) {
	stream := Normals{State: [4][lanes]uint64{{1}, {2}, {3}, {4}}}
	for _, want := range []uint64{41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205} {
		if got := stream.next(0); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	}
}
