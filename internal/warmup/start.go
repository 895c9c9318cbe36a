package warmup

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/ensemble"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/target"
)

const maxStartAttempts = 100

func newPoint(dim int) *langevin.Point {
	return &langevin.Point{X: make([]float64, dim), Gradient: make([]float64, dim)}
}

// evaluate fills in the log density and gradient at p.X. If the point is of no use it returns the reason, which wraps
// [target.ErrOutOfSupport].
func evaluate(m *ensemble.Member, p *langevin.Point) (err error) {
	if p.LogDensity, err = m.LogDensity(p.Gradient, p.X); err != nil {
		return err
	}
	if !finite(p.LogDensity) {
		return fmt.Errorf("%w: the log density is %g", target.ErrOutOfSupport, p.LogDensity)
	}
	if i := slices.IndexFunc(p.Gradient, func(g float64) bool { return !finite(g) }); i >= 0 {
		return fmt.Errorf("%w: the gradient for %s is %g", target.ErrOutOfSupport, m.NameCoordinate(i, p.X), p.Gradient[i])
	}
	return nil
}

// findStart returns the chain's given starting point, or else a random one at which the target is finite.
func findStart(m *ensemble.Member, given [][]float64, radius float64) (*langevin.Point, error) {
	p := newPoint(m.Dim)
	if len(given) > 0 {
		copy(p.X, given[m.Index%len(given)])
		err := evaluate(m, p)
		if errors.Is(err, target.ErrOutOfSupport) {
			return nil, fmt.Errorf("cannot start from the initial values (%w): give others", err)
		}
		return p, err
	}
	for attempt := 1; ; attempt++ {
		for i := range p.X {
			p.X[i] = radius * (2*m.Rand.Float64() - 1)
		}
		err := evaluate(m, p)
		if !errors.Is(err, target.ErrOutOfSupport) {
			return p, err
		}
		if attempt == maxStartAttempts || radius == 0 {
			return nil, fmt.Errorf("found no starting point within %g of the origin in %d tries (last: %w): "+
				"give initial values with --init, or Options.Init in Go", radius, attempt, err)
		}
	}
}

func finite(v float64) bool { return !math.IsNaN(v - v) }
