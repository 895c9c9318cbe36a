package transport

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A conditional is the layer xᵢ = mᵢ + exp(lᵢ)·(zᵢ + offsetᵢ), whose locations m and log scales l depend on the x of a
// few coordinates, the hubs. Each hub depends on those before it, so the Jacobian is triangular.
//
// This straightens a funnel, whose hub is its log scale, and a curved ridge. The hubs should come to it standardised.
type conditional struct {
	hubs []int
	// These have a row of coefficients, one for each coordinate, for each of the features.
	location, logScale simd.Matrix
	offset             []float64
}

// The features of the first k hubs. After a constant, each hub u adds u and its bend √(1 + u²) − 1, which let a
// coefficient differ between its two sides and still extrapolate no faster than a straight line. For locations it also
// adds its products with itself and the earlier hubs.
func scaleFeatures(k int) int    { return 1 + 2*k }
func locationFeatures(k int) int { return 1 + 2*k + k*(k+1)/2 }

// features holds the hubs' values at one point, and the features there.
type features struct {
	values, forLocation, forScale []float64
}

func newFeatures(hubs int) features {
	f := features{make([]float64, hubs), make([]float64, locationFeatures(hubs)), make([]float64, scaleFeatures(hubs))}
	f.forLocation[0], f.forScale[0] = 1, 1
	return f
}

// set gives hub k the value u. The earlier hubs must have theirs.
func (f features) set(k int, u float64) {
	f.values[k] = u
	location, scale := f.forLocation[locationFeatures(k):], f.forScale[scaleFeatures(k):]
	location[0], location[1] = u, math.Sqrt(1+u*u)-1
	scale[0], scale[1] = location[0], location[1]
	for j, other := range f.values[:k+1] {
		location[2+j] = u * other
	}
}

// derivative returns that of byLocation·forLocation + byScale·forScale with respect to hub k.
func (f features) derivative(k int, byLocation, byScale []float64) float64 {
	location, scale := byLocation[locationFeatures(k):], byScale[scaleFeatures(k):]
	bendSlope := f.values[k] / (1 + f.forScale[scaleFeatures(k)+1])
	sum := location[0] + scale[0] + (location[1]+scale[1])*bendSlope
	for j, other := range f.values[:k+1] {
		sum += location[2+j] * other
	}
	for j := k; j < len(f.values); j++ { // the square is in both loops
		sum += byLocation[locationFeatures(j)+2+k] * f.values[j]
	}
	return sum
}

func (c *conditional) cost() float64 {
	return 80 + 40*float64(len(c.hubs)) + float64(len(c.offset))*(2+0.2*float64(c.location.Rows+c.logScale.Rows))
}

type conditionalStage struct {
	*conditional
	features
	// hubLocation and hubLogScale have a row of coefficients for each hub.
	hubLocation, hubLogScale simd.Matrix

	scales, deviation, scratch []float64 // exp(l) and x − m at the last point
	byLocation, byScale        []float64
}

func (c *conditional) newStage() stage {
	dim := len(c.offset)
	return &conditionalStage{
		conditional: c, features: newFeatures(len(c.hubs)),
		hubLocation: columns(c.location, c.hubs), hubLogScale: columns(c.logScale, c.hubs),
		scales: make([]float64, dim), deviation: make([]float64, dim), scratch: make([]float64, dim),
		byLocation: make([]float64, c.location.Rows), byScale: make([]float64, c.logScale.Rows),
	}
}

// locate sets the scales, and the locations in scratch, from the features. It returns the sum of the log scales.
func (s *conditionalStage) locate() float64 {
	s.location.MulVecTrans(s.scratch, s.forLocation)
	s.logScale.MulVecTrans(s.scales, s.forScale)
	logDet := simd.Sum(s.scales)
	simd.Exp(s.scales, s.scales)
	return logDet
}

func (s *conditionalStage) forward(x, z []float64) float64 {
	for k, hub := range s.hubs {
		m, l := locationFeatures(k), scaleFeatures(k)
		location := simd.Dot(s.hubLocation.Row(k)[:m], s.forLocation[:m])
		logScale := simd.Dot(s.hubLogScale.Row(k)[:l], s.forScale[:l])
		s.set(k, location+math.Exp(logScale)*(z[hub]+s.offset[hub]))
	}
	logDet := s.locate()
	simd.Combine(s.deviation, 1, z, 1, s.offset)
	simd.Mul(s.deviation, s.deviation, s.scales)
	simd.Combine(x, 1, s.scratch, 1, s.deviation)
	return logDet
}

func (s *conditionalStage) pullback(gradient []float64) {
	// How the inner log density changes with each feature, through every coordinate's location and scale.
	s.location.MulVec(s.byLocation, gradient)
	simd.Mul(s.scratch, gradient, s.deviation)
	simd.Affine(s.scratch, 1, s.scratch, 1)
	s.logScale.MulVec(s.byScale, s.scratch)
	for k, hub := range slices.Backward(s.hubs) {
		indirect := s.derivative(k, s.byLocation, s.byScale)
		gradient[hub] += indirect
		simd.Combine(s.byLocation, 1, s.byLocation, indirect, s.hubLocation.Row(k))
		simd.Combine(s.byScale, 1, s.byScale, indirect*s.deviation[hub], s.hubLogScale.Row(k))
	}
	simd.Mul(gradient, gradient, s.scales)
}

func (s *conditionalStage) inverse(z, x []float64) {
	for k, hub := range s.hubs {
		s.set(k, x[hub])
	}
	s.locate()
	for i, scale := range s.scales {
		z[i] = (x[i]-s.scratch[i])/scale - s.offset[i]
	}
}
