package observable

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestBatchAgreesWithAt(t *testing.T) {
	const points, dim = 7, 3
	rng := rand.New(rand.NewPCG(2, 0))
	var state [2 * dim][]float64
	for i := range state {
		for range points {
			state[i] = append(state[i], rng.NormFloat64())
		}
	}
	for _, text := range []string{"4", "q1^2*q2 - 0.5*p3 + 2", "(2*q1 - q3)^9 + 3*abs(q2 + p1)", "-1 < q1 < 1"} {
		f, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]float64, points)
		f.Batch(points).At(got, state[:dim], state[dim:])
		for k := range got {
			var point [2 * dim]float64
			for i := range point {
				point[i] = state[i][k]
			}
			if want := f.At(point[:dim], point[dim:]); math.Abs(got[k]-want) > 1e-13*(1+math.Abs(want)) {
				t.Errorf("%s at %v: got %g, want %g", text, point, got[k], want)
			}
		}
	}
}
