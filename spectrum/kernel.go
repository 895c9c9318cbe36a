package spectrum

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gyre-sampler/gyre/internal/panel"
)

// A Kernel is the spectrum of any continuous, integrable correlation r(t). Its values come from quadrature, and their
// error is absolute: near 10⁻¹⁴ Sₙ(0). A density that is smaller than that is returned as 0.
type Kernel struct {
	correlation func(float64) float64 // r(0) = 1
	breaks      []float64             // ascending
	base        *table                // of r itself
	verdict     Verdict

	mutex  sync.Mutex
	tables map[moment]*table
}

// A moment is the function tᵖᵒʷᵉʳ r(t)ᵈᵉᵍʳᵉᵉ.
type moment struct{ degree, power int }

type table struct {
	panel.Table
	width float64 // rⁿ has fallen to about a half here
	mass  float64 // bounds the integral of the size
}

const kernelRounding = 2e-15 // of a table's mass

// NewKernel returns the spectrum of the correlation r(t)/r(0). r is called for t ≥ 0 only, and breaks are the times
// at which it is not smooth, where those are known. A function whose S₁ is found to be negative is refused.
func NewKernel(r func(t float64) float64, breaks ...float64) (*Kernel, error) {
	return newKernel(r, breaks, math.Inf(1), 0)
}

// NewTabulatedKernel joins the values of a correlation or a covariance by straight lines. Times rise from 0, and must
// go on until the values have died out. The search for a rise ends at the highest frequency that the table resolves.
func NewTabulatedKernel(times, values []float64) (*Kernel, error) {
	if err := checkTable("time", times, values); err != nil {
		return nil, err
	}
	times, values = slices.Clone(times), slices.Clone(values)
	last, widest := len(times)-1, 0.0
	cut := math.Abs(values[last] / values[0])
	if cut > 1e-3 && values[0] > 0 {
		return nil, fmt.Errorf("the table ends at %.3g of its first value: extend it until that is below 0.001", cut)
	}
	for i := range last {
		widest = max(widest, times[i+1]-times[i])
	}
	r := func(t float64) float64 {
		if t > times[last] {
			return 0
		}
		i, _ := slices.BinarySearch(times[1:], t)
		return values[i] + (values[i+1]-values[i])*(t-times[i])/(times[i+1]-times[i])
	}
	// The cut and the table's few digits put ripples into S₁, which say nothing about the kernel.
	return newKernel(r, times[1:], math.Pi/widest, 1e-5+4*cut)
}

func checkTable(axis string, x, y []float64) error {
	const maxRows = 1 << 16
	if len(x) != len(y) || len(x) < 2 || len(x) > maxRows {
		return fmt.Errorf("the table has %d and %d entries in its columns: give from 2 to %d full rows",
			len(x), len(y), maxRows)
	}
	for i := range x {
		switch {
		case !(math.Abs(x[i])+math.Abs(y[i]) <= 1e100):
			return fmt.Errorf("row %d of the table holds %g and %g: give finite numbers", i+1, x[i], y[i])
		case i == 0 && x[i] != 0, i > 0 && x[i] <= x[i-1]:
			return fmt.Errorf("row %d of the table has the %s %g: start at 0, and rise from row to row", i+1, axis, x[i])
		}
	}
	return nil
}

func newKernel(r func(float64) float64, breaks []float64, resolved, slack float64) (*Kernel, error) {
	variance := r(0)
	if !(variance > 0) || math.IsInf(variance, 1) {
		return nil, fmt.Errorf("the kernel is %g at time 0: a correlation is positive there", variance)
	}
	for _, t := range breaks {
		if !(t >= 0) || math.IsInf(t, 1) {
			return nil, fmt.Errorf("the kernel has a break at %g: give finite times from 0 on", t)
		}
	}
	k := &Kernel{
		correlation: func(t float64) float64 { return r(t) / variance },
		breaks:      slices.Sorted(slices.Values(breaks)),
		tables:      map[moment]*table{},
	}
	var err error
	if k.base, err = k.table(moment{1, 0}); err != nil {
		return nil, err
	}
	if err := k.search(resolved, slack); err != nil {
		return nil, err
	}
	return k, nil
}

// Correlation returns r(t).
func (k *Kernel) Correlation(t float64) float64 { return k.correlation(math.Abs(t)) }

