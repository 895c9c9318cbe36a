package reference

import (
	"strconv"
	"strings"
)

// A Decimal is a number written as a string. null is 0.
type Decimal float64

// UnmarshalJSON rounds the decimal to a float64.
func (d *Decimal) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	*d = Decimal(value)
	return err
}

// Decimals are the rows of a matrix.
type Decimals [][]Decimal

// Matrix returns the same numbers.
func (d Decimals) Matrix() Matrix {
	m := make(Matrix, len(d))
	for i, row := range d {
		for _, v := range row {
			m[i] = append(m[i], float64(v))
		}
	}
	return m
}

// A Step is a scheme with its step size.
type Step struct {
	Scheme string
	H      Decimal
}

type section[T any] struct{ Cases []T }

// Discrete is the file discrete.json.
type Discrete struct {
	Stationary section[struct {
		Step
		Gamma, Trace, R1 Decimal
		Position         Decimal `json:"var_q"`
		Momentum         Decimal `json:"var_p"`
	}]
	Thresholds section[struct {
		Step
		Least Decimal `json:"gamma_star"` // 0 if no friction is safe
	}]
	Spectra section[struct {
		Step
		Gamma, Theta, S Decimal
		N               int
	}]
	Variances section[struct {
		Step
		Gamma, Mu, V Decimal
		Coefficients []float64
	}]
	Matrix section[struct {
		Step
		K, Gamma Decimals
		Theta    Decimal
		Spectrum Decimals `json:"S_q"`
	}]
}

// ReadDiscrete returns the cases of discrete time.
func ReadDiscrete() (file Discrete, err error) {
	err = Read("discrete", &file)
	return file, err
}
