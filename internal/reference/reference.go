// Package reference reads the high-precision values and the paper's figures in testdata/reference.
package reference

import (
	"encoding/json"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/testdata"
)

// Read decodes the file name.json into dst. Each file defines its own quantities in a header.
func Read[T any](name string, dst *T) error {
	text, err := testdata.Reference.ReadFile("reference/" + name + ".json")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, dst); err != nil {
		return fmt.Errorf("reference file %s: %w", name, err)
	}
	return nil
}

// Cases returns the cases of a file. All but discrete, certified and perturbation have this form.
func Cases(name string) ([]Case, error) {
	var file struct{ Cases []Case }
	err := Read(name, &file)
	return file.Cases, err
}

// A Case is one value with its inputs. Inputs that its quantity does not take are zero.
type Case struct {
	ID, Quantity, Method string
	Value                Numbers
	Exact                string // the published closed form
	Rtol, Atol           float64

	Model              Model
	Observable         Observable
	Mu, T, Delta, Rate float64

	Friction     float64 `json:"gamma"`
	FrictionRows Matrix  `json:"Gamma"`
	J, K, G      Matrix
	N, Order     int
	Xi, X        float64

	Kernel json.RawMessage // a formula; for a worst case, whether J is singular
	Speeds []float64
	Degree int
	Omega  float64
}

// Matches reports whether got is the case's value, entry by entry, within the case's tolerance.
func (c Case) Matches(got ...float64) bool {
	if len(got) != len(c.Value) {
		return false
	}
	for i, want := range c.Value {
		scale := math.Abs(want)
		if want == 0 {
			scale = 1
		}
		if !(math.Abs(got[i]-want) <= c.Atol+c.Rtol*scale) {
			return false
		}
	}
	return true
}

// A Model is of the kind scalar, matrix, replica or general.
type Model struct {
	Kind, Estimator string
	Friction        float64 `json:"gamma"`
	FrictionRows    Matrix  `json:"Gamma"`

	J, K, K0, Gamma0, P, M, J1, J2 Matrix
}

// An Observable is a polynomial with the given Terms, or the ridge G(A·q − H).
type Observable struct {
	Kind, G string
	Terms   []Term
	A       []float64
	H       float64
}

// A Term is a monomial with its coefficient.
type Term struct {
	Coefficient float64
	Powers      []int
}

// UnmarshalJSON reads [coefficient, [powers]].
func (t *Term) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(text, &[]any{&t.Coefficient, &t.Powers})
}

// A Matrix is a list of rows.
type Matrix [][]float64

// Dense returns a copy of m, which must not be empty.
func (m Matrix) Dense() *mat.Dense {
	dense := mat.NewDense(len(m), len(m[0]), nil)
	for i, row := range m {
		dense.SetRow(i, row)
	}
	return dense
}

// Numbers are a number, a list, or the rows of a matrix end to end.
type Numbers []float64

// UnmarshalJSON flattens nested lists.
func (n *Numbers) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		*n = Numbers{0}
		return json.Unmarshal(text, &(*n)[0])
	}
	var parts []Numbers
	if err := json.Unmarshal(text, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		*n = append(*n, part...)
	}
	return nil
}
