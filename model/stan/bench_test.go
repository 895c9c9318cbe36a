package stan_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gyre-sampler/gyre/internal/testenv"
	"github.com/gyre-sampler/gyre/model/stan"
)

// BenchmarkPosteriors times each stage on the benchmark posteriors. It compiles those that it is asked to run.
func BenchmarkPosteriors(b *testing.B) {
	opts := stan.CompileOptions{CmdStan: testenv.CmdStan(b)}
	programs, _ := filepath.Glob(filepath.Join(testenv.Shared(b, "posteriors"), "*", "model.stan"))
	for _, program := range programs {
		dir := filepath.Dir(program)
		b.Run(filepath.Base(dir), func(b *testing.B) {
			library := must(stan.Compile(b.Context(), program, opts))
			data := must(os.ReadFile(filepath.Join(dir, "data.json")))
			model := must(stan.Load(library, data, stan.LoadOptions{}))
			b.Run("cached", func(b *testing.B) {
				for b.Loop() {
					must(stan.Compile(b.Context(), program, opts))
				}
			})
			b.Run("load", func(b *testing.B) {
				for b.Loop() {
					must(stan.Load(library, data, stan.LoadOptions{}))
				}
			})
			b.Run("gradient", func(b *testing.B) {
				density := model.NewDensity()
				x, grad := make([]float64, model.Dim()), make([]float64, model.Dim())
				for i := range x {
					x[i] = -0.5 + 0.1*float64(i%7)
				}
				for b.Loop() {
					must(density.LogDensity(grad, x))
				}
			})
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
