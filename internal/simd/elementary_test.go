package simd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

const precision = 160

func wide(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }

// wideExp sums the series of exp(x/2²⁰) and squares it back.
func wideExp(x float64) *big.Float {
	const halvings = 20
	small, sum, term := wide(math.Ldexp(x, -halvings)), wide(1), wide(1)
	for k := 1.0; k < 12; k++ {
		sum.Add(sum, term.Quo(term.Mul(term, small), wide(k)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// inUlps returns |difference| in units of the last place of value.
func inUlps(difference *big.Float, value float64) float64 {
	value = math.Abs(value)
	ulps, _ := difference.Quo(difference, wide(math.Nextafter(value, math.Inf(1))-value)).Float64()
	return math.Abs(ulps)
}

func TestExpIsAccurate(t *testing.T) {
	bothPaths(t, func(t *testing.T, rng *rand.Rand) {
		x, got := make([]float64, 9000), make([]float64, 9000)
		for i := range x {
			x[i] = [...]float64{-745 + 1454*rng.Float64(), rng.NormFloat64(), 1e-6 * rng.NormFloat64()}[i%3]
		}
		Exp(got, x)
		for i, v := range got {
			want := wideExp(x[i])
			if ulps := inUlps(want.Sub(want, wide(v)), v); !(ulps <= 2) {
				t.Fatalf("exp(%v) = %v is off by %.2f ulp", x[i], v, ulps)
			}
		}
	})
}

func TestLogIsAccurate(t *testing.T) {
	bothPaths(t, func(t *testing.T, rng *rand.Rand) {
		x, got := make([]float64, 9000), make([]float64, 9000)
		for i := range x {
			anyPositive, denormal := rng.Uint64N(0x7ff<<52), 1+rng.Uint64N(1<<rng.IntN(53))
			x[i] = [...]float64{
				math.Float64frombits(anyPositive), math.Float64frombits(denormal),
				0.5 + 1.5*rng.Float64(), 1 + 1e-6*rng.NormFloat64(),
			}[i%4]
		}
		Log(got, x)
		for i, v := range got {
			ratio := wideExp(v) // exp(v)/x − 1 is the error of v, to first order
			if ulps := inUlps(ratio.Sub(ratio.Quo(ratio, wide(x[i])), wide(1)), v); !(ulps <= 2) {
				t.Fatalf("log(%v) = %v is off by %.2f ulp", x[i], v, ulps)
			}
		}
	})
}

func TestSpecialValues(t *testing.T) {
	inf, nan, negativeZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	check := func(t *testing.T, name string, f func(dst, x []float64), cases [][2]float64) {
		t.Helper()
		for _, c := range cases {
			x := make([]float64, 23)
			for i := range x {
				x[i] = c[0]
			}
			f(x, x)
			for _, got := range x {
				if got != c[1] && (!math.IsNaN(got) || !math.IsNaN(c[1])) {
					t.Fatalf("%s(%v) = %v, want %v", name, c[0], got, c[1])
				}
			}
		}
	}
	bothPaths(t, func(t *testing.T, _ *rand.Rand) {
		check(t, "exp", Exp, [][2]float64{
			{0, 1}, {5e-324, 1}, {inf, inf}, {-inf, 0}, {nan, nan}, {709.79, inf}, {1e300, inf}, {-1e300, 0},
			{-745, 5e-324}, {-745.2, 0},
		})
		check(t, "log", Log, [][2]float64{
			{1, 0}, {0, -inf}, {negativeZero, -inf}, {inf, inf}, {-inf, nan}, {nan, nan}, {-1, nan}, {-5e-324, nan},
			{math.MaxFloat64, 1024 * math.Ln2},
		})
	})
}
