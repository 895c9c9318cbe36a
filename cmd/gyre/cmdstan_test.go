package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gyre-sampler/gyre/internal/testenv"
	"github.com/gyre-sampler/gyre/rundir"
)

const (
	maxDenseDim = 30
	// CmdStan's second metric is given up at this many times the first one's time, when it is hardly the better.
	hopeless = 4
)

// BenchmarkAgainstCmdStan runs the command and CmdStan's NUTS on each posterior with seeds 1, 2, ..., and reports the
// medians of their effective samples per CPU second. All of each process counts, and compilation does not. CmdStan gets
// the better of its two metrics on every seed. It is built with make, so activate its conda environment if it has one.
func BenchmarkAgainstCmdStan(b *testing.B) {
	root, cmdStan := testenv.Shared(b, "posteriors"), testenv.CmdStan(b)
	gyre := filepath.Join(b.TempDir(), "gyre")
	mustRun(b, exec.CommandContext(b.Context(), "go", "build", "-o", gyre, "."))
	programs, err := filepath.Glob(filepath.Join(root, "*", "model.stan"))
	if err != nil {
		b.Fatal(err)
	}
	for _, program := range programs {
		p := posterior(filepath.Dir(program))
		b.Run(p.name(), func(b *testing.B) {
			nuts := p.compile(b, cmdStan)
			_, dim := p.runGyre(b, gyre, 0) // fills the cache of compiled models
			var ours, theirs []float64
			for b.Loop() {
				rate, _ := p.runGyre(b, gyre, len(ours)+1)
				ours, theirs = append(ours, rate), append(theirs, p.runNUTS(b, nuts, dim, len(ours)+1))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "gyre-ESS/s")
			b.ReportMetric(median(theirs), "CmdStan-ESS/s")
			b.ReportMetric(median(ours)/median(theirs), "×CmdStan")
		})
	}
}

// A posterior is a directory with model.stan, data.json and reference.json.
type posterior string

func (p posterior) name() string            { return filepath.Base(string(p)) }
func (p posterior) file(name string) string { return filepath.Join(string(p), name) }

// compile returns CmdStan's executable for the posterior, which it keeps in the user's cache.
func (p posterior) compile(b *testing.B, cmdStan string) string {
	cache, cacheErr := os.UserCacheDir()
	source, readErr := os.ReadFile(p.file("model.stan"))
	executable := filepath.Join(cache, "gyre-nuts", p.name())
	err := errors.Join(cacheErr, readErr, os.MkdirAll(filepath.Dir(executable), 0o777))
	if old, _ := os.ReadFile(executable + ".stan"); err == nil && !slices.Equal(old, source) {
		err = os.WriteFile(executable+".stan", source, 0o666)
	}
	if err != nil {
		b.Fatal(err)
	}
	mustRun(b, exec.CommandContext(b.Context(), "make", "-C", cmdStan, "STANCFLAGS=--O1", executable))
	return executable
}

func (p posterior) runGyre(b *testing.B, gyre string, seed int) (rate float64, dim int) {
	out := b.TempDir()
	cmd := exec.CommandContext(b.Context(), gyre, "sample", p.file("model.stan"), "--data", p.file("data.json"),
		"--seed", strconv.Itoa(seed), "--out", out, "--force")
	if seed == 0 {
		cmd.Args = append(cmd.Args, "--draws", "1")
	}
	const failedChecks = 3
	if text, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != failedChecks {
		b.Fatalf("%v\n%s", err, text)
	}
	text, err := os.ReadFile(filepath.Join(out, "chain-1.csv"))
	if err != nil {
		b.Fatal(err)
	}
	_, metric, _ := strings.Cut(string(text), "inverse mass matrix:\n")
	metric, _, _ = strings.Cut(metric, "\n")
	return p.score(b, out) / cpuTime(cmd).Seconds(), strings.Count(metric, ",") + 1
}

func (p posterior) runNUTS(b *testing.B, executable string, dim, seed int) (rate float64) {
	metrics := []string{"dense_e", "diag_e"}
	if dim > maxDenseDim {
		metrics = metrics[1:]
	}
	limit := time.Duration(math.MaxInt64)
	for _, metric := range metrics {
		out, spent := b.TempDir(), time.Duration(0)
		for chain := 1; chain <= 4 && spent < limit; chain++ {
			ctx, cancel := context.WithTimeout(b.Context(), max(limit-spent, time.Second))
			cmd := exec.CommandContext(ctx, executable, "sample", "algorithm=hmc", "metric="+metric,
				fmt.Sprint("id=", chain), "random", fmt.Sprint("seed=", seed), "data", "file="+p.file("data.json"),
				"output", "refresh=0", fmt.Sprintf("file=%s/%d.csv", out, chain))
			if text, err := cmd.CombinedOutput(); ctx.Err() != nil {
				spent = limit
			} else if spent += cpuTime(cmd); err != nil {
				b.Fatalf("%v\n%s", err, text)
			}
			cancel()
		}
		if spent < limit {
			if ess := p.score(b, out); ess > 0 {
				rate, limit = max(rate, ess/spent.Seconds()), hopeless*spent
			}
		}
	}
	return rate
}

// score returns the least effective size of a mean or variance among the reference's parameters, or 0 if one is more
// than five standard errors off.
func (p posterior) score(b *testing.B, dir string) float64 {
	var reference struct {
		Parameters map[string]struct {
			Mean   float64 `json:"mean"`
			MeanSE float64 `json:"mean_se"`
			Var    float64 `json:"var"`
			VarSE  float64 `json:"var_se"`
		}
	}
	text, readErr := os.ReadFile(p.file("reference.json"))
	report, summaryErr := rundir.Summarize(b.Context(), dir)
	if err := errors.Join(readErr, summaryErr, json.Unmarshal(text, &reference)); err != nil {
		b.Fatal(err)
	}
	least := math.Inf(1)
	for _, c := range report.Summary.Columns {
		if r, ok := reference.Parameters[c.Name]; ok {
			off := max(math.Abs(c.Mean-r.Mean)/math.Hypot(c.MeanSE, r.MeanSE),
				math.Abs(c.SD*c.SD-r.Var)/math.Hypot(c.VarianceSE, r.VarSE))
			if !(off < 5) {
				return 0
			}
			least = min(least, c.ESSMean, c.ESSVar)
		}
	}
	return least
}

func mustRun(b *testing.B, cmd *exec.Cmd) {
	if text, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, text)
	}
}

func cpuTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
