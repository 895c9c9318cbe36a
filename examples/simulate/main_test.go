package main

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/gyre-sampler/gyre"
	"github.com/gyre-sampler/gyre/model/glm"
	"github.com/gyre-sampler/gyre/table"
)

func TestCommittedTableIsCurrent(t *testing.T) {
	text, err := os.ReadFile("../wells.csv")
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(text), "\r", "") != simulate() {
		t.Error("run: go run ./examples/simulate > examples/wells.csv")
	}
}

func TestPosteriorCoversTheTruth(t *testing.T) {
	data, err := table.ReadFile("../wells.csv")
	if err != nil {
		t.Fatal(err)
	}
	model, err := glm.New("switched ~ .", data, glm.Options{Family: "bernoulli"})
	if err != nil {
		t.Fatal(err)
	}
	result, err := gyre.Sample(t.Context(), model, gyre.Options{Seed: new(uint64(1))})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{intercept, perMetre, perArsenic, perYear, districts[1].effect, districts[2].effect} {
		if c := result.Summary.Columns[i]; !(math.Abs(c.Mean-want) < 4*c.SD) {
			t.Errorf("%s is %v ± %v, but was simulated as %v", c.Variable, c.Mean, c.SD, want)
		}
	}
}
