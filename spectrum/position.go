package spectrum

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
)

// Position returns the matrix spectrum (M3) of a system's position without rotation: the Fourier transform of
// Cov(q(t), q(0)) at ξ. In a matched system, a·q with a in the planes of speed λ has the long-run variance aᵀS(λμ)a.
func Position(system *gaussian.System, xi float64) (*mat.Dense, error) {
	if err := checkPoint(1, xi); err != nil {
		return nil, err
	}
	// The response to the noise is H = (K − ξ² + iξΓ)⁻¹, and the spectrum is 2HΓH*, which is real.
	d := system.Dim()
	friction := linalg.From(system.Friction())
	re := linalg.Combine(1, linalg.From(system.Stiffness()), -xi*xi, linalg.Scalar(d, 1))
	forcing := linalg.New(2*d, d)
	linalg.SetBlock(forcing, 0, 0, linalg.From(system.Coordinates().T()))
	response, err := linalg.Solve(linalg.Join(re, linalg.Scale(-xi, friction), linalg.Scale(xi, friction), re), forcing)
	if err != nil {
		return nil, err
	}
	half := func(row int) linalg.Matrix {
		return linalg.Congruence(linalg.Transpose(response.Slice(row, row+d)), friction)
	}
	return linalg.Dense(linalg.Combine(2, half(0), 2, half(d))), nil
}
