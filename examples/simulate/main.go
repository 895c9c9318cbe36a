// Command simulate prints examples/wells.csv, a table of invented households.
//
//	go run ./examples/simulate > examples/wells.csv
package main

import (
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"
)

const households = 600

// The true coefficients, on the scale of log odds.
const (
	intercept  = -0.2
	perMetre   = -0.01
	perArsenic = 0.5
	perYear    = 0.05
)

var districts = []struct {
	name   string
	effect float64
}{{"east", 0}, {"north", 0.4}, {"south", -0.3}}

func simulate() string {
	var text strings.Builder
	text.WriteString("# Simulated by examples/simulate: these are not real households\n")
	text.WriteString("switched,dist,arsenic,educ,district\n")
	rng := rand.New(rand.NewPCG(1, 2))
	for range households {
		dist := math.Round(400*math.Exp(0.7*rng.NormFloat64())) / 10
		arsenic := math.Round(50+110*rng.ExpFloat64()) / 100
		educ, district := rng.IntN(13), districts[rng.IntN(len(districts))]
		logOdds := intercept + perMetre*dist + perArsenic*arsenic + perYear*float64(educ) + district.effect
		switched := 0
		if rng.Float64() < 1/(1+math.Exp(-logOdds)) {
			switched = 1
		}
		fmt.Fprintf(&text, "%d,%g,%g,%d,%s\n", switched, dist, arsenic, educ, district.name)
	}
	return text.String()
}

func main() {
	if _, err := io.WriteString(os.Stdout, simulate()); err != nil {
		log.Fatal(err)
	}
}
