package variance

import (
	"maps"
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/panel"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/spectrum"
)

// window is the route of the scalar model with a finite horizon T. By (4) the variance is a sum over the frequencies
// ω of the cosine transforms, at μω, of 2(1 − t/T) Σ a r(t)ⁿ. These functions of t are tabulated once, so the work
// does not grow with the rotation.
type window struct {
	tables   []turningTable
	rounding float64
}

type turningTable struct {
	panel.Table
	frequency float64
}

// newWindow takes the weights of an observable, and the frequency and the friction of a scalar model.
func newWindow(weights observable.Weights, frequency, friction, horizon float64) (*window, error) {
	const maxPanels = 1 << 12 // beyond this, another route is quicker
	kinetic, err := spectrum.NewKinetic(friction / frequency)
	if err != nil {
		return nil, errNoRoute
	}
	series, degree := map[float64][]float64{}, 0 // the weights of each frequency, by degree
	for _, w := range weights {
		degree = max(degree, w.Degree)
		omega := math.Abs(w.Frequency)
		series[omega] = append(series[omega], make([]float64, max(0, w.Degree+1-len(series[omega])))...)
		series[omega][w.Degree] += w.Value
	}
	first := min(horizon, 4/(max(frequency, friction)*math.Sqrt(float64(degree))))
	// Panels double in width, but while r swings none may be so wide that a peak of rⁿ falls between its nodes.
	next := func(t float64) float64 {
		const lifetimes = 80
		width := t
		if friction < 2*frequency && friction*t < lifetimes {
			width = min(t, panel.Order/(frequency*math.Sqrt(float64(degree))))
		}
		return min(t+width, horizon)
	}
	fitter := panel.Fitter{Tolerance: 1e-14 * weights.Variance() * first, Budget: maxPanels}
	w := &window{}
	for _, omega := range slices.Sorted(maps.Keys(series)) {
		fitter.F = panel.Pointwise(func(t float64) (sum float64) {
			r := kinetic.Correlation(frequency * t)
			for _, a := range slices.Backward(series[omega]) {
				sum = sum*r + a
			}
			return 2 * (1 - t/horizon) * sum
		})
		table := turningTable{frequency: omega}
		for from, to := 0.0, first; from < horizon; from, to = to, next(to) {
			if fitter.Fit(from, to, table.Add) != nil {
				return nil, errNoRoute
			}
		}
		// Each panel may be off by its whole misfit, as that need not average out against a fast cosine.
		table.Table = slices.DeleteFunc(table.Table, func(p panel.Panel) bool {
			size := 2 * p.Radius * p.Size
			w.rounding += min(size, fitter.Tolerance+float64(degree)*linalg.Epsilon*size)
			return size <= fitter.Tolerance
		})
		w.tables = append(w.tables, table)
	}
	return w, nil
}

func (w *window) at(rotation float64) estimate {
	total := estimate{0, w.rounding}
	for _, table := range w.tables {
		cosine, _, _ := table.Fourier(math.Abs(rotation) * table.frequency)
		total.value += cosine
	}
	return total
}
