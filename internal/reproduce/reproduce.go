// Package reproduce recomputes the figures published with "Sharp variance ordering for rotating Gaussian samplers"
// (doi:10.5281/zenodo.23946160), through the same packages that answer a user's questions.
package reproduce

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/crossing"
	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/reference"
	"github.com/gyre-sampler/gyre/internal/reference/problem"
	"github.com/gyre-sampler/gyre/spectrum"
)

// A Check sets one published number beside gyre's.
type Check struct {
	Name                string
	Published, Computed float64
	OK                  bool
}

// A Result is the outcome of all the checks.
type Result struct {
	Checks []Check
}

// Failed counts the checks that are not OK.
func (r Result) Failed() (n int) {
	for _, c := range r.Checks {
		if !c.OK {
			n++
		}
	}
	return n
}

// formulas are what the checks rest on. A test corrupts each in turn.
type formulas struct {
	density  func(friction float64, n int, xi float64) (float64, error)
	position func(system *gaussian.System, xi float64) (*mat.Dense, error)
	variance func(c reference.Case) (float64, error)
	table    func(friction float64) (crossing.Table, error)
}

var library = formulas{density: kineticDensity, position: spectrum.Position, variance: problem.Solve, table: certified}

func kineticDensity(friction float64, n int, xi float64) (float64, error) {
	s, err := spectrum.NewKinetic(friction)
	if err != nil {
		return 0, err
	}
	return s.Density(n, xi)
}

// certified proves the table at the friction as the paper prints it, such as 1/10 for 0.1.
func certified(friction float64) (crossing.Table, error) {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(friction, 'f', -1, 64))
	return crossing.Certify(context.Background(), exact, nil)
}

// Run makes every check. A mismatch is not an error, but a check that is not OK.
func Run() (Result, error) { return library.run() }

func (f formulas) run() (r Result, err error) {
	cases, err := reference.Cases("paper")
	if err != nil {
		return r, err
	}
	for _, c := range cases {
		name, values, err := f.compute(c)
		if err != nil {
			return r, fmt.Errorf("%s: %w", c.ID, err)
		}
		for k, published := range c.Value {
			entry, label := c, c.ID+" "+name
			if entry.Value = c.Value[k : k+1]; len(c.Value) > 1 {
				label += fmt.Sprintf(", entry (%d, %d)", k/len(c.K)+1, k%len(c.K)+1)
			}
			r.Checks = append(r.Checks, Check{label, published, values[k], entry.Matches(values[k])})
		}
	}
	reversal, err := f.reversalChecks(cases)
	r.Checks = append(append(r.Checks, exactSpectrumChecks(cases)...), reversal...)
	return r, err
}

// compute returns a name for a case, and its value or the entries of its matrix.
func (f formulas) compute(c reference.Case) (name string, values []float64, err error) {
	var value float64
	switch c.Quantity {
	case "spectrum":
		name = fmt.Sprintf("S_%d(%g), friction %.4g", c.N, c.Xi, c.Friction)
		value, err = f.density(c.Friction, c.N, c.Xi)
	case "scaled_spectrum":
		name = fmt.Sprintf("scaled S_%d(%g), friction %.4g", c.N, c.X, c.Friction)
		root := math.Sqrt(float64(c.N))
		value, err = f.density(c.Friction, c.N, root*c.X)
		value *= root
	case "crossing", "last_harmful_degree":
		name, value, err = f.tableOne(c)
	case "position_spectrum", "criterion_matrix":
		return f.matrix(c)
	default:
		name = varianceName(c)
		value, err = f.variance(c)
	}
	return name, []float64{value}, err
}

func (f formulas) tableOne(c reference.Case) (name string, value float64, err error) {
	table, err := f.table(c.Friction)
	if c.Quantity == "last_harmful_degree" {
		return fmt.Sprintf("last harmed degree, friction %g", c.Friction), float64(table.LastDegree), err
	}
	for _, found := range table.Crossings {
		if found.Degree == c.N {
			value = found.Upper
		}
	}
	return fmt.Sprintf("crossing of degree %d, friction %g", c.N, c.Friction), value, err
}

func varianceName(c reference.Case) string {
	quantity := fmt.Sprintf("V(%.4g)", c.Mu)
	switch c.Quantity {
	case "curvature":
		quantity = "V''(0)"
	case "finite_horizon":
		quantity += fmt.Sprintf(", horizon %g", c.T)
	case "regular":
		quantity += fmt.Sprintf(", every %g", c.Delta)
	case "poisson":
		quantity += fmt.Sprintf(", Poisson rate %g", c.Rate)
	}
	if c.Model.Kind == "scalar" {
		return fmt.Sprintf("%s, friction %.4g", quantity, c.Model.Friction)
	}
	return fmt.Sprintf("%s, %s model", quantity, strings.Replace(c.Model.Kind, "general", "mismatched", 1))
}

func (f formulas) matrix(c reference.Case) (name string, entries []float64, err error) {
	friction := c.FrictionRows.Dense()
	system, err := gaussian.New(gaussian.Model{Precision: c.K.Dense(), FrictionMatrix: friction})
	if err != nil {
		return "", nil, err
	}
	if c.Quantity == "position_spectrum" {
		s, err := f.position(system, c.Xi)
		if err != nil {
			return "", nil, err
		}
		return fmt.Sprintf("S_q(%g)", c.Xi), mat.DenseCopyOf(s).RawMatrix().Data, nil
	}
	// By (M3), 2/S_q(1) − 2/S_q(0) = B + Γ⁻¹, and the criterion's matrix is ΓBΓ.
	var inverses [2]mat.Dense
	for xi := range inverses {
		s, err := f.position(system, float64(xi))
		if err == nil {
			err = inverses[xi].Inverse(s)
		}
		if err != nil {
			return "", nil, err
		}
	}
	var rise, criterion mat.Dense
	rise.Sub(&inverses[1], &inverses[0])
	criterion.Product(friction, &rise, friction)
	criterion.Scale(2, &criterion)
	criterion.Sub(&criterion, friction)
	return "criterion matrix", criterion.RawMatrix().Data, nil
}
