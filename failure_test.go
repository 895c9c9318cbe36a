package gyre_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gyre-sampler/gyre"
)

type fallibleTarget struct {
	dim int
	f   func(grad, x []float64) (float64, error)
}

// fallible is gyre.Func for a density that can return an error.
func fallible(dim int, f func(grad, x []float64) (float64, error)) gyre.Target {
	return fallibleTarget{dim, f}
}

func (t fallibleTarget) Dim() int                                      { return t.dim }
func (t fallibleTarget) NewDensity() gyre.Density                      { return t }
func (t fallibleTarget) LogDensity(grad, x []float64) (float64, error) { return t.f(grad, x) }

// misnamed has one name too few.
type misnamed struct{ gyre.Target }

func (m misnamed) Variables() []gyre.Variable { return make([]gyre.Variable, m.Dim()-1) }

func TestATargetThatCannotStartSaysWhy(t *testing.T) {
	nanGradient := gyre.Func(3, func(grad, _ []float64) float64 { grad[1] = math.NaN(); return 0 })
	outside := fallible(2, func(_, _ []float64) (float64, error) {
		return 0, fmt.Errorf("scale is -1: %w", gyre.ErrOutOfSupport)
	})
	for _, c := range []struct {
		target gyre.Target
		init   [][]float64
		want   []string
	}{
		{nil, nil, []string{"nil"}},
		{unitGaussian(0), nil, []string{"no parameters"}},
		{misnamed{unitGaussian(3)}, nil, []string{"2 variables for 3 coordinates"}},
		{gyre.Func(2, func(_, _ []float64) float64 { return math.Inf(-1) }), nil, []string{"-Inf", "initial values"}},
		{gyre.Func(2, func(_, _ []float64) float64 { return math.Inf(1) }), nil, []string{"+Inf", "initial values"}},
		{outside, nil, []string{"scale is -1", "initial values"}},
		{nanGradient, nil, []string{"gradient for x.2 is NaN"}},
		{exponential(1), [][]float64{{-1}}, []string{"initial values", "-Inf"}},
	} {
		r, err := gyre.Sample(t.Context(), c.target, gyre.Options{Init: c.init, MaxGradients: 10_000})
		for _, part := range c.want {
			if r != nil || err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("got error %v, want one with %q", err, part)
			}
		}
	}
}

func TestAZeroGradientAtTheStartDoesNoHarm(t *testing.T) {
	for _, sd := range []float64{1e-6, 1, 1e6} {
		k := independent(3, distuv.Normal{Sigma: sd}, func(x float64) (float64, float64) {
			return -x * x / (2 * sd * sd), -x / (sd * sd)
		})
		k.checkGood(t, run(t, k, gyre.Options{InitRadius: new(0.0)}))
	}
}

// halfNormal is the law of |x| for a standard normal x.
type halfNormal struct{}

func (halfNormal) Mean() float64         { return math.Sqrt(2 / math.Pi) }
func (halfNormal) Variance() float64     { return 1 - 2/math.Pi }
func (halfNormal) ExKurtosis() float64   { return 8 * (math.Pi - 3) / ((math.Pi - 2) * (math.Pi - 2)) }
func (halfNormal) CDF(x float64) float64 { return math.Erf(x / math.Sqrt2) }

func TestEveryKindOfInvalidPointIsRejected(t *testing.T) {
	for name, invalid := range map[string]struct {
		logDensity, slope float64
		err               error
	}{
		"NaN density":       {logDensity: math.NaN()},
		"infinite density":  {logDensity: math.Inf(1)},
		"NaN gradient":      {slope: math.NaN()},
		"infinite gradient": {slope: math.Inf(1)},
		"ErrOutOfSupport":   {err: fmt.Errorf("negative: %w", gyre.ErrOutOfSupport)},
	} {
		t.Run(name, func(t *testing.T) {
			k := known{fallible(1, func(grad, x []float64) (float64, error) {
				if x[0] < 0 {
					grad[0] = invalid.slope
					return invalid.logDensity, invalid.err
				}
				grad[0] = -x[0]
				return -x[0] * x[0] / 2, nil
			}), []marginal{halfNormal{}}}
			r, recorder := record(t, k, gyre.Options{})
			k.checkGood(t, r)
			if least := slices.Min(slices.Concat(recorder.Column(0)...)); !(least >= 0) || r.Acceptance == 1 {
				t.Errorf("the least draw is %g, and the acceptance %g", least, r.Acceptance)
			}
		})
	}
}

