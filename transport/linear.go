package transport

import (
	"math"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A Linear is the map x = centre + scale ∘ A z, where A stretches a few orthonormal directions and leaves the rest
// alone. With no directions it is diagonal, and with d of them it reaches every Gaussian. It does not change once made.
type Linear struct {
	centre, scale []float64
	directions    simd.Matrix // one in each row
	// A = I + directionsᵀ diag(stretch) directions, and its inverse has shrink in place of stretch.
	stretch, shrink []float64
}

// NewDiagonal returns the map x = centre + scale ∘ z, and keeps both slices. Every scale must be positive.
func NewDiagonal(centre, scale []float64) *Linear {
	return &Linear{centre: centre, scale: scale, directions: simd.NewMatrix(0, len(centre))}
}

// addDirection gives the variance to a unit vector that is orthogonal to the directions so far.
func (m *Linear) addDirection(direction []float64, variance float64) {
	m.directions.Rows++
	m.directions.Data = append(m.directions.Data, direction...)
	m.stretch = append(m.stretch, math.Sqrt(variance)-1)
	m.shrink = append(m.shrink, 1/math.Sqrt(variance)-1)
}

// Dim returns the dimension of x and z.
func (m *Linear) Dim() int { return len(m.centre) }

// Rank returns the number of stretched directions.
func (m *Linear) Rank() int { return m.directions.Rows }

// Kind returns "diagonal", "low-rank" or "dense".
func (m *Linear) Kind() string {
	switch m.Rank() {
	case 0:
		return "diagonal"
	case m.Dim():
		return "dense"
	default:
		return "low-rank"
	}
}

// Variances returns the variance of each coordinate of x when z is a standard Gaussian.
func (m *Linear) Variances() []float64 {
	variances := make([]float64, m.Dim())
	for i, s := range m.scale {
		v := 1.0
		for k, stretch := range m.stretch {
			u := m.directions.Row(k)[i]
			v += stretch * (stretch + 2) * u * u
		}
		variances[i] = s * s * v
	}
	return variances
}

// workspace is the scratch space for applying a map.
type workspace struct{ along, full []float64 }

func (m *Linear) newWorkspace() workspace {
	return workspace{make([]float64, m.Rank()), make([]float64, m.Dim())}
}

// deform returns v with its component along each direction raised by that share of itself. The result may be v itself,
// or lie in the workspace.
func (m *Linear) deform(v, shares []float64, w workspace) []float64 {
	if m.Rank() == 0 {
		return v
	}
	m.directions.MulVec(w.along, v)
	simd.Mul(w.along, w.along, shares)
	m.directions.MulVecTrans(w.full, w.along)
	simd.Combine(w.full, 1, w.full, 1, v)
	return w.full
}

// forward sets x = T(z).
func (m *Linear) forward(x, z []float64, w workspace) {
	simd.MulAdd(x, m.scale, m.deform(z, m.stretch, w), m.centre)
}

// inverse sets z = T⁻¹(x).
func (m *Linear) inverse(z, x []float64, w workspace) {
	for i, s := range m.scale {
		z[i] = (x[i] - m.centre[i]) / s
	}
	copy(z, m.deform(z, m.shrink, w))
}

// residual sets force = ∇U − z, from the gradient of log π at T(z).
func (m *Linear) residual(force, z, gradient []float64, w workspace) {
	simd.Mul(force, m.scale, gradient)
	simd.Combine(force, -1, m.deform(force, m.stretch, w), -1, z)
}
