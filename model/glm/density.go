package glm

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/target"
)

// NewDensity returns an evaluator for one chain. It is a [target.Constrainer], and allocates nothing when used.
func (m *Model) NewDensity() target.Density {
	// Whole cache lines keep the chains from writing next to each other.
	const line = 8
	buffer := func(n int) []float64 { return make([]float64, n, (n+line-1)/line*line) }
	return &density{
		model: m, scratch: m.posterior.newScratch(),
		theta: buffer(m.Dim()), grad: buffer(m.Dim()), z: buffer(m.Dim()), widths: buffer(len(m.basis.columns)),
	}
}

type density struct {
	model                *Model
	theta, grad, scratch []float64
	z, widths            []float64 // of the funnel
}

// move sets theta, and returns the funnel's relative precision if there is one.
func (d *density) move(x []float64) (t float64) {
	if f := d.model.funnel; f != nil {
		t = f.relativePrecision(x)
		f.open(d.z, d.widths, x, t)
		x = d.z
	}
	fit := d.model.fit
	fit.axes.MulVecTrans(d.theta, x)
	simd.Combine(d.theta, 1, d.theta, 1, fit.centre)
	return t
}

func (d *density) LogDensity(grad, x []float64) (float64, error) {
	m, t := d.model, d.move(x)
	value := m.posterior.logDensity(d.grad, d.theta, d.scratch)
	m.fit.axes.MulVec(grad, d.grad)
	if m.funnel != nil {
		value += m.funnel.pullBack(grad, d.widths, x, t)
	}
	return value, nil
}

func (d *density) Constrain(values, x []float64, _ uint64) error {
	d.move(x)
	d.model.constrain(values, d.theta)
	return nil
}

func (m *Model) constrain(values, theta []float64) {
	k := len(m.basis.columns)
	m.basis.inverse.MulVec(values[:k], theta[:k])
	if len(theta) > k {
		values[k] = math.Exp(theta[k])
	}
}

// Unconstrain returns the point whose variables have the values in a JSON object, such as a file of initial values.
// Its keys are names as in [Options.Priors]. Variables that are left out are at the mode; an intercept is then set so
// that the mean of the linear predictor is.
func (m *Model) Unconstrain(values []byte) ([]float64, error) {
	var given map[string]*float64
	if err := json.Unmarshal(values, &given); err != nil {
		return nil, fmt.Errorf(`initial values must be an object of numbers, such as {"dist": -0.5}: %w`, err)
	}
	theta := make([]float64, m.Dim())
	m.constrain(theta, m.fit.centre)
	k, keepMean := len(m.basis.columns), m.basis.intercept
	for _, name := range slices.Sorted(maps.Keys(given)) {
		indices, _, err := m.find(name)
		if err != nil {
			return nil, fmt.Errorf("initial values: %w", err)
		}
		for _, i := range indices {
			if given[name] == nil {
				return nil, fmt.Errorf("the initial value of %s is null: give a number, or leave it out", name)
			}
			if i == k && *given[name] <= 0 {
				return nil, fmt.Errorf("the initial value of %s is %v, but must be positive", name, *given[name])
			}
			theta[i], keepMean = *given[name], keepMean && i != 0
		}
	}
	blas64.Trsv(blas.NoTrans, triangle(m.basis.inverse, k, blas.Upper), vector(theta[:k]))
	if keepMean {
		theta[0] = m.fit.centre[0]
	}
	if len(theta) > k {
		theta[k] = math.Log(theta[k])
	}
	x := m.fit.coordinates(theta)
	if m.funnel != nil {
		m.funnel.close(x)
	}
	return x, nil
}
