package observable

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gyre-sampler/gyre/gaussian"
)

// RidgeWeights returns the weights of one of the expansion's ridges up to a degree, under the rotation j of x.
// Degree n spreads cₙ² as a sum of n draws from the frequencies of the ridge's form, which must be of x alone.
// The error wraps ErrTooLarge if there are too many to list.
func (e *Expansion) RidgeWeights(r *StandardRidge, degree int, j *gaussian.Skew) (weights Weights, err error) {
	const maxWeights, maxWork = 50_000, 1_000_000
	form, gap := e.forms.Row(r.form)[:j.Dim()], 1e-12*j.TopSpeed()
	var draws Weights
	for _, plane := range j.Planes() {
		u, v := floats.Dot(form, plane.U), floats.Dot(form, plane.V)
		draws = append(draws, Weight{1, plane.Speed, u*u + v*v})
	}
	for _, axis := range j.Kernel() {
		draws = append(draws, Weight{1, 0, math.Pow(floats.Dot(form, axis), 2)})
	}
	draws = merged(draws, gap)
	c, shares := r.Coefficients(degree), Weights{{Value: 1}}
	for n, work := 1, 0; n <= degree; n++ {
		if work += len(shares) * len(draws); work > maxWork || len(weights) > maxWeights {
			return nil, fmt.Errorf("%w: degree %d of a ridge has too many frequencies to list", ErrTooLarge, n)
		}
		var next Weights
		for _, a := range shares {
			for _, b := range draws {
				half := a.Value * b.Value / 2
				next = append(next, Weight{n, a.Frequency + b.Frequency, half},
					Weight{n, math.Abs(a.Frequency - b.Frequency), half})
			}
		}
		shares = merged(next, float64(n)*gap)
		for _, a := range shares {
			if a.Value *= c[n] * c[n]; a.Value > 1e-30*r.Variance() {
				weights = append(weights, a)
			}
		}
	}
	return weights, nil
}
