package simulate_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/testenv"
	"github.com/gyre-sampler/gyre/simulate"
)

// numbaRecursion prints the nanoseconds that Numba takes for a step z ← Mz + Lξ of two replicas of a dense system, with
// a triangular L and the quicker of NumPy's generators. Compilation is not counted.
const numbaRecursion = `
import sys, time, numba, numpy as np, scipy.linalg as la
d, steps = int(sys.argv[1]), int(sys.argv[2])
root = la.sqrtm(np.eye(d) + 0.5 / d).real
one = np.block([[0 * root, -root], [root, 2 * np.eye(d)]])
M = la.expm(-0.5 * (np.kron(np.eye(2), one) + np.kron([[0, -1], [1, 0]], np.eye(2 * d))))
L = la.cholesky(np.eye(4 * d) - M @ M.T, lower=True)

@numba.njit(fastmath=True)
def run(M, L, steps, rng):
    n = len(M)
    z, new, noise, total = np.zeros(n), np.zeros(n), np.zeros(n), 0.0
    for _ in range(steps):
        for i in range(n):
            noise[i] = rng.standard_normal()
        for i in range(n):
            value = 0.0
            for j in range(n):
                value += M[i, j] * z[j]
            for j in range(i + 1):
                value += L[i, j] * noise[j]
            new[i] = value
        for i in range(n):
            z[i] = new[i]
        total += z[0] * z[0]
    return total

rng = np.random.default_rng(1)
run(M, L, 1, rng)
best = np.inf
for _ in range(3):
    start = time.perf_counter()
    run(M, L, steps, rng)
    best = min(best, time.perf_counter() - start)
print(1e9 * best / steps)
`

// BenchmarkAgainstNumba times whole exact simulations beside the same recursion in Numba, which GYRE_TEST_PYTHON must
// have, with SciPy. Run it with -cpu 1.
func BenchmarkAgainstNumba(b *testing.B) {
	for _, dim := range []int{1, 4, 16} {
		b.Run(fmt.Sprint("d=", dim), func(b *testing.B) {
			const step = 0.5
			steps := 8_000_000 / dim
			text, err := exec.CommandContext(b.Context(), testenv.Python(b), "-c", numbaRecursion,
				strconv.Itoa(dim), strconv.Itoa(steps)).Output()
			if err != nil {
				b.Fatal(err)
			}
			peer := must(strconv.ParseFloat(strings.TrimSpace(string(text)), 64))

			stiffness := mat.NewDense(dim, dim, slices.Repeat([]float64{0.5 / float64(dim)}, dim*dim))
			for i := range dim {
				stiffness.Set(i, i, stiffness.At(i, i)+1)
			}
			system := must(gaussian.New(gaussian.Model{Precision: stiffness, Friction: 2}))
			for b.Loop() {
				o := simulate.Options{Rotation: 1, Step: step, Time: step * float64(steps)}
				must(simulate.Gaussian(b.Context(), system, parse("q1^2"), o))
			}
			ours := float64(b.Elapsed().Nanoseconds()) / float64(b.N*steps)
			b.ReportMetric(ours, "ns/step")
			b.ReportMetric(peer/ours, "×Numba")
		})
	}
}
