package warmup

import (
	"math"

	"github.com/gyre-sampler/gyre/langevin"
)

// A perfect map accepts any step, so the step needs limits of its own: as h nears π the squares stop mixing, and a
// stride much above 2.5 loses the tails of a target that is not quite Gaussian.
var (
	maxStep   = math.Pi / 2
	MaxStride = 2.5
	minStride = 1e-12
	Kappa     = 0.15
	WarmRej   = 0.2
)

// strideLimit returns the longest stride allowed at the settings' rotation.
func strideLimit(s langevin.Settings) float64 {
	s.Step = maxStep
	return min(MaxStride, s.Stride())
}

// rejectionRate returns the chance that a step with an energy error of this size is rejected. Between a state and its
// image, the chain is e^|ΔH| times as often at the one from which the step goes uphill.
func rejectionRate(energyError float64) float64 { return math.Tanh(math.Abs(energyError) / 2) }

// A probe is the energy error of one undivided step, and that step's stride.
type probe struct{ stride, energyError float64 }

// bestStride returns the stride at which steps like the probes would be rejected at the right rate, taking the energy
// error to grow as the cube of the stride.
//
// A rejection reverses the motion, so its harm is that of added friction: what matters is the rate per unit of
// distance. Long steps can therefore afford more rejections than short ones.
func bestStride(probes []probe, limit float64) float64 {
	excess := func(stride float64) float64 {
		sum, count := 0.0, 0.0
		for _, p := range probes {
			if ratio := stride / p.stride; finite(p.energyError) {
				sum += rejectionRate(p.energyError * ratio * ratio * ratio)
			} else {
				sum += min(1, ratio) // a shorter step is that much less likely to cross the edge of the support
			}
			count++
		}
		return sum/count - Kappa*stride
	}
	// Shrink from above: the longest stride that passes is wanted, and an edge costs the same at every stride.
	const shrink, tries = 0.9, 300
	stride := limit
	for range tries {
		if !(excess(stride) > 0) || stride < minStride {
			break
		}
		stride *= shrink
	}
	return stride
}
