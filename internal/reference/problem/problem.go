// Package problem poses the reference cases that have a model and an observable to package variance.
package problem

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/reference"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/variance"
)

// Solve returns gyre's value for a case that has a model.
func Solve(c reference.Case) (float64, error) {
	system, err := newSystem(c.Model)
	if err != nil {
		return 0, err
	}
	schedules := map[string]variance.Schedule{
		"finite_horizon": variance.Horizon(c.T), "regular": variance.Every(c.Delta), "poisson": variance.Poisson(c.Rate),
	}
	schedule, scheduled := schedules[c.Quantity]
	curve, err := variance.New(system, newObservable(c.Observable), variance.Options{Schedule: schedule})
	switch {
	case err != nil:
		return 0, err
	case scheduled, c.Quantity == "variance":
		return curve.At(c.Mu)
	case c.Quantity == "limit":
		return curve.Limit()
	case c.Quantity == "curvature":
		return curve.Curvature()
	case c.Quantity == "tail_coefficient":
		return curve.TailCoefficient()
	}
	return 0, fmt.Errorf("case %s asks for the unknown quantity %q", c.ID, c.Quantity)
}

func newSystem(m reference.Model) (*gaussian.System, error) {
	optional := func(choices ...reference.Matrix) mat.Matrix {
		for _, rows := range choices {
			if rows != nil {
				return rows.Dense()
			}
		}
		return nil
	}
	model := gaussian.Model{
		Precision: optional(m.K, m.K0, m.P), Mass: optional(m.M),
		Friction: m.Friction, FrictionMatrix: optional(m.FrictionRows, m.Gamma0),
		PositionSkew: optional(m.J1), MomentumSkew: optional(m.J2),
	}
	if m.Estimator == "average" {
		model.Replicas = gaussian.MeanOfReplicas
	}
	if m.J != nil {
		var err error
		if model.Skew, err = gaussian.NewSkew(m.J.Dense()); err != nil {
			return nil, err
		}
	}
	return gaussian.New(model)
}

func newObservable(o reference.Observable) observable.Observable {
	if o.Kind == "ridge" {
		profiles := map[string]observable.Profile{
			"step": observable.Step(), "abs": observable.Abs(), "relu": observable.Hinge(),
			"exp": observable.Exp(), "cos": observable.Cos(), "tanh": observable.Function(math.Tanh),
		}
		return observable.Ridge(profiles[o.G], observable.Sum(observable.Linear(o.A...), observable.Constant(-o.H)))
	}
	terms := make([]observable.Term, len(o.Terms))
	for i, t := range o.Terms {
		terms[i] = observable.Term(t)
	}
	return observable.Polynomial(terms...)
}
