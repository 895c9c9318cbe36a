package variance

import (
	"errors"
	"fmt"
	"math"

	"github.com/gyre-sampler/gyre/langevin"
)

// Options say how the dynamics are run and observed. The zero value is continuous time, observed for ever.
type Options struct {
	// Step is the step h of the Scheme, or 0 for continuous time. A scheme's variance is per unit of time: h times
	// the sum of all lag covariances, under the chain's own stationary law.
	Step   float64
	Scheme langevin.Scheme
	// Schedule says when f is observed.
	Schedule Schedule
}

// A Schedule is a way to observe a process. The zero value observes all of it, and gives the long-run variance
// V = lim T Var(mean of f over [0, T]).
type Schedule struct {
	kind  scheduleKind
	value float64
}

type scheduleKind int

const (
	always scheduleKind = iota
	finite
	regular
	poisson
)

// Horizon observes [0, T] only, and gives T Var(mean of f). With a scheme, T is a whole number of steps.
func Horizon(time float64) Schedule { return Schedule{finite, time} }

// Every observes at times Δ apart, and gives lim N Var(mean of N values). Multiply that by Δ to compare it with V.
// With a scheme, Δ is a whole number of steps.
func Every(interval float64) Schedule { return Schedule{regular, interval} }

// Poisson observes at the times of an independent clock, and gives lim N Var(mean of N values) = Var f + rate·V.
func Poisson(rate float64) Schedule { return Schedule{poisson, rate} }

// A clock is what a scheme and a schedule come to: the lags that are summed, and the unit of the result.
type clock struct {
	// A splitting changes the dynamics. The exact scheme only sets the spacing, and has step 0 here.
	scheme langevin.Scheme
	step   float64

	spacing float64 // of the lags; 0 for an integral
	horizon float64 // weights the lag t by 1 − t/horizon; infinite for none
	// The result is scale times the sum per unit of time, plus Var f if the times are random.
	scale  float64
	random bool
}

func (c clock) continuous() bool { return c.spacing == 0 && math.IsInf(c.horizon, 1) }

// clock checks the options for a system with the given highest frequency.
func (o Options) clock(frequency float64) (clock, error) {
	c := clock{spacing: o.Step, horizon: math.Inf(1), scale: 1}
	if o.Step != 0 || o.Scheme != langevin.Exact {
		if err := o.Scheme.CheckStep(o.Step, frequency); err != nil {
			return c, err
		}
		if o.Scheme != langevin.Exact {
			c.scheme, c.step = o.Scheme, o.Step
		}
	}
	kind, value := o.Schedule.kind, o.Schedule.value
	if kind == always {
		return c, nil
	}
	name := [...]string{finite: "horizon", regular: "interval", poisson: "rate"}[kind]
	if !(value >= 1e-40 && value <= 1e40) {
		return c, fmt.Errorf("the %s is %g: give a positive number from 1e-40 to 1e40", name, value)
	}
	if o.Step > 0 {
		if kind == poisson {
			return c, errors.New("a scheme has no state between its steps, so it cannot be observed at Poisson times")
		}
		steps := math.Round(value / o.Step)
		if math.Abs(value-steps*o.Step) > 1e-9*value {
			return c, fmt.Errorf("the %s %g is not a whole number of steps of %g: give a multiple", name, value, o.Step)
		}
		value = steps * o.Step
	}
	switch kind {
	case finite:
		c.horizon = value
	case regular:
		c.spacing, c.scale = value, 1/value
	default:
		c.scale, c.random = value, true
	}
	return c, nil
}
