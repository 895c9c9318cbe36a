package transport

import (
	"errors"
	"math"

	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/target"
)

// A Potential is a target seen through a map, for one chain. It is a [langevin.Potential].
type Potential struct {
	transport *Linear
	density   target.Density
	work      workspace
}

// Potential returns the density as a function of z.
func (m *Linear) Potential(density target.Density) *Potential {
	return &Potential{m, density, m.newWorkspace()}
}

// Evaluate fills in the point from its Z, at the cost of one gradient.
func (u *Potential) Evaluate(p *langevin.Point) error {
	u.transport.forward(p.X, p.Z, u.work)
	var err error
	if p.LogDensity, err = u.density.LogDensity(p.Gradient, p.X); err != nil {
		if !errors.Is(err, target.ErrOutOfSupport) {
			return err
		}
		p.LogDensity = math.Inf(-1)
	}
	u.complete(p)
	return nil
}

// Adopt fills in the point from its X, Gradient and LogDensity, which is how a chain passes to a new map for free.
func (u *Potential) Adopt(p *langevin.Point) {
	u.transport.inverse(p.Z, p.X, u.work)
	u.complete(p)
}

func (u *Potential) complete(p *langevin.Point) {
	u.transport.residual(p.Force, p.Z, p.Gradient, u.work)
	p.Energy = -p.LogDensity
}

// Divergence returns the mean of |F|² over the sample.
func (m *Linear) Divergence(s *Sample) float64 {
	z, force, work := make([]float64, m.Dim()), make([]float64, m.Dim()), m.newWorkspace()
	sum := 0.0
	for i := range s.Len() {
		m.inverse(z, s.x.Row(i), work)
		m.residual(force, z, s.gradient.Row(i), work)
		sum += simd.Dot(force, force)
	}
	return sum / float64(s.Len())
}
