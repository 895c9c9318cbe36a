package gaussian

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/sparse"
)

// Weighted holds a model's matrices in mass-weighted coordinates.
type Weighted struct {
	// Stiffness is K = M^−½ P M^−½. It is a *sparse.Symmetric if the precision is one, the mass is diagonal and the
	// friction is scalar. Otherwise it is a *mat.SymDense with both triangles filled.
	Stiffness mat.Symmetric
	// Friction is M^−½ Γ M^−½, as a *mat.SymDense. It is nil if the friction is scalar.
	Friction mat.Symmetric

	root, inverseRoot massPower
}

// A massPower is a power of the mass: a diagonal, a full matrix, or with neither the identity.
type massPower struct {
	diagonal []float64
	full     linalg.Matrix
}

// around returns w a w, and may overwrite a.
func (w massPower) around(a linalg.Matrix) linalg.Matrix {
	if w.full.Rows > 0 {
		return weighted(w.full, a)
	}
	for i, left := range w.diagonal {
		row := a.Row(i)
		for j, right := range w.diagonal {
			row[j] *= left * right
		}
	}
	return a
}

func (w massPower) times(v []float64) []float64 {
	product := append([]float64{}, v...)
	for i := range w.full.Rows {
		product[i] = simd.Dot(w.full.Row(i), v)
	}
	for i, factor := range w.diagonal {
		product[i] *= factor
	}
	return product
}

// sparse reports whether K can be held sparse.
func (m Model) sparse() bool {
	_, isSparse := m.Precision.(*sparse.Symmetric)
	_, isDiagonal := m.Mass.(mat.Diagonal)
	return isSparse && (isDiagonal || m.Mass == nil) && m.FrictionMatrix == nil
}

// Weighted returns the stiffness and the friction. Unlike [New] it diagonalises neither, and so it does not find out
// whether a precision or a friction is positive definite.
func (m Model) Weighted() (*Weighted, error) {
	if err := m.checkChoices(); err != nil {
		return nil, err
	}
	dim, err := m.size(true)
	if err != nil {
		return nil, err
	}
	w := &Weighted{}
	if err := w.setMass(m.Mass, dim); err != nil {
		return nil, err
	}
	if m.sparse() {
		stiffness := m.Precision.(*sparse.Symmetric)
		if m.Mass != nil {
			stiffness = stiffness.Scaled(w.inverseRoot.diagonal)
		}
		w.Stiffness = stiffness
		stiffness.DoNonZero(func(i, j int, v float64) {
			if err == nil && !(math.Abs(v) <= extreme) {
				err = tooLarge("the stiffness", i, j, v)
			}
		})
		return w, err
	}
	precision, err := m.precision(dim)
	if err != nil {
		return nil, err
	}
	w.Stiffness = mat.NewSymDense(dim, w.inverseRoot.around(precision).Data)
	if m.FrictionMatrix != nil {
		friction, err := mirrored("the friction", m.FrictionMatrix, 1)
		if err != nil {
			return nil, err
		}
		w.Friction = mat.NewSymDense(dim, w.inverseRoot.around(friction).Data)
	}
	return w, nil
}

func (m Model) precision(dim int) (linalg.Matrix, error) {
	switch {
	case m.Precision != nil:
		return mirrored("the precision", m.Precision, 1)
	case m.Covariance == nil:
		return linalg.Scalar(dim, 1), nil
	}
	_, modes, err := positiveDefinite("the covariance", m.Covariance, dim)
	if err != nil {
		return linalg.Matrix{}, err
	}
	return symmetricPart(modes.Map(func(v float64) float64 { return 1 / v })), nil
}

func symmetricPart(a linalg.Matrix) linalg.Matrix {
	return linalg.Combine(0.5, a, 0.5, linalg.Transpose(a))
}

func (w *Weighted) setMass(mass mat.Matrix, dim int) error {
	switch mass.(type) {
	case nil:
	case mat.Diagonal:
		for i := range dim {
			m := mass.At(i, i)
			if err := checkMass("coordinate", i, m); err != nil {
				return err
			}
			w.root.diagonal = append(w.root.diagonal, math.Sqrt(m))
			w.inverseRoot.diagonal = append(w.inverseRoot.diagonal, inverseRoot(m))
		}
	default:
		_, modes, err := positiveDefinite("the mass", mass, dim)
		if err != nil {
			return err
		}
		w.root.full, w.inverseRoot.full = modes.Map(math.Sqrt), modes.Map(inverseRoot)
	}
	return nil
}

func checkMass(holder string, index int, mass float64) error {
	switch {
	case mass == 0:
		return fmt.Errorf("%s %d has zero mass: if it is a virtual site, leave it out of the Hessian and the masses",
			holder, index+1)
	case !(mass >= 1/extreme && mass <= extreme):
		return fmt.Errorf("%s %d has the mass %g: give a positive number from %g to %g", holder, index+1, mass,
			1/extreme, extreme)
	}
	return nil
}

// Unweighted returns M^½ a M^½ for a symmetric a. That turns a weighted friction into a [Model.FrictionMatrix].
func (w *Weighted) Unweighted(a mat.Matrix) *mat.Dense {
	return linalg.Dense(w.root.around(linalg.From(a)))
}

// Form returns M^½ v: the coefficients on q of the linear form that is v in mass-weighted coordinates.
func (w *Weighted) Form(v []float64) []float64 { return w.root.times(v) }
