package safety_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/testenv"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/safety"
)

// denseDim is the size of the dense matrices.
const denseDim = 1000

// wishart returns the covariance of twice as many standard normal draws as it has rows.
func wishart(rng *rand.Rand) *mat.Dense {
	a := linalg.New(denseDim, 2*denseDim)
	for i := range a.Data {
		a.Data[i] = rng.NormFloat64() / math.Sqrt(2*denseDim)
	}
	return linalg.Dense(linalg.MulTrans(a, a))
}

const eigvalsh = `
import sys, time, numpy
k = numpy.frombuffer(sys.stdin.buffer.read(), "<f8").reshape(1000, 1000)
numpy.linalg.eigvalsh(k)
start = time.perf_counter()
for _ in range(10):
    top = numpy.linalg.eigvalsh(k)[-1]
print((time.perf_counter() - start) / 10, float(top))
`

// BenchmarkScalarFriction times the whole report on dense matrices of size 1000, beside NumPy's eigenvalues alone.
func BenchmarkScalarFriction(b *testing.B) {
	python, rng := testenv.Python(b), rand.New(rand.NewPCG(4, 4))
	chain, _ := lattice(denseDim, 1, 0)
	axes := must(linalg.NewSymmetric(linalg.From(wishart(rng)))).Vectors
	for _, c := range []struct {
		name string
		k    *mat.Dense
	}{
		{"wishart", wishart(rng)}, {"graded", randomDefinite(rng, denseDim, 1e-6, 1)}, {"chain", mat.DenseCopyOf(chain)},
		{"clustered", linalg.Dense(linalg.Congruence(axes, linalg.From(chain)))},
	} {
		b.Run(c.name, func(b *testing.B) {
			var report safety.Report
			for b.Loop() {
				report = check(b, gaussian.Model{Precision: c.k, Friction: 1}, safety.Options{})
			}
			command := exec.CommandContext(b.Context(), python, "-c", eigvalsh)
			command.Stdin = bytes.NewReader(must(binary.Append(nil, binary.LittleEndian, c.k.RawMatrix().Data)))
			command.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
				return strings.HasPrefix(v, "OPENBLAS_")
			}), "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1")
			var seconds, top float64
			must(fmt.Sscan(string(must(command.Output())), &seconds, &top))
			expectClose(b, "the least friction", report.LeastScalar, math.Sqrt(2*top), 1e-9)
			b.ReportMetric(1e3*seconds, "numpy-ms")
			b.ReportMetric(seconds*float64(b.N)/b.Elapsed().Seconds(), "times-numpy")
		})
	}
}

// BenchmarkSparse has about 100,000 coordinates, and reports by what share the least friction is too high.
func BenchmarkSparse(b *testing.B) {
	for _, c := range [][2]int{{100_000, 1}, {317, 2}, {47, 3}} {
		b.Run(fmt.Sprint(c[1], "d"), func(b *testing.B) {
			k, top := lattice(c[0], c[1], 0)
			b.ReportAllocs()
			var report safety.Report
			for b.Loop() {
				report = check(b, gaussian.Model{Precision: k, Friction: 1}, safety.Options{})
			}
			b.ReportMetric(1e9*(report.LeastScalar/math.Sqrt(2*top)-1), "excess-ppb")
		})
	}
}

// BenchmarkFrictionMatrix has size 1000, and a friction that is unsafe and does not commute with the stiffness.
func BenchmarkFrictionMatrix(b *testing.B) {
	rng := rand.New(rand.NewPCG(4, 5))
	model := gaussian.Model{Precision: wishart(rng), FrictionMatrix: wishart(rng)}
	for _, options := range []safety.Options{{}, {Scheme: langevin.BAOAB, Step: 0.3}} {
		b.Run(fmt.Sprint("step", options.Step), func(b *testing.B) {
			for b.Loop() {
				expectVerdict(b, model, options, safety.Unsafe)
			}
		})
	}
	b.Run("least", func(b *testing.B) {
		for b.Loop() {
			must(safety.LeastFriction(model, safety.Options{}))
		}
	})
}
