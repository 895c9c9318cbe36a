package transport

import (
	"math"

	"github.com/gyre-sampler/gyre/internal/simd"
)

const (
	// pointsPerDirection is how many points it takes before a direction is looked for.
	pointsPerDirection = 3
	// denseDim is the dimension up to which a dense map costs too little, and has too little noise, to be worth pruning.
	denseDim = 32
)

// Fit returns the linear map that fits a sample best, stretching at most maxRank directions. Points of one chain
// should be adjacent, since the end of the sample tests what its start suggests. Where the sample says nothing, as
// about a coordinate that never moved, the map follows the previous one.
//
// The work is of order n·d·maxRank + maxRank³ for n points.
func Fit(s *Sample, previous *Linear, maxRank int) *Linear {
	if s.Len() < 2 {
		return previous
	}
	dim := previous.Dim()
	meanX, varX := moments(s.x)
	meanGradient, varGradient := moments(s.gradient)
	scale := previous.Variances()
	for i := range scale {
		switch fitted := fisherScale(varX[i], varGradient[i]); {
		case positiveFinite(fitted):
			scale[i] = fitted
		case positiveFinite(varX[i]): // a flat or linear log density has no curvature to go by
			scale[i] = math.Sqrt(varX[i])
		default:
			scale[i] = math.Sqrt(scale[i])
		}
	}

	m := NewDiagonal(meanX, scale)
	rank := min(dim, maxRank, s.Len()/pointsPerDirection)
	if 2*maxRank >= dim && s.Len() >= 2*dim { // the whole space needs no search for a subspace
		rank = dim
	}
	if dim > 1 && rank > 0 {
		scaled := s.standardized(meanX, meanGradient, scale)
		if rank == dim && dim <= denseDim {
			m.stretchAll(scaled)
		} else {
			m.stretchWorst(scaled, rank)
			for range Alternations {
				if m.Rank() == 0 || rank == dim {
					break
				}
				m = NewDiagonal(meanX, m.rescaled(scaled))
				scaled = s.standardized(meanX, meanGradient, m.scale)
				m.stretchWorst(scaled, rank)
			}
		}
	}
	m.recentre(meanGradient)
	return m
}

var Alternations = 1

// rescaled returns the scales that suit what is left of the sample once the stretched directions are taken out.
func (m *Linear) rescaled(scaled *Sample) []float64 {
	work := m.newWorkspace()
	varX, varGradient := make([]float64, m.Dim()), make([]float64, m.Dim())
	for i := range scaled.Len() {
		z := m.deform(scaled.x.Row(i), m.shrink, work)
		simd.MulAdd(varX, z, z, varX)
		g := m.deform(scaled.gradient.Row(i), m.stretch, work)
		simd.MulAdd(varGradient, g, g, varGradient)
	}
	scale := varX
	for i, s := range m.scale {
		if factor := fisherScale(varX[i], varGradient[i]); positiveFinite(factor) {
			s *= factor
		}
		scale[i] = s
	}
	return scale
}

// recentre moves the centre from the mean of x by a Newton step, Σ·mean(gradient).
func (m *Linear) recentre(meanGradient []float64) {
	z, centre, work := make([]float64, m.Dim()), make([]float64, m.Dim()), m.newWorkspace()
	m.residual(centre, z, meanGradient, work)
	simd.Affine(z, -1, centre, 0)
	m.forward(centre, z, work)
	if sum := simd.Sum(centre); !math.IsNaN(sum - sum) {
		m.centre = centre
	}
}

// standardized returns the sample centred, and seen through the scales.
func (s *Sample) standardized(meanX, meanGradient, scale []float64) *Sample {
	inverse := make([]float64, len(scale))
	for i, v := range scale {
		inverse[i] = 1 / v
	}
	transform := func(m simd.Matrix, mean, factor []float64) simd.Matrix {
		out := simd.NewMatrix(m.Rows, m.Cols)
		for i := range m.Rows {
			simd.Combine(out.Row(i), 1, m.Row(i), -1, mean)
			simd.Mul(out.Row(i), out.Row(i), factor)
		}
		return out
	}
	return &Sample{transform(s.x, meanX, inverse), transform(s.gradient, meanGradient, scale)}
}

func positiveFinite(v float64) bool { return v > 0 && !math.IsInf(v, 1) }
