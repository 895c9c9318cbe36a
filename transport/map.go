package transport

import (
	"errors"
	"math"

	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/target"
)

// A Map is a smooth bijection x = T(z) of ℝᵈ. It does not change once made, so chains may share it.
type Map struct {
	layers []layer // from x inwards to z
	// gaussian is the best linear map, which stands for the whole wherever a covariance is wanted.
	gaussian *linear
}

// A layer is one bijection of the several that make a map.
type layer interface {
	// newStage returns the layer with scratch space for one goroutine.
	newStage() stage
	// cost estimates the nanoseconds that the layer adds to a step.
	cost() float64
}

// A stage applies a layer. Its outer side is the one nearer x.
type stage interface {
	// forward maps inner to outer and returns the log of the Jacobian determinant, up to a constant.
	forward(outer, inner []float64) (logDet float64)
	// pullback turns the gradient of the outer log density into that of the inner, at the point last sent forward.
	pullback(gradient []float64)
	inverse(inner, outer []float64)
}

// NewDiagonal returns the map x = centre + scale ∘ z, and keeps both slices. Every scale must be positive.
func NewDiagonal(centre, scale []float64) *Map { return newDiagonal(centre, scale).asMap() }

// Dim returns the dimension of x and z.
func (m *Map) Dim() int { return m.gaussian.dim() }

// Rank returns the number of directions that the map stretches beyond the coordinate axes.
func (m *Map) Rank() (rank int) {
	for _, l := range m.layers {
		if l, ok := l.(*linear); ok {
			rank = max(rank, l.rank())
		}
	}
	return rank
}

// Kind returns "diagonal", "low-rank", "dense" or "nonlinear".
func (m *Map) Kind() string {
	switch {
	case len(m.layers) > 1:
		return "nonlinear"
	case m.Rank() == 0:
		return "diagonal"
	case m.Rank() == m.Dim():
		return "dense"
	default:
		return "low-rank"
	}
}

// TailPower returns the fastest power of z that the map gives to one tail of one coordinate. It is 1 for Gaussian tails
// and 2 for exponential ones.
func (m *Map) TailPower() float64 {
	power := 1.0
	if shaped, ok := m.layers[len(m.layers)-1].(*marginal); ok {
		for _, s := range shaped.shapes {
			power = max(power, s.delta+math.Abs(s.kappa))
		}
	}
	return power
}

// Variances returns the variance of each coordinate of x under the best Gaussian approximation.
func (m *Map) Variances() []float64 { return m.gaussian.variances() }

// Divergence returns the mean of |F|² over the sample.
func (m *Map) Divergence(s *Sample) float64 {
	residuals := s.through(m.layers...).residuals().Data
	return simd.Dot(residuals, residuals) / float64(s.Len())
}

// A Potential is a target seen through a map, for one chain. It is a [langevin.Potential].
type Potential struct {
	density target.Density
	stages  []stage
	// levels[i] is scratch space for the point on the outer side of stage i.
	levels [][]float64
}

// Potential returns the density as a function of z.
func (m *Map) Potential(density target.Density) *Potential {
	u := newPotential(m.layers, m.Dim())
	u.density = density
	return u
}

func newPotential(layers []layer, dim int) *Potential {
	u := &Potential{levels: make([][]float64, len(layers))}
	for i, l := range layers {
		u.stages = append(u.stages, l.newStage())
		u.levels[i] = make([]float64, dim)
	}
	return u
}

// Evaluate fills in the point from its Z, at the cost of one gradient.
func (u *Potential) Evaluate(p *langevin.Point) error {
	logDet := u.forward(p.X, p.Z)
	if sum := simd.Sum(p.X) + logDet; math.IsNaN(sum - sum) { // the map overflowed
		p.LogDensity, p.Energy = math.Inf(-1), math.Inf(1)
		return nil
	}
	var err error
	if p.LogDensity, err = u.density.LogDensity(p.Gradient, p.X); err != nil {
		if !errors.Is(err, target.ErrOutOfSupport) {
			return err
		}
		p.LogDensity = math.Inf(-1)
	}
	copy(p.Force, p.Gradient)
	u.pullback(p.Force)
	simd.Combine(p.Force, -1, p.Force, -1, p.Z)
	p.Energy = -p.LogDensity - logDet
	return nil
}

// Adopt fills in the point from its X, Gradient and LogDensity, which is how a chain passes to a new map for free.
func (u *Potential) Adopt(p *langevin.Point) {
	logDet := u.normalize(p.Z, p.Force, p.X, p.Gradient)
	simd.Combine(p.Force, -1, p.Force, -1, p.Z)
	p.Energy = -p.LogDensity - logDet
}

// normalize carries a point and the gradient of the log density there from x to z.
func (u *Potential) normalize(z, zGradient, x, gradient []float64) (logDet float64) {
	last := len(u.stages) - 1
	for i, s := range u.stages[:last] {
		s.inverse(u.levels[i+1], x)
		x = u.levels[i+1]
	}
	u.stages[last].inverse(z, x)
	logDet = u.forward(u.levels[0], z)
	copy(zGradient, gradient)
	u.pullback(zGradient)
	return logDet
}

func (u *Potential) forward(x, z []float64) (logDet float64) {
	for i := len(u.stages) - 1; i > 0; i-- {
		logDet += u.stages[i].forward(u.levels[i], z)
		z = u.levels[i]
	}
	return logDet + u.stages[0].forward(x, z)
}

func (u *Potential) pullback(gradient []float64) {
	for _, s := range u.stages {
		s.pullback(gradient)
	}
}
