// Package glm makes the posterior of a generalised linear model from a formula in R's notation and a table.
//
// Coefficients are reported in the units of the data, but sampled in other coordinates. The columns of the model
// matrix are made orthonormal, which gives the coefficients θ, and θ is then centred and scaled by the normal
// approximation at the mode, which gives x. Neither step changes the posterior. They make it nearly a standard
// Gaussian, whatever the units of the predictors and however strongly they are correlated.
//
// The notation, the families and the priors are described in docs/formulas.md.
package glm

import (
	"errors"
	"slices"

	"github.com/gyre-sampler/gyre/model/glm/internal/design"
	"github.com/gyre-sampler/gyre/table"
	"github.com/gyre-sampler/gyre/target"
)

// Options adjust [New]. The zero value gives a linear regression with weak priors.
type Options struct {
	// Family is gaussian (the default), bernoulli, binomial, poisson or negative-binomial.
	Family string
	// Priors replace the defaults. Each is NAME=DISTRIBUTION, such as "dist=normal(0, 1)", in the units of the data.
	// The name is that of a coefficient, a term, sigma or shape, or "slopes" for all coefficients but the intercept.
	// Where several apply, the most specific wins.
	Priors []string
	// DropMissing leaves out the rows in which a column that the formula uses has no value. Otherwise they are an error.
	DropMissing bool
}

// ErrMissing is wrapped in the error for missing values that were not to be dropped.
var ErrMissing = design.ErrMissing

// A Model is a posterior. It is a [target.Target] whose draws hold the coefficients, and then the family's sigma or
// shape if it has one.
type Model struct {
	posterior *posterior
	fit       *laplace
	funnel    *funnel // nil unless the family is gaussian
	basis     *basis
	variables []target.Variable
	priors    []Prior
	notes     []string
	rows      int
}

// New returns the posterior of a formula such as "y ~ log(dose) * group" on a table. It keeps none of the table.
func New(formula string, data *table.Table, options Options) (*Model, error) {
	family, err := findFamily(options.Family)
	if err != nil {
		return nil, err
	}
	d, err := design.New(formula, data, options.DropMissing)
	if err != nil {
		return nil, err
	}
	y, err := family.response(d)
	if err != nil {
		return nil, err
	}
	b, err := newBasis(d, family.bounded)
	if err != nil {
		return nil, err
	}
	m := &Model{basis: b, variables: nameVariables(b.columns, family.positive), rows: len(y.values)}
	if m.Dim() == 0 {
		return nil, errors.New("the formula leaves nothing to sample: add an intercept or a predictor")
	}
	likelihood, guess, err := family.likelihood(y, b.q, d.Offset)
	if err != nil {
		return nil, err
	}
	b.q.Data = nil // the likelihood has taken what it needs

	defaults := defaultPriors(b, guess, family.bounded)
	priors, err := m.choosePriors(defaults, options.Priors)
	if err != nil {
		return nil, err
	}
	m.posterior = newPosterior(likelihood, b, priors)
	if m.fit, err = m.approximate(defaults, guess.theta); err != nil {
		return nil, err
	}
	if g, ok := likelihood.(*gaussian); ok {
		m.funnel = newFunnel(g, m.fit)
	}
	m.notes = slices.Concat(d.Notes, y.notes, b.notes)
	if family.bounded && !b.wide {
		if err := m.checkSeparation(defaults); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Dim returns the number of parameters.
func (m *Model) Dim() int { return len(m.variables) }

// Rows returns the number of rows that the model is fitted to.
func (m *Model) Rows() int { return m.rows }

// Variables returns the columns of a draw. Their labels are the names that R gives the coefficients.
func (m *Model) Variables() []target.Variable { return slices.Clone(m.variables) }

// Priors returns the prior of each variable.
func (m *Model) Priors() []Prior { return slices.Clone(m.priors) }

// Notes returns what the user should be told about the model: rows or columns left out, separation and the like.
func (m *Model) Notes() []string { return slices.Clone(m.notes) }
