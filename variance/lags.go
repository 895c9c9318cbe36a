package variance

import (
	"errors"
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/panel"
	"github.com/gyre-sampler/gyre/spectrum"
)

// lags is the route that serves every observable and every clock: it sums the lag covariance itself. Its work grows
// with the number of turns that the rotation makes before the covariance dies out.
type lags struct {
	*correlation
	subject  *subject
	clock    clock
	replicas gaussian.Replicas
	// sharpness is how much narrower the peaks of f's covariance are than those of the correlation.
	sharpness float64
	// noise is the rounding of the correlation, in units of the last place.
	noise float64
}

// lagBudget is the work allowed for one sum, roughly in nanoseconds.
const lagBudget = 3e9

var errTooManyLags = errors.New("the covariance turns too often before it dies out for its lags to be summed: " +
	"give a smaller rotation, a less extreme friction, a longer step or a simpler observable")

func newLags(d decomposition, s *subject, c clock, replicas gaussian.Replicas) *lags {
	l := &lags{correlation: newCorrelation(d, s.forms.Rows), subject: s, clock: c, replicas: replicas}
	if l.noise = max(1, l.amplitude); replicas != gaussian.NoReplicas {
		l.replicate()
	}
	l.measureSharpness()
	return l
}

// useClosedForm takes the scalar model's r(t) from its formula, which is exact at critical damping too. The rest of
// the correlation does not depend on the friction, and comes from one at which the modes are well apart.
func (l *lags) useClosedForm(parts []block, frequency, friction float64) error {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].friction = linalg.Scalar(1, frequency/8)
	}
	d, err := matchedModes(parts, l.subject.forms, l.clock)
	if err != nil {
		return err
	}
	calm := newLags(d, l.subject, l.clock, l.replicas)
	kinetic, err := spectrum.NewKinetic(friction / frequency)
	l.speeds, l.start, l.noise = calm.speeds, calm.evaluate([]float64{0}), 2
	l.closed = func(t float64) float64 { return kinetic.Correlation(frequency * t) }
	return err
}

// A lagCovariance is a function of the Tₛ(t) of a correlation and of the angle θ. It owns scratch space.
type lagCovariance func(unturned []complex128, angle float64) float64

// covariance returns Cov(f(t), f(0)).
func (l *lags) covariance() lagCovariance {
	rho := linalg.New(l.forms, l.forms)
	dense := linalg.Dense(rho)
	return l.observed(func(unturned []complex128, angle float64) float64 {
		l.turn(rho.Data, unturned, angle, 0)
		return l.subject.Covariance(dense)
	})
}

// observed turns a covariance within one replica into that of the mean of two, if that is what is observed.
// The correlation from one copy to the other is that within a copy, a quarter turn earlier or later.
func (l *lags) observed(within lagCovariance) lagCovariance {
	if l.replicas != gaussian.MeanOfReplicas {
		return within
	}
	return func(unturned []complex128, angle float64) float64 {
		return within(unturned, angle)/2 + (within(unturned, angle-math.Pi/2)+within(unturned, angle+math.Pi/2))/4
	}
}

// measureSharpness finds the mean Hermite degree n of f. The peaks of a correlation's nth power are √n times narrower.
func (l *lags) measureSharpness() {
	const shrink = 1e-3
	covariance, start := l.covariance(), l.evaluate([]float64{0})
	full := covariance(start, 0)
	for i := range start {
		start[i] *= 1 - shrink
	}
	degree := math.Log(full/covariance(start, 0)) / shrink
	if l.sharpness = 1; degree > 100 {
		l.sharpness = math.Sqrt(min(degree, 1e6)) / 10
	}
}

func (l *lags) at(rotation float64) (estimate, error) {
	covariance := l.covariance()
	return l.sum(summand{
		rotation: rotation, cost: l.cost() + l.subject.cost, tolerance: 1e-13, atZero: l.subject.variance,
		of: func(t float64, unturned []complex128) float64 { return covariance(unturned, rotation*t) },
	})
}

