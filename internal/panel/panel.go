// Package panel integrates a function by fitting a polynomial to it on each of a row of panels.
package panel

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/gyre-sampler/gyre/internal/simd"
)

const (
	// Order is the number of nodes in a panel.
	Order = 32
	// Radians is the phase through which a wave may turn in one panel, and still be fitted to rounding.
	Radians = 16
)

// The errors of a fit.
var (
	ErrBudget    = errors.New("it varies too quickly for too long")
	ErrNotFinite = errors.New("it is not finite everywhere")
)

// nodes are the Gauss–Legendre nodes on [−1, 1]. project maps values there to Legendre coefficients.
var nodes, project = func() ([]float64, simd.Matrix) {
	x, weights, project := make([]float64, Order), make([]float64, Order), simd.NewMatrix(Order, Order)
	quad.Legendre{}.FixedLocations(x, weights, -1, 1)
	for i := range x {
		previous, current := 0.0, 1.0
		for row := range Order {
			k := float64(row)
			project.Row(row)[i] = (k + 0.5) * weights[i] * current
			previous, current = current, ((2*k+1)*x[i]*current-k*previous)/(k+1)
		}
	}
	return x, project
}()

// A Panel is a polynomial on Centre ± Radius.
type Panel struct {
	Centre, Radius float64
	legendre       [Order]float64
	// Size is the largest size of the function at a node.
	Size float64
}

// Integral returns the integral over the panel.
func (p *Panel) Integral() float64 { return 2 * p.Radius * p.legendre[0] }

// A Fitter fits panels to a function, halving them until they fit.
type Fitter struct {
	// F sets dst[i] to the function at t[i].
	F func(dst, t []float64)
	// Tolerance bounds the integral of the misfit on each panel. The error of its integral is far smaller.
	Tolerance float64
	// Budget is the number of panels that may still be tried.
	Budget int

	t, values [Order]float64
}

// Fit calls visit with each panel of [from, to], in order. The panel is valid during that call only.
func (f *Fitter) Fit(from, to float64, visit func(*Panel)) error {
	if f.Budget--; f.Budget < 0 {
		return ErrBudget
	}
	p := Panel{Centre: from/2 + to/2, Radius: to/2 - from/2}
	simd.Affine(f.t[:], p.Radius, nodes, p.Centre)
	f.F(f.values[:], f.t[:])
	project.MulVec(p.legendre[:], f.values[:])
	misfit := 0.0
	for _, c := range p.legendre[Order-4:] {
		misfit = max(misfit, math.Abs(c))
	}
	for _, v := range f.values {
		p.Size = max(p.Size, math.Abs(v))
	}
	if !(p.Size <= math.MaxFloat64) {
		return ErrNotFinite
	}
	const noise = 2e-14 // of the highest coefficients, from rounding
	if 2*p.Radius*misfit <= f.Tolerance || misfit <= noise*p.Size {
		visit(&p)
		return nil
	}
	if err := f.Fit(from, p.Centre, visit); err != nil {
		return err
	}
	return f.Fit(p.Centre, to, visit)
}

// Pointwise adapts a function of one number to [Fitter.F].
func Pointwise(f func(float64) float64) func(dst, t []float64) {
	return func(dst, t []float64) {
		for i, x := range t {
			dst[i] = f(x)
		}
	}
}