func TestAnInterruptedRunKeepsItsDraws(t *testing.T) {
	errModel := errors.New("the solver broke")
	for want, interrupt := range map[string]func(cancel context.CancelFunc) error{
		errModel.Error():         func(context.CancelFunc) error { return errModel },
		"panicked: bad index":    func(context.CancelFunc) error { panic("bad index") },
		context.Canceled.Error(): func(stop context.CancelFunc) error { stop(); return nil }, //nolint:unparam // shared type
	} {
		options := gyre.Options{Seed: new(uint64(1)), Draws: 5000, Thin: 1}
		whole, uninterrupted := record(t, gumbel(2), options)
		// The first two are in warm-up.
		for _, after := range []int64{1, whole.Warmup.Gradients / 2, whole.Warmup.Gradients + 7001} {
			ctx, cancel := context.WithCancel(t.Context())
			var calls atomic.Int64
			var recorder gyre.Recorder
			density := gumbel(2).NewDensity()
			options.Sink, options.Threads = &recorder, 1
			r, err := gyre.Sample(ctx, fallible(2, func(grad, x []float64) (float64, error) {
				if calls.Add(1) == after {
					if err := interrupt(cancel); err != nil {
						return 0, err
					}
				}
				return density.LogDensity(grad, x)
			}), options)
			cancel()

			if err == nil || !strings.Contains(err.Error(), want) || calls.Load() != after {
				t.Fatalf("%s at gradient %d: got error %v after %d", want, after, err, calls.Load())
			}
			if !errors.Is(err, errModel) && !errors.Is(err, context.Canceled) && !strings.Contains(want, "panicked") {
				t.Errorf("the error %v does not wrap its cause", err)
			}
			if after < whole.Warmup.Gradients {
				if r != nil || recorder.Values != nil {
					t.Errorf("%s in warm-up: the sink was started, or there is a result", want)
				}
				continue
			}
			for c, chain := range recorder.Column(0) {
				if len(chain) < 1000 || len(chain) != r.Sampling.Steps ||
					!slices.Equal(chain, uninterrupted.Column(0)[c][:len(chain)]) {
					t.Errorf("%s: chain %d has %d draws, want the first %d of the whole run",
						want, c+1, len(chain), r.Sampling.Steps)
				}
			}
		}
	}
}

func TestCancellingFromTheSinkStopsAllThreads(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	counts := make([]int, gyre.DefaultChains)
	_, err := gyre.Sample(ctx, unitGaussian(2), gyre.Options{
		Draws: 1e9, Threads: 4,
		Sink: gyre.DrawFunc(func(d gyre.Draw) error {
			if counts[d.Chain]++; counts[d.Chain] == 500 {
				cancel()
			}
			return nil
		}),
	})
	least, most := slices.Min(counts), slices.Max(counts)
	if !errors.Is(err, context.Canceled) || least != most || least < 500 || most > 1000 {
		t.Errorf("got error %v and %d draws, want cancellation and a little over 500 of each chain", err, counts)
	}
}

// failingSink fails at its nth call.
type failingSink struct{ n, calls int }

var errDiskFull = errors.New("disk full")

func (s *failingSink) Start(gyre.Run) error { return s.Write(nil) }

func (s *failingSink) Write([][]gyre.Draw) error {
	if s.calls++; s.calls == s.n {
		return errDiskFull
	}
	return nil
}

func TestAFailingSinkEndsTheRun(t *testing.T) {
	for n := 1; n <= 3; n++ {
		sink := &failingSink{n: n}
		_, err := gyre.Sample(t.Context(), unitGaussian(2), gyre.Options{Draws: 100_000, Sink: sink})
		if !errors.Is(err, errDiskFull) || sink.calls != n {
			t.Errorf("failing at call %d: got error %v after %d calls", n, err, sink.calls)
		}
	}
	refuse := gyre.DrawFunc(func(gyre.Draw) error { return errDiskFull })
	if _, err := gyre.Sample(t.Context(), unitGaussian(2), gyre.Options{Sink: refuse}); !errors.Is(err, errDiskFull) {
		t.Errorf("got error %v, want that of the DrawFunc", err)
	}
}
