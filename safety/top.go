package safety

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/sparse"
)

// errNeedsAllModes passes a model on from checkTop to checkSystem.
var errNeedsAllModes = errors.New("the verdict needs all normal modes")

// A stiffness is a large K, dense or sparse.
type stiffness struct {
	linalg.Operator
	dense   linalg.Matrix // empty if K is too large for that
	entries int           // that are not 0
	// Gershgorin's discs bound the eigenvalues.
	floor, ceiling float64
	leastDiagonal  float64
}

func newStiffness(given mat.Symmetric) (k stiffness, err error) {
	d := given.SymmetricDim()
	k.floor, k.ceiling, k.leastDiagonal = math.Inf(1), math.Inf(-1), math.Inf(1)
	addDisc := func(centre float64, row []float64) {
		radius := -math.Abs(centre)
		for _, v := range row {
			if v != 0 {
				radius += math.Abs(v)
				k.entries++
			}
		}
		k.floor, k.ceiling = min(k.floor, centre-radius), max(k.ceiling, centre+radius)
		k.leastDiagonal = min(k.leastDiagonal, centre)
	}
	switch m := given.(type) {
	case *sparse.Symmetric:
		k.Operator = linalg.Operator{Dim: d, Apply: m.MulVec}
		for i := range d {
			_, row := m.Row(i)
			addDisc(m.At(i, i), row)
		}
		if d <= gaussian.MaxDim && !(k.floor > 0) {
			k.dense = linalg.New(d, d)
			m.DoNonZero(func(i, j int, v float64) { k.dense.Row(i)[j] = v })
		}
	case *mat.SymDense:
		k.dense = linalg.Matrix{Rows: d, Cols: d, Data: m.RawSymmetric().Data}
		for i := range d {
			addDisc(k.dense.Row(i)[i], k.dense.Row(i))
		}
		if k.full() {
			k.Operator = linalg.SymmetricOperator(k.dense)
			break
		}
		compressed, err := compress(k.dense)
		if err != nil {
			return k, err
		}
		k.Operator = linalg.Operator{Dim: d, Apply: compressed.MulVec}
	}
	return k, nil
}

// full reports whether K is held dense, and has too few zeros for sparse products to pay.
func (k stiffness) full() bool { return k.dense.Rows > 0 && k.entries > k.dense.Rows*k.dense.Rows/32 }

func compress(a linalg.Matrix) (*sparse.Matrix, error) {
	var entries []sparse.Entry
	for i, v := range a.Data {
		if v != 0 {
			entries = append(entries, sparse.Entry{Row: i / a.Cols, Col: i % a.Cols, Value: v})
		}
	}
	return sparse.New(a.Rows, a.Cols, entries)
}

// extremes spends a few seconds at most. A chain or a lattice may need them all, as its top eigenvalues cluster.
func (k stiffness) extremes() (e linalg.Extremes, err error) {
	const work, least, most = 3e9, 300, 5000
	if k.full() {
		e, err = linalg.DenseExtremes(k.dense)
	} else {
		e, err = linalg.NewExtremes(k.Operator, int(min(most, max(least, work/float64(k.entries+5*k.Dim)))))
	}
	e.Ceiling = max(e.Top, min(e.Ceiling, k.ceiling))
	return e, err
}

// checkDefinite refuses a K that has no Gaussian, and says so if it cannot tell.
func (k stiffness) checkDefinite(e linalg.Extremes) (doubt string, err error) {
	const resolved = 1e-12 // as in gaussian.New
	least := min(e.Bottom, k.leastDiagonal)
	switch {
	case k.floor > resolved*e.Top:
		return "", nil
	case k.dense.Rows > 0:
		if _, err := linalg.NewCholesky(k.dense, resolved*math.Abs(e.Top)); err != nil {
			return "", errNeedsAllModes // to name the eigenvalue, or to find that only the scales differ
		}
		return "", nil
	case least < -gaussian.ZeroModeShare*e.Top || !(e.Top > 0):
		return "", &gaussian.IndefiniteError{Name: "the stiffness", Least: least, Most: e.Top}
	case k.floor >= -resolved*e.Top:
		return "", nil // at worst there are zero modes, which ask for no friction
	}
	return fmt.Sprintf("the stiffness is too large to factorise, so it is taken to be positive definite: the lowest "+
		"eigenvalue that was seen is %.3g, against the highest of %.3g", least, e.Top), nil
}

// checkTop judges two replicas with a scalar friction. The normal modes are then independent, and the highest decides.
func (p problem) checkTop(ctx context.Context) (Report, error) {
	const listed = 32 // up to this size all modes cost no more, and the user can see them
	model, options := p.model, p.options
	if p.weighted.Stiffness.SymmetricDim() <= listed {
		return Report{}, errNeedsAllModes
	}
	k, err := newStiffness(p.weighted.Stiffness)
	if err != nil {
		return Report{}, err
	}
	e, err := k.extremes()
	if err != nil {
		return Report{}, err
	}
	doubt, err := k.checkDefinite(e)
	if err != nil {
		return Report{}, err
	}
	frequency := math.Sqrt(e.Top)
	r, err := newReport(options, math.Sqrt(e.Ceiling))
	if err != nil {
		return r, err
	}
	r.Frequencies, r.Reason = []float64{frequency}, doubt
	r.LeastScale = r.LeastScalar / model.Friction
	r.Margin = 1 - r.LeastScale
	r.setTolerance(options, options.Rounding*k.ceiling/e.Top)
	if r.Verdict = r.judge(r.LeastScale); r.Verdict != Unsafe {
		return r, nil
	}
	if atLeast := options.threshold(frequency) / model.Friction; r.judge(atLeast) != Unsafe {
		r.Verdict, r.Tolerance = Boundary, -r.Margin // what is left of the eigenvalue's uncertainty
		return r, nil
	}
	top := modes{options, []float64{frequency}, []float64{model.Friction}, linalg.Scalar(1, 1)}
	h, err := top.harm()
	if err != nil {
		return r, err
	}
	if h.form == nil {
		return r, errNeedsAllModes // a long exact step that the highest mode passes, but others may not
	}
	if k.floor == k.ceiling { // K is scalar, and any coordinate will do
		r.Witness = p.witness(h, append([]float64{1}, make([]float64, k.Dim-1)...), 1)
		return r, r.setAllGain(ctx, options, frequency, model.Friction, nil)
	}
	r.Witness = p.witness(h, k.topMode(e), 1)
	return r, nil
}

// topMode returns the unit eigenvector. A variance weighs each mode by 1/k², so the soft ones are first filtered out.
func (k stiffness) topMode(e linalg.Extremes) []float64 {
	v := e.Vector()
	scratch := slices.Clone(v)
	k.Apply(scratch, v)
	simd.Affine(scratch, 1/e.Top, scratch, 0)
	k.Apply(v, scratch)
	simd.Affine(v, 1/math.Sqrt(simd.Dot(v, v)), v, 0)
	return v
}
