package variance

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/panel"
)

// In a matched system the rotation enters the lag covariance only through the angle θ = μt. So the limit of large
// rotations is a mean over θ, and the curvature at μ = 0 is a second derivative in θ.

// turns returns the angle after which all speeds have come full circle, and how often the fastest has by then.
func turns(speeds []float64) (period, circles float64, ok bool) {
	const maxCircles = 200
	top := slices.Max(speeds)
	if top == 0 {
		return 1, 1, true
	}
	for circles = 1; circles <= maxCircles; circles++ {
		open := func(speed float64) bool {
			return math.Abs(math.Remainder(circles*speed/top, 1)) > circles*sameFrequency
		}
		if !slices.ContainsFunc(speeds, open) {
			return 2 * math.Pi * circles / top, circles, true
		}
	}
	return 0, 0, false
}

func (l *lags) limit() (estimate, error) {
	period, circles, ok := turns(l.speeds)
	if !ok {
		return estimate{}, undefined("the limit of this observable is computed only where the speeds that it sees " +
			"are in the ratio of whole numbers up to 200")
	}
	covariance, pieces := l.covariance(), 2*math.Ceil(circles*l.sharpness)
	if !l.subject.UsesMomentum() { // the covariance is even in θ
		period, pieces = period/2, pieces/2
	}
	var unturned []complex128
	var failure error
	angles := panel.Fitter{
		F:         panel.Pointwise(func(angle float64) float64 { return covariance(unturned, angle) }),
		Tolerance: 1e-10 * l.subject.variance * period / pieces,
		Budget:    int(lagBudget / (panel.Order * (l.subject.cost + float64(20*len(l.speeds)+l.width())))),
	}
	mean := func(_ float64, at []complex128) (sum float64) {
		unturned = at
		for i := 0.0; i < pieces && failure == nil; i++ {
			failure = angles.Fit(period*i/pieces, period*(i+1)/pieces, func(p *panel.Panel) { sum += p.Integral() })
		}
		return sum / period
	}
	e, err := l.sum(summand{of: mean, cost: l.cost() + panel.Order*pieces*l.subject.cost, tolerance: 1e-10})
	if math.Abs(e.value) <= 1e-14*l.subject.variance*min(l.memory, l.clock.horizon) { // as for any odd f in one plane
		e = estimate{}
	}
	return e, cmp.Or(err, lagError(failure))
}

// bend returns the second derivative of the covariance in θ.
func (l *lags) bend() lagCovariance {
	var rho [3]*mat.Dense
	for order := range rho {
		rho[order] = mat.NewDense(l.forms, l.forms, nil)
	}
	return l.observed(func(unturned []complex128, angle float64) float64 {
		for order, r := range rho {
			l.turn(r.RawMatrix().Data, unturned, angle, order)
		}
		_, bend := l.subject.Derivatives(rho[0], rho[1], rho[2])
		return bend
	})
}

// bendCost is the cost of a bend, in covariances.
const bendCost = 6

func (l *lags) curvature() (estimate, error) {
	bend, reach := l.bend(), slices.Max(l.speeds)*min(l.memory, l.clock.horizon)
	return l.sum(summand{
		of:   func(t float64, unturned []complex128) float64 { return t * t * bend(unturned, 0) },
		cost: l.cost() + bendCost*l.subject.cost, tolerance: 1e-11 * reach * reach,
	})
}

// regularity uses n^(−3/2) = (4/√π) ∫ u² exp(−nu²) du over u > 0. Damping the correlation by exp(−u²) damps degree n
// by exp(−nu²).
func (l *lags) regularity() (estimate, error) {
	const end = 7
	bend, start, top := l.bend(), l.evaluate([]float64{0}), slices.Max(l.speeds)
	damped := make([]complex128, len(start))
	fitter := panel.Fitter{
		F: panel.Pointwise(func(u float64) float64 {
			for i, z := range start {
				damped[i] = z * complex(math.Exp(-u*u), 0)
			}
			return -4 / math.SqrtPi * u * u * bend(damped, 0)
		}),
		Tolerance: 1e-11 * l.noise * l.subject.variance * top * top,
		Budget:    int(lagBudget / (panel.Order * bendCost * l.subject.cost)),
	}
	total := 0.0
	err := fitter.Fit(0, end, func(p *panel.Panel) { total += p.Integral() })
	return exactly(total), lagError(err)
}
