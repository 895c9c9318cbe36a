package glm

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/model/glm/internal/design"
	"github.com/gyre-sampler/gyre/table"
)

// A family is a distribution for the response, with its usual link.
type family struct {
	spellings []string // in lower case without punctuation; the first is its name
	link      string
	positive  string // the name of its positive parameter, if it has one
	// bounded is set if the response has a limit, so that an infinite linear predictor can fit it best.
	bounded  bool
	response func(*design.Design) (response, error)
	// likelihood takes the orthonormal columns of the model matrix as the rows of q. The offset may be nil.
	likelihood func(y response, q simd.Matrix, offset []float64) (likelihood, guess, error)
}

var families = []family{
	{[]string{"gaussian", "normal", "linear"}, "identity", "sigma", false, realResponse, newGaussian},
	{[]string{"bernoulli", "logistic", "logit", "binary"}, "logit", "", true, binaryResponse, newLogistic},
	{[]string{"binomial"}, "logit", "", true, binomialResponse, newLogistic},
	{[]string{"poisson"}, "log", "", true, countResponse, newPoisson},
	{
		[]string{"negativebinomial", "negbinomial", "negbinomial2", "negbinom", "negbin", "nbinom", "nbinom2", "nb"},
		"log", "shape", true, countResponse, newNegativeBinomial,
	},
}

// findFamily also takes R's way to name the link, as in binomial(link = "logit").
func findFamily(text string) (family, error) {
	if text == "" {
		return families[0], nil
	}
	name, link, _ := strings.Cut(text, "(")
	for _, f := range families {
		if !slices.Contains(f.spellings, plainWord(name)) {
			continue
		}
		if link = strings.TrimPrefix(plainWord(link), "link"); link != "" && link != f.link {
			return family{}, fmt.Errorf("the family %q is not supported: %s has only the %s link", text, name, f.link)
		}
		return f, nil
	}
	return family{}, fmt.Errorf("the family %q is unknown: choose gaussian, bernoulli, binomial, poisson or "+
		"negative-binomial", text)
}

// plainWord returns the letters and digits of text, in lower case.
func plainWord(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// A response is what a model explains.
type response struct {
	name   string
	values []float64
	trials []float64 // of a binomial; nil if there is one in each row
	notes  []string
}

// A guess is what the response suggests before any fit. It starts the search for the mode, and scales the priors.
type guess struct {
	theta []float64
	// level is a typical value of the linear predictor without its offset, and unit a large change in it.
	level, unit float64
	positive    distribution // the default prior of the positive parameter
}

// numericResponse returns the response if it is one column of numbers.
func numericResponse(d *design.Design) (response, error) {
	c := d.Response[0]
	if len(d.Response) > 1 {
		return response{}, fmt.Errorf("a response cbind(%s, %s) needs the binomial family", c.Name, d.Response[1].Name)
	}
	if c.Numbers == nil {
		return response{}, fmt.Errorf("the response %s has categories such as %q (%s), where numbers are needed: "+
			"for two categories, choose the bernoulli family", c.Name, c.Levels[c.Codes[0]], d.Locate(0))
	}
	return response{name: c.Name, values: c.Numbers}, nil
}

func notBinary(v float64) bool { return v != 0 && v != 1 }

func realResponse(d *design.Design) (response, error) {
	y, err := numericResponse(d)
	if err != nil {
		return y, err
	}
	if !slices.ContainsFunc(y.values, notBinary) {
		y.notes = []string{y.name + " has only two outcomes, but the family is gaussian: " +
			"for a logistic regression, choose bernoulli"}
	}
	return y, checkMagnitude(y.name, y.values)
}

func binaryResponse(d *design.Design) (response, error) {
	if c := d.Response[0]; len(d.Response) == 1 && c.Numbers == nil {
		return twoCategories(c)
	}
	y, err := numericResponse(d)
	if row := slices.IndexFunc(y.values, notBinary); row >= 0 {
		err = fmt.Errorf("the response %s is %v on %s, but must be 0 or 1: write a condition such as I(y > 1), or "+
			"cbind(successes, failures) with the binomial family", y.name, y.values[row], d.Locate(row))
	}
	return y, err
}

// twoCategories takes the second as success, as R does.
func twoCategories(c table.Column) (response, error) {
	if len(c.Levels) != 2 {
		return response{}, fmt.Errorf("the response %s must have two categories, but has %d, beginning %q: "+
			"write a condition such as I(y == %q)", c.Name, len(c.Levels), c.Levels[:min(len(c.Levels), 5)], c.Levels[0])
	}
	y := response{name: c.Name, values: make([]float64, c.Len())}
	for row, code := range c.Codes {
		y.values[row] = float64(code)
	}
	y.notes = []string{
		fmt.Sprintf("the model is of the probability that %s is %q, not %q", c.Name, c.Levels[1], c.Levels[0]),
	}
	return y, nil
}

func binomialResponse(d *design.Design) (response, error) {
	if len(d.Response) == 1 {
		return binaryResponse(d)
	}
	successes, failures := d.Response[0], d.Response[1]
	if err := checkCounts(d, successes, ""); err != nil {
		return response{}, err
	}
	if err := checkCounts(d, failures, " (are there more successes than trials?)"); err != nil {
		return response{}, err
	}
	y := response{name: successes.Name, values: successes.Numbers, trials: make([]float64, successes.Len())}
	simd.Combine(y.trials, 1, successes.Numbers, 1, failures.Numbers)
	return y, nil
}

func countResponse(d *design.Design) (response, error) {
	y, err := numericResponse(d)
	if err != nil {
		return y, err
	}
	return y, checkCounts(d, d.Response[0], "")
}

func checkCounts(d *design.Design, c table.Column, ifNegative string) error {
	const largest = 1e12 // above which rounding in the log likelihood is no longer negligible
	if c.Numbers == nil {
		return fmt.Errorf("the response %s is %q on %s, but must be a count", c.Name, c.Levels[c.Codes[0]], d.Locate(0))
	}
	for row, v := range c.Numbers {
		if v < 0 || v > largest || v != math.Floor(v) {
			if v >= 0 {
				ifNegative = ""
			}
			return fmt.Errorf("the response %s is %v on %s, but must be a whole number from 0 to %g%s",
				c.Name, v, d.Locate(row), largest, ifNegative)
		}
	}
	return nil
}

// checkMagnitude refuses numbers whose squares could overflow or vanish.
func checkMagnitude(name string, values []float64) error {
	if size := max(-slices.Min(values), slices.Max(values)); !(size <= 1e60) || 0 < size && size < 1e-60 {
		return fmt.Errorf("%s reaches a size of %g: change its unit, so that this lies between 1e-60 and 1e60", name, size)
	}
	return nil
}
