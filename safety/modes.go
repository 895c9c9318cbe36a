package safety

import (
	"math"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/spectrum"
)

// modes is the criterion for a friction that commutes with the stiffness. Each mode is then a system of its own.
type modes struct {
	options            Options
	frequencies, rates []float64
	vectors            linalg.Matrix
}

func (m modes) frictions() []float64 { return m.rates }

func (m modes) leastScale() (scale float64, err error) {
	for i, frequency := range m.frequencies {
		scale = max(scale, m.options.threshold(frequency)/m.rates[i])
	}
	return scale, nil
}

// harm chooses the mode that is harmed up to the strongest rotation.
func (m modes) harm() (widest harm, err error) {
	for i, frequency := range m.frequencies {
		h, err := m.options.modeHarm(frequency, m.rates[i])
		if err != nil {
			return widest, err
		}
		if h.form != nil && h.below > widest.below {
			square := h.form[0] * h.form[0]
			widest = harm{m.vectors.Row(i), h.at, h.below, h.unrotated / square, h.rotated / square}
		}
	}
	return widest, nil
}

// modeHarm returns the harm to one normal mode. Its form is nil if the mode passes.
func (o Options) modeHarm(frequency, friction float64) (harm, error) {
	const continuous = 1e-3 // exact steps this short change a variance by their fourth power
	switch {
	case friction >= o.threshold(frequency), o.exact() && exactPasses(friction/frequency, o.Step*frequency):
		return harm{}, nil
	case o.exact() && o.Step*max(frequency, friction) > continuous:
		return o.exactHarm(frequency, friction)
	case o.exact():
		o = Options{}
	}
	own := linalg.Symmetric{Values: []float64{friction}, Vectors: linalg.Scalar(1, 1)}
	return newCoupled(o, []float64{frequency}, own).harm()
}

// exactHarm measures a mode that fails under exact steps, as the unit Gaussian in its own time.
func (o Options) exactHarm(frequency, friction float64) (harm, error) {
	// After this much damping only the first lag is correlated at all, and rounding hides even that.
	const forgotten = 60
	step := o.Step * frequency
	chain, err := spectrum.NewChain(o.Scheme, friction/frequency, step)
	if err != nil {
		return harm{}, err
	}
	// Degree 1 has no errors to give at these frequencies.
	density := func(xi float64) float64 { s, _ := chain.Density(1, xi); return s }
	drop := func(xi float64) float64 { d, _ := chain.Drop(1, xi); return d }
	at, below := math.Pi/step, math.Pi/step
	if friction*o.Step < forgotten {
		below = linalg.Bisect(0, below, func(xi float64) bool { return drop(xi) >= 0 })
		at = linalg.Bisect(0, below, func(xi float64) bool {
			slope, _, _ := chain.Derivatives(1, xi)
			return slope <= 0
		})
	}
	return harm{
		form: []float64{frequency}, at: frequency * at, below: frequency * below,
		unrotated: density(0) / frequency, rotated: density(at) / frequency,
	}, nil
}
