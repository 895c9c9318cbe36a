package rundir_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gyre-sampler/gyre"
	"github.com/gyre-sampler/gyre/internal/testenv"
	"github.com/gyre-sampler/gyre/rundir"
)

// knownRun writes 2 chains of 40 draws, 5 of them divergent in each, of a matrix with m[i,j] = 10i + j and a labelled
// scalar of mean 19.5.
func knownRun(t *testing.T, runErr error) string {
	t.Helper()
	run := gyre.Run{
		Chains: 2, Seed: 1<<63 + 5, Variances: []float64{1, 2}, Tuning: gyre.Tuning{Step: 5e-5, Thin: 3},
		Variables: []gyre.Variable{{Name: "log_dist_x", Label: "log(dist):x"}},
	}
	values := []float64{0}
	for j := 1; j <= 3; j++ {
		for i := 1; i <= 2; i++ {
			run.Variables = append(run.Variables, gyre.Variable{Name: fmt.Sprintf("m.%d.%d", i, j)})
			values = append(values, float64(10*i+j))
		}
	}
	w := must(rundir.NewWriter(t.TempDir(), rundir.WriterOptions{Settings: rundir.Settings{Model: "y ~ log(dist):x"}}))
	check(t, w.Start(run))
	for i := range 40 {
		values[0] = float64(i)
		draw := gyre.Draw{Values: values, Divergent: i%8 == 3, Acceptance: 0.9, Gradients: 3}
		check(t, w.Write([][]gyre.Draw{{draw}, {draw}}))
	}
	check(t, w.Finish(nil, runErr))
	return w.Dir()
}

func output(t *testing.T, command ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stderr = t.Output()
	text, err := cmd.Output()
	check(t, err)
	return text
}

func TestCmdStanPyAndArviZLoadRuns(t *testing.T) {
	var loaded []struct {
		CmdStanPy, ArviZ map[string][]float64
		Divergences      []int
		MaxTreedepths    int `json:"max_treedepths"`
		Draws            int
	}
	text := output(t, testenv.Python(t), "testdata/load.py", knownRun(t, nil), knownRun(t, context.Canceled))
	check(t, json.Unmarshal(text, &loaded))
	if len(loaded) != 2 {
		t.Fatalf("loaded %s", text)
	}
	want := map[string][]float64{"log_dist_x": {19.5}, "m": {11, 12, 13, 21, 22, 23}} // NumPy flattens by rows
	for _, run := range loaded {
		if !maps.EqualFunc(run.CmdStanPy, want, floats.Equal) || !maps.EqualFunc(run.ArviZ, want, floats.Equal) ||
			!slices.Equal(run.Divergences, []int{10, 10}) || run.MaxTreedepths != 0 || run.Draws != 40 {
			t.Errorf("loaded %+v", run)
		}
	}
}

func TestStansummaryLoadsRuns(t *testing.T) {
	stansummary := filepath.Join(testenv.CmdStan(t), "bin", "stansummary")
	for _, runErr := range []error{nil, context.Canceled} {
		dir, table := knownRun(t, runErr), filepath.Join(t.TempDir(), "summary.csv")
		output(t, stansummary, "--csv_filename="+table, filepath.Join(dir, "chain-1.csv"), filepath.Join(dir, "chain-2.csv"))
		reader := csv.NewReader(strings.NewReader(string(must(os.ReadFile(table)))))
		reader.Comment = '#'
		means := map[string]float64{}
		for _, row := range must(reader.ReadAll())[1:] {
			means[row[0]] = must(strconv.ParseFloat(row[1], 64))
		}
		for name, want := range map[string]float64{"log_dist_x": 19.5, "m[2,1]": 21, "m[1,3]": 13, "divergent__": 0.125} {
			if means[name] != want {
				t.Errorf("the mean of %s is %v, want %v", name, means[name], want)
			}
		}
	}
}
