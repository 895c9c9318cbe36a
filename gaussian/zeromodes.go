package gaussian

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/sparse"
)

// ZeroModeShare is the largest size of a zero mode's eigenvalue, as a share of the top eigenvalue. Forward differences
// over 0.01 Å leave about a tenth of it.
const ZeroModeShare = 0.01

// Modes says what became of the eigenvalues of K when zero modes were removed. Both lists ascend.
type Modes struct {
	Removed []float64
	// Kept is nil for a sparse model of more than [MaxDim] coordinates.
	Kept []float64
}

// WithoutZeroModes returns the model without the count eigenvectors of K whose eigenvalues are nearest 0. It refuses
// to remove one beyond [ZeroModeShare], and returns an [IndefiniteError] if one that is left is not positive.
//
// The model keeps its size and its coordinates. Each removed mode becomes an oscillator that is linked to no other,
// and that neither q nor p includes. It has half the least eigenvalue that is kept, and no less friction than any
// other mode, so it decides no verdict and no limit on the step.
//
// A sparse model of more than [MaxDim] coordinates is returned as it is. Only its top eigenvalue is of use, and zero
// modes do not change that.
func (m Model) WithoutZeroModes(count int) (Model, Modes, error) {
	w, err := m.weightedForRemoval()
	if err != nil {
		return m, Modes{}, err
	}
	dim := w.Stiffness.SymmetricDim()
	if count < 1 || count >= dim {
		return m, Modes{}, fmt.Errorf("cannot remove %d zero modes of %d coordinates: give from 1 to %d", count, dim, dim-1)
	}
	if dim > MaxDim {
		return m, Modes{}, nil
	}
	modes, err := linalg.NewSymmetric(linalg.From(w.Stiffness))
	if err != nil {
		return m, Modes{}, err
	}
	order := make([]int, dim)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Compare(math.Abs(modes.Values[i]), math.Abs(modes.Values[j]))
	})
	basis, sorted := linalg.New(count, dim), make([]float64, dim)
	for k, i := range order {
		if sorted[k] = modes.Values[i]; k < count {
			copy(basis.Row(k), modes.Vectors.Row(i))
		}
	}
	found := Modes{sorted[:count:count], sorted[count:]}
	if largest, top := math.Abs(sorted[count-1]), math.Abs(sorted[dim-1]); largest > ZeroModeShare*top {
		return m, found, fmt.Errorf("there are not %d zero modes: one of them would have %.3g%% of the top eigenvalue",
			count, 100*largest/top)
	}
	return m.remove(w, basis, found)
}

// WithoutRigidMotion is like [Model.WithoutZeroModes], but projects out the translations and rotations of atoms at
// the given positions: x, y and z for each, in any unit. That makes six modes, or five if the atoms are in line.
func (m Model) WithoutRigidMotion(positions []float64) (Model, Modes, error) {
	w, err := m.weightedForRemoval()
	if err != nil {
		return m, Modes{}, err
	}
	dim := w.Stiffness.SymmetricDim()
	if len(positions) != dim || dim%3 != 0 || dim < 6 {
		return m, Modes{}, fmt.Errorf("the positions have %d numbers and the matrix has %d coordinates: give x, y and z "+
			"for each of its atoms, of which there must be two or more", len(positions), dim)
	}
	basis, err := w.rigidMotions(positions)
	if err != nil {
		return m, Modes{}, err
	}
	images, bound := w.images(basis)
	rigid, err := linalg.NewSymmetric(symmetricPart(linalg.MulTrans(images, basis)))
	if err != nil {
		return m, Modes{}, err
	}
	found := Modes{Removed: slices.Sorted(slices.Values(rigid.Values))}
	if dim <= MaxDim {
		// Rigid motions are given an eigenvalue above all others, which tells them apart.
		modes, err := linalg.NewSymmetric(replace(basis, linalg.From(w.Stiffness), 2*bound))
		if err != nil {
			return m, found, err
		}
		found.Kept = slices.Sorted(slices.Values(modes.Values))[:dim-basis.Rows]
		bound = floats.Norm(found.Kept, math.Inf(1))
	}
	if largest := floats.Norm(found.Removed, math.Inf(1)); largest > ZeroModeShare*bound {
		return m, found, fmt.Errorf("rigid motion is not free, but has %.3g%% of the top eigenvalue: give the positions "+
			"at which the Hessian was taken, which must be a minimum of a whole, unrestrained molecule", 100*largest/bound)
	}
	if dim > MaxDim {
		return m, found, nil
	}
	return m.remove(w, basis, found)
}

