package simulate

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/panel"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/variance"
)

// A prediction returns the variance that a run with the options should measure.
type prediction func(Options) (float64, error)

func kineticPrediction(system *gaussian.System, f observable.Observable) prediction {
	return func(o Options) (float64, error) {
		options := variance.Options{Step: o.Step, Scheme: o.Scheme}
		if o.Every != 0 {
			options.Schedule = variance.Every(o.Every)
		} else if o.Poisson != 0 {
			options.Schedule = variance.Poisson(o.Poisson)
		}
		curve, err := variance.New(system, f, options)
		if err != nil {
			return 0, err
		}
		return curve.At(o.Rotation)
	}
}

var errTooSlow = errors.New("summing the overdamped covariance would take too long")

// overdampedPrediction sums the lag covariance directly, as package variance knows only kinetic systems.
func overdampedPrediction(l linear, f observable.Observable) prediction {
	return func(o Options) (float64, error) {
		expansion, err := f.Expand(l.system.Position(), nil)
		if err != nil || expansion.Variance() == 0 {
			return 0, err
		}
		dim, drift := l.system.Dim(), l.drift()
		forms := linalg.From(expansion.Forms())
		forms = linalg.Block(forms, 0, 0, forms.Rows, dim)
		covariance := func(t float64) float64 {
			flow := linalg.Combine(1, linalg.Scalar(drift.Rows, 1), 1, linalg.Expm1(linalg.Scale(-t, drift)))
			between := func(later, earlier int) float64 {
				block := linalg.Block(flow, later*dim, earlier*dim, dim, dim)
				return expansion.Covariance(linalg.Dense(linalg.MulTrans(linalg.Mul(forms, block), forms)))
			}
			if l.system.Replicas() == gaussian.MeanOfReplicas {
				return between(0, 0)/2 + (between(0, 1)+between(1, 0))/4
			}
			return between(0, 0)
		}

		stationary := expansion.Variance()
		if l.system.Replicas() == gaussian.MeanOfReplicas {
			stationary /= 2
		}

		const decays, work = 30, 2e9 // to a part in 10¹³; multiplications
		frequencies, _ := l.system.NormalModes()
		end := decays / (slices.Min(frequencies) * slices.Min(frequencies))
		evaluations := work / (20*float64(drift.Rows*len(drift.Data)) + expansion.Work() + 1e4)
		if interval := cmp.Or(o.Every, o.Step); interval != 0 {
			if end/interval > evaluations {
				return 0, errTooSlow
			}
			sum := stationary
			for k := 1.0; k*interval < end; k++ {
				sum += 2 * covariance(k*interval)
			}
			return sum * o.unit(interval), nil
		}

		fitter := panel.Fitter{
			F: panel.Pointwise(covariance), Tolerance: 1e-12 * end * stationary, Budget: int(evaluations / panel.Order),
		}
		integral := 0.0
		if err := fitter.Fit(0, end, func(p *panel.Panel) { integral += 2 * p.Integral() }); err != nil {
			return 0, errTooSlow
		}
		if o.Poisson != 0 {
			return stationary + o.Poisson*integral, nil
		}
		return integral, nil
	}
}
