package glm

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/gyre-sampler/gyre/model/glm/internal/design"
)

// A Prior describes the prior of one variable, in the units of the data.
type Prior struct {
	// Parameter is the variable's label.
	Parameter string `json:"parameter"`
	// Distribution is in Stan's notation. That of sigma or shape is cut off at zero.
	Distribution string `json:"distribution"`
	// Default is false for a prior that [Options.Priors] gave.
	Default bool `json:"default"`
	// Centred marks the default prior of an intercept. It is about the linear predictor with every column at its mean
	// (far outliers aside), and not at zero, where the intercept is reported.
	Centred bool `json:"centred,omitempty"`
}

func (p Prior) String() string {
	if p.Centred {
		return p.Parameter + " (at the predictors' means) ~ " + p.Distribution
	}
	return p.Parameter + " ~ " + p.Distribution
}

// priors holds a distribution for each variable.
type priors struct {
	each    []distribution
	centred bool // as in [Prior]
}

// defaultPriors lets a coefficient move the linear predictor by a few units over its column's spread.
//
// A column counts only by the part that the others do not explain. Otherwise the prior would be strong wherever large
// coefficients must cancel, as those of year and year² do, or of a group and its interaction with year.
//
// For a bounded response the spread is the typical deviation. The standard deviation would let one outlier, whose
// outcome is certain anyway, pin a slope to zero, and would allow a rare level an absurd effect.
func defaultPriors(b *basis, g guess, bounded bool) priors {
	width := 2.5 * g.unit
	if bounded {
		width = 4 * g.unit
	}
	defaults := priors{centred: b.intercept}
	if b.intercept {
		defaults.each = append(defaults.each, newDistribution("normal", roundedBeside(g.level, width), rounded(width)))
	} else { // the slopes must carry the level too
		width = math.Hypot(width, 2.5*g.level)
	}
	for _, c := range b.columns[b.slopes():] {
		spread := c.spread
		if bounded {
			spread = c.typical
		}
		defaults.each = append(defaults.each, newDistribution("normal", 0, rounded(width*c.inflation/spread)))
	}
	if g.positive.law != nil {
		defaults.each = append(defaults.each, g.positive)
	}
	return defaults
}

// How specifically a prior names a variable.
const (
	byDefault = iota
	byClass
	byTerm
	byName
)

// choosePriors applies the user's priors to the defaults, and records the outcome in m.
func (m *Model) choosePriors(defaults priors, given []string) (priors, error) {
	chosen := priors{each: slices.Clone(defaults.each)}
	claims := make([]int, len(chosen.each))
	for _, text := range given {
		if err := m.applyPrior(chosen.each, claims, text); err != nil {
			return priors{}, fmt.Errorf("prior %q: %w", text, err)
		}
	}
	chosen.centred = defaults.centred && claims[0] == byDefault
	for i, d := range chosen.each {
		centred := i == 0 && chosen.centred && len(m.basis.columns) > 1
		m.priors = append(m.priors, Prior{m.variables[i].String(), d.String(), claims[i] == byDefault, centred})
	}
	return chosen, nil
}

func (m *Model) applyPrior(chosen []distribution, claims []int, text string) error {
	at := strings.LastIndexAny(text, "=~")
	if open := strings.LastIndex(text, "("); open >= 0 && open < at && !strings.Contains(text[open:at], ")") {
		return errors.New("give the distribution's arguments in order and without names, as in dist=normal(0, 1)")
	}
	if at < 0 {
		return errors.New("write NAME=DISTRIBUTION, as in dist=normal(0, 1) or slopes=normal(0, 1)")
	}
	d, err := parseDistribution(text[at+1:])
	if err != nil {
		return err
	}
	indices, claim, err := m.find(text[:at])
	if err != nil {
		return err
	}
	for _, i := range indices {
		isCoefficient := i < len(m.basis.columns)
		switch {
		case isCoefficient && d.positive:
			return fmt.Errorf("%s is for positive parameters, but %s can have either sign", d.name, m.variables[i])
		case d.isFlat() && (!isCoefficient || m.basis.wide):
			return fmt.Errorf("with a flat prior on %s the posterior may not exist: give a wide proper one", m.variables[i])
		case claims[i] == claim:
			return fmt.Errorf("%s has been given a prior already", m.variables[i])
		case claims[i] < claim:
			chosen[i], claims[i] = d, claim
		}
	}
	return nil
}

// find returns the variables that a name covers, and how specific it is.
func (m *Model) find(name string) (indices []int, claim int, err error) {
	same := func(a, b string) bool { return bare(a) == bare(b) }
	sameButForCase := func(a, b string) bool { return strings.EqualFold(bare(a), bare(b)) }
	if sameButForCase(name, "("+design.InterceptLabel+")") {
		name = design.InterceptLabel
	}
	columns := m.basis.columns
	for _, equal := range []func(a, b string) bool{same, sameButForCase} {
		for _, way := range []struct {
			claim  int
			covers func(i int) bool
		}{
			{byName, func(i int) bool { return equal(name, m.variables[i].String()) }},
			{byName, func(i int) bool { return equal(name, m.variables[i].Name) }},
			{byTerm, func(i int) bool { return i < len(columns) && equal(name, columns[i].Term) }},
			{byClass, func(i int) bool {
				return m.basis.slopes() <= i && i < len(columns) && (equal(name, "slopes") || equal(name, "b"))
			}},
		} {
			for i := range m.variables {
				if way.covers(i) {
					indices = append(indices, i)
				}
			}
			if indices != nil {
				return indices, way.claim, nil
			}
		}
	}
	labels := make([]string, len(m.variables))
	for i, v := range m.variables {
		labels[i] = v.String()
	}
	return nil, 0, fmt.Errorf("the model has no %q: its parameters are %s", strings.TrimSpace(name), listSome(labels))
}

// bare removes what may be typed in more than one way.
func bare(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("`'\"", r) {
			return -1
		}
		return r
	}, name)
}