func (m Model) weightedForRemoval() (*Weighted, error) {
	switch {
	case m.Precision == nil:
		return nil, errors.New("zero modes can be removed only from a Hessian or a precision")
	case m.removed.Rows > 0:
		return nil, errors.New("zero modes were already removed: remove them all at once")
	case m.general():
		return nil, errors.New("zero modes cannot be removed with J1 or J2: use J or two replicas")
	}
	return m.Weighted()
}

// images returns K times each row of basis, and a bound on the size of K's eigenvalues.
func (w *Weighted) images(basis linalg.Matrix) (images linalg.Matrix, bound float64) {
	k, isSparse := w.Stiffness.(*sparse.Symmetric)
	if !isSparse {
		k := linalg.From(w.Stiffness)
		return linalg.MulTrans(basis, k), linalg.Norm(k)
	}
	images = linalg.New(basis.Rows, basis.Cols)
	for r := range basis.Rows {
		k.MulVec(images.Row(r), basis.Row(r))
	}
	for i := range basis.Cols {
		_, values := k.Row(i)
		bound = max(bound, floats.Norm(values, 1))
	}
	return images, bound
}

// rigidMotions returns orthonormal rows that span the translations and rotations, in mass-weighted coordinates.
func (w *Weighted) rigidMotions(positions []float64) (linalg.Matrix, error) {
	// Atoms are in line if a rotation moves them less than this share of the most, as it does after rounding.
	const inLine = 5e-3
	dim := len(positions)
	shifts, turns := linalg.New(3, dim), linalg.New(3, dim)
	for axis := range 3 {
		next, last := (axis+1)%3, (axis+2)%3
		shift, turn := shifts.Row(axis), turns.Row(axis)
		for at := 0; at < dim; at += 3 {
			shift[at+axis] = 1
			turn[at+next], turn[at+last] = positions[last]-positions[at+last], positions[at+next]-positions[next]
		}
		copy(shift, w.Form(shift))
		copy(turn, w.Form(turn))
	}
	if size := linalg.MaxAbs(turns); !(size > 1/extreme && size < extreme*extreme) {
		return turns, errors.New("the atoms must be at finite positions, and not all at one")
	}
	shifts, err := orthonormal(shifts, 0)
	if err != nil {
		return shifts, err
	}
	turns, err = orthonormal(without(shifts, turns), inLine)
	return linalg.Matrix{Rows: shifts.Rows + turns.Rows, Cols: dim, Data: slices.Concat(shifts.Data, turns.Data)}, err
}

// orthonormal returns a basis of the rows of a, without directions whose singular values are below a share of the top.
func orthonormal(a linalg.Matrix, share float64) (linalg.Matrix, error) {
	gram, err := linalg.NewSymmetric(linalg.MulTrans(a, a))
	if err != nil {
		return a, err
	}
	axes, basis := linalg.Mul(gram.Vectors, a), linalg.Matrix{Cols: a.Cols}
	for k, v := range gram.Values {
		if v > share*share*slices.Max(gram.Values) {
			simd.Affine(axes.Row(k), inverseRoot(v), axes.Row(k), 0)
			basis.Rows, basis.Data = basis.Rows+1, append(basis.Data, axes.Row(k)...)
		}
	}
	return basis, nil
}

// remove sets the span of basis apart from the rest of the model.
func (m Model) remove(w *Weighted, basis linalg.Matrix, found Modes) (Model, Modes, error) {
	slices.Sort(found.Removed)
	slices.Sort(found.Kept)
	least, most := found.Kept[0], found.Kept[len(found.Kept)-1]
	if least < max(most/maxCondition, 1/extreme) {
		return m, found, &IndefiniteError{"the stiffness without its zero modes", least, most}
	}
	m.Precision, m.removed = w.Unweighted(linalg.Dense(replace(basis, linalg.From(w.Stiffness), least/2))), basis
	if w.Friction != nil {
		friction := linalg.From(w.Friction)
		m.FrictionMatrix = w.Unweighted(linalg.Dense(replace(basis, friction, linalg.Norm(friction))))
	}
	return m, found, nil
}

// without returns a(I − BᵀB), where B is basis, whose rows are orthonormal.
func without(basis, a linalg.Matrix) linalg.Matrix {
	if basis.Rows == 0 {
		return a
	}
	return linalg.Combine(1, a, -1, linalg.Mul(linalg.MulTrans(a, basis), basis))
}

// replace returns the symmetric matrix that is value·I on the span of basis, and a on the rest.
func replace(basis, a linalg.Matrix, value float64) linalg.Matrix {
	rest := without(basis, linalg.Transpose(without(basis, a)))
	return symmetricPart(linalg.Combine(1, rest, value, linalg.Mul(linalg.Transpose(basis), basis)))
}
