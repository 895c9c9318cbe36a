package transport

import (
	"slices"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
)

// A design is the features of the hubs at every point of a sample.
type design struct {
	points          []features
	location, scale simd.Matrix // a row for each feature
}

func newDesign(x simd.Matrix, hubs []int) design {
	d := design{points: make([]features, x.Rows)}
	location := simd.NewMatrix(x.Rows, locationFeatures(len(hubs)))
	scale := simd.NewMatrix(x.Rows, scaleFeatures(len(hubs)))
	values := simd.NewMatrix(x.Rows, len(hubs))
	for i := range d.points {
		d.points[i] = features{values.Row(i), location.Row(i), scale.Row(i)}
		location.Row(i)[0], scale.Row(i)[0] = 1, 1
		for k, hub := range hubs {
			d.points[i].set(k, x.Row(i)[hub])
		}
	}
	d.location, d.scale = linalg.Transpose(location), linalg.Transpose(scale)
	return d
}

// fitConditional fits the layer with the given hubs to a sample that is roughly standardised. independent is about how
// many independent points the sample is worth.
//
// The gradient along a coordinate that is no hub is also the gradient of its law given the hubs, so each such
// coordinate is a small problem of its own. Once they are fitted, the chain rule gives the gradient along the last hub
// with them integrated out, which is one more problem of the same kind, and so on back to the first.
func fitConditional(s *Sample, hubs []int, independent float64) *conditional {
	dim, n := s.x.Cols, s.Len()
	d := newDesign(s.x, hubs)
	x, gradient := linalg.Transpose(s.x), linalg.Transpose(s.gradient)
	location, logScale := simd.NewMatrix(dim, d.location.Rows), simd.NewMatrix(dim, d.scale.Rows)
	offset := make([]float64, dim)
	// As in conditionalStage.pullback, for every point at once.
	byLocation, byScale := simd.NewMatrix(d.location.Rows, n), simd.NewMatrix(d.scale.Rows, n)

	solver := newGaussNewton(d.location.Rows+d.scale.Rows+1, n)
	model := newLocationScale(n)
	fit := func(i, parents int) {
		m, l := locationFeatures(parents), scaleFeatures(parents)
		model.location, model.scale = d.location.Slice(0, m), d.scale.Slice(0, l)
		model.x, model.gradient = x.Row(i), gradient.Row(i)
		parameters := make([]float64, m+l+1)
		solver.minimize(model, parameters, conditionalPenalty(parents, independent))
		copy(location.Row(i), parameters[:m])
		copy(logScale.Row(i), parameters[m:m+l])
		offset[i] = parameters[m+l]

		scaling := model.deviation
		simd.Mul(scaling, scaling, model.gradient)
		simd.Affine(scaling, 1, scaling, 1)
		for f := 1; f < m; f++ {
			simd.Combine(byLocation.Row(f), 1, byLocation.Row(f), parameters[f], model.gradient)
		}
		for f := 1; f < l; f++ {
			simd.Combine(byScale.Row(f), 1, byScale.Row(f), parameters[m+f], scaling)
		}
	}

	for i := range dim {
		if !slices.Contains(hubs, i) {
			fit(i, len(hubs))
		}
	}
	atLocation, atScale := simd.NewMatrix(n, byLocation.Rows), simd.NewMatrix(n, byScale.Rows)
	for k, hub := range slices.Backward(hubs) {
		linalg.TransposeTo(atLocation, byLocation)
		linalg.TransposeTo(atScale, byScale)
		for p, f := range d.points {
			gradient.Row(hub)[p] += f.derivative(k, atLocation.Row(p), atScale.Row(p))
		}
		fit(hub, k)
	}
	return &conditional{hubs, linalg.Transpose(location), linalg.Transpose(logScale), offset}
}

// conditionalPenalty returns the precision of each parameter's prior, over the number of independent points. The
// constant and the straight lines in the location belong to the Gaussian fit, and go nearly free.
func conditionalPenalty(hubs int, independent float64) []float64 {
	const free, usual, product, offset = 1e-3, 4, 8, 0.25
	m, l := locationFeatures(hubs), scaleFeatures(hubs)
	penalty := make([]float64, m+l+1)
	simd.Affine(penalty, 0, penalty, usual)
	penalty[0], penalty[m] = free, free
	for k := range hubs {
		first := locationFeatures(k)
		penalty[first] = free
		for j := range k + 1 {
			penalty[first+2+j] = product
		}
	}
	penalty[m+l] = offset
	simd.Affine(penalty, 1/independent, penalty, 0)
	return penalty
}

// A locationScale is the residual z + ∂log π/∂z of one coordinate of a [conditional]. Its parameters are the
// coefficients of the location, those of the log scale, and the offset.
type locationScale struct {
	location, scale simd.Matrix // features
	x, gradient     []float64

	// At the last parameters: x − m, exp(−l), their product, and gradient·exp(l).
	deviation, shrink, z, pulled []float64
}

func newLocationScale(points int) *locationScale {
	rows := simd.NewMatrix(4, points)
	return &locationScale{deviation: rows.Row(0), shrink: rows.Row(1), z: rows.Row(2), pulled: rows.Row(3)}
}

func (c *locationScale) residuals(r, parameters []float64) {
	m, l := c.location.Rows, c.scale.Rows
	c.location.MulVecTrans(c.deviation, parameters[:m])
	simd.Combine(c.deviation, 1, c.x, -1, c.deviation)
	c.scale.MulVecTrans(c.pulled, parameters[m:m+l])
	simd.Affine(c.shrink, -1, c.pulled, 0)
	simd.Exp(c.shrink, c.shrink)
	simd.Exp(c.pulled, c.pulled)
	simd.Mul(c.pulled, c.pulled, c.gradient)
	simd.Mul(c.z, c.deviation, c.shrink)
	simd.Combine(r, 1, c.z, 1, c.pulled)
	simd.Affine(r, 1, r, -parameters[m+l])
}

func (c *locationScale) jacobian(j simd.Matrix) {
	m, l := c.location.Rows, c.scale.Rows
	// The first feature of each kind is 1, so its row is the factor that the others share.
	simd.Affine(j.Row(0), -1, c.shrink, 0)
	for f := 1; f < m; f++ {
		simd.Mul(j.Row(f), j.Row(0), c.location.Row(f))
	}
	simd.Combine(j.Row(m), 1, c.pulled, -1, c.z)
	for f := 1; f < l; f++ {
		simd.Mul(j.Row(m+f), j.Row(m), c.scale.Row(f))
	}
	simd.Affine(j.Row(m+l), 0, c.scale.Row(0), -1)
}