func (k *Kernel) table(m moment) (*table, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if t, ok := k.tables[m]; ok {
		return t, nil
	}
	t, err := k.tabulate(m)
	switch {
	case err != nil && m.power > 0:
		return nil, fmt.Errorf("the derivatives need t^%d times the kernel to be integrable, and %w", m.power, err)
	case err != nil:
		return nil, fmt.Errorf("the kernel cannot be integrated: %w", err)
	}
	const remembered = 16
	if len(k.tables) >= remembered {
		clear(k.tables)
	}
	k.tables[m] = t
	return t, nil
}

var errSlowDecay = errors.New("it does not decay fast enough")

// tabulate fits panels of doubling width, which reach the end of an algebraic tail in a few hundred steps.
func (k *Kernel) tabulate(m moment) (*table, error) {
	farthest := math.Pow(1e150, 1/float64(m.power+1))
	if m.degree > 1e6 {
		return nil, fmt.Errorf("its power %d would keep too few digits; give a degree up to a million", m.degree)
	}
	t := &table{width: 0x1p-200}
	for ; power(k.correlation(2*t.width), m.degree) > 0.5; t.width *= 2 {
		if t.width > 1e60 {
			return nil, errSlowDecay
		}
	}
	breaks := k.breaks
	if k.base != nil {
		breaks = k.base.revivals(m.degree)
	}
	scale := math.Pow(t.width, float64(m.power+1))
	fitter := panel.Fitter{
		F: panel.Pointwise(func(x float64) float64 {
			value := power(k.correlation(x), m.degree)
			for range m.power {
				value *= x
			}
			return value
		}),
		Budget: 20_000 + 8*len(breaks),
	}
	for from, to, quiet := 0.0, t.width, 0; quiet < 4 || len(breaks) > 0; to *= 2 {
		before := t.mass
		scale = max(scale, t.mass/4)
		fitter.Tolerance = 1e-15 * float64(m.degree) * scale
		for from < to {
			end := to
			if len(breaks) > 0 && breaks[0] <= to {
				end, breaks = breaks[0], breaks[1:]
			}
			if end <= from {
				continue
			}
			if err := fitter.Fit(from, end, t.add); err != nil {
				return nil, err
			}
			from = end
		}
		if quiet++; t.mass-before > 1e-17*scale {
			quiet = 0
		}
		// A tail that still counts this far out would underflow before it ended.
		if to > farthest {
			return nil, errSlowDecay
		}
	}
	return t, nil
}

// revivals cuts the panels on which rⁿ may count into pieces so short that none of its narrow peaks is missed.
func (t *table) revivals(n int) (edges []float64) {
	const overshoot = 1.1 // of r between nodes
	pieces := math.Ceil(math.Sqrt(float64(n)) / 2)
	for _, p := range t.Table {
		if power(min(1, overshoot*p.Size), n)*p.Radius < 1e-25*t.width {
			continue
		}
		for i := 1.0; i <= pieces; i++ {
			edges = append(edges, p.Centre+p.Radius*(2*i/pieces-1))
		}
	}
	return edges
}

func (t *table) add(p *panel.Panel) {
	if p.Size > 0 && p.Radius > 0 {
		t.Add(p)
		t.mass += 2 * p.Radius * p.Size
	}
}

func (k *Kernel) fourier(n, power int, xi float64) (cosine, sine, drop, mass float64, err error) {
	if err := checkPoint(n, xi); err != nil {
		return 0, 0, 0, 0, err
	}
	t, err := k.table(moment{n, power})
	if err != nil {
		return 0, 0, 0, 0, err
	}
	cosine, sine, drop = t.Fourier(math.Abs(xi))
	return 2 * cosine, math.Copysign(2, xi) * sine, 2 * drop, 2 * t.mass, nil
}

// Density returns Sₙ(ξ).
func (k *Kernel) Density(n int, xi float64) (float64, error) {
	density, _, _, mass, err := k.fourier(n, 0, xi)
	if density < kernelRounding*mass {
		density = 0
	}
	return density, err
}

// Drop returns Sₙ(0) − Sₙ(ξ).
func (k *Kernel) Drop(n int, xi float64) (float64, error) {
	_, _, drop, _, err := k.fourier(n, 0, xi)
	return drop, err
}

// Derivatives returns Sₙ′(ξ) and Sₙ″(ξ). It refuses a kernel for which t²r(t)ⁿ is not integrable.
func (k *Kernel) Derivatives(n int, xi float64) (first, second float64, err error) {
	if second, _, _, _, err = k.fourier(n, 2, xi); err != nil {
		return 0, 0, err
	}
	_, first, _, _, err = k.fourier(n, 1, xi)
	return -first, -second, err
}