// marginalCost returns the nanoseconds, roughly, that one more rotation takes once the correlation is remembered.
func (l *lags) marginalCost(rotation float64) float64 {
	end := min(l.extent(), l.clock.horizon)
	if l.clock.spacing > 0 {
		return end / l.clock.spacing * l.subject.cost
	}
	_, panels := l.stretches(rotation, end)
	return panels * panel.Order * l.subject.cost
}

// A summand is a function of the lag, for a clock to sum.
type summand struct {
	of        func(t float64, unturned []complex128) float64
	atZero    float64 // at lag 0, where the correlation's rounding would matter most
	rotation  float64 // adds to its frequencies
	cost      float64 // of one value
	tolerance float64 // of a panel's misfit, on the scale of Var f
}

// sum returns the sum per unit of time, over both sides.
func (l *lags) sum(s summand) (estimate, error) {
	width, horizon := l.width(), l.clock.horizon
	batch := func(dst, times []float64) {
		unturned := l.unturned(times)
		for i, t := range times {
			dst[i] = 2 * s.of(t, unturned[i*width:(i+1)*width]) * (1 - t/horizon)
		}
	}
	total := l.integrate
	if l.clock.spacing > 0 {
		total = l.addUp
	}
	sum, size, err := total(batch, s, min(l.extent(), horizon))
	return estimate{sum.high, size * l.noise * linalg.Epsilon}, err
}

func (l *lags) addUp(batch func(dst, t []float64), s summand, end float64) (sum exactSum, size float64, err error) {
	spacing := l.clock.spacing
	last := math.Floor(end / spacing)
	if last*s.cost > lagBudget {
		return sum, 0, errTooManyLags
	}
	sum, size = exactSum{spacing * s.atZero, 0}, spacing*math.Abs(s.atZero)
	var times, values [panel.Order]float64
	for first := 1.0; first <= last; first += panel.Order {
		count := int(min(panel.Order, last-first+1))
		for i := range count {
			times[i] = (first + float64(i)) * spacing
		}
		batch(values[:count], times[:count])
		for _, value := range values[:count] {
			sum, size = sum.plus(spacing*value), size+spacing*math.Abs(value)
		}
	}
	return sum, size, nil
}

// A stretch is a range of time that is cut into panels of one width. Edges are round binary numbers, so that nearby
// rotations share their panels.
type stretch struct{ from, to, width float64 }

func (l *lags) stretches(rotation, end float64) (all []stretch, panels float64) {
	for from := 0.0; from < end; {
		frequency, decay := l.pace(from, rotation)
		widest := panel.Radians / (frequency * l.sharpness)
		if from == 0 {
			widest = min(widest, 4/(decay*l.sharpness))
		} else {
			widest = min(widest, from)
		}
		width := math.Ldexp(1, math.Ilogb(widest))
		s := stretch{from, min(max(2*from, width), end), width}
		all, panels, from = append(all, s), panels+math.Ceil((s.to-s.from)/width), s.to
	}
	return all, panels
}

func (l *lags) integrate(batch func(dst, t []float64), s summand, end float64) (sum exactSum, size float64, err error) {
	stretches, panels := l.stretches(s.rotation, end)
	affordable := lagBudget / (panel.Order * s.cost)
	if !(panels <= affordable/2) {
		return sum, 0, errTooManyLags
	}
	fitter := panel.Fitter{
		F: batch, Budget: int(2 * affordable),
		Tolerance: s.tolerance * l.noise * l.subject.variance * min(l.memory, end),
	}
	add := func(p *panel.Panel) { sum, size = sum.plus(p.Integral()), size+2*p.Radius*p.Size }
	for _, stretch := range stretches {
		for from := stretch.from; from < stretch.to && err == nil; from += stretch.width {
			err = fitter.Fit(from, min(from+stretch.width, stretch.to), add)
		}
	}
	return sum, size, lagError(err)
}

func lagError(err error) error {
	switch {
	case errors.Is(err, panel.ErrBudget):
		return errTooManyLags
	case err != nil:
		return errors.New("the covariance of the observable cannot be computed to full precision at every lag")
	}
	return nil
}
