package safety

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
)

// A criterion judges a stiffness and a friction, given in the basis of the stiffness's normal modes.
type criterion interface {
	// frictions returns the friction's eigenvalues.
	frictions() []float64
	// leastScale returns the least multiple of the friction that passes.
	leastScale() (float64, error)
	// harm returns a linear observable that rotation harms. Its form is nil if there is none.
	harm() (harm, error)
}

// A harm is a [Witness] at unit speed, on the normal modes.
type harm struct {
	form                          []float64
	at, below, unrotated, rotated float64
}

// witness takes the harm's form in mass-weighted coordinates.
func (p problem) witness(h harm, form []float64, speed float64) *Witness {
	a := p.weighted.Form(form)
	largest := a[floats.MaxIdx(a)]
	if least := floats.Min(a); -least > largest {
		largest = least
	}
	for i := range a {
		a[i] = a[i]/largest + 0
	}
	share := cmp.Or(p.model.ThermalEnergy, 1) / (largest * largest)
	if p.model.Replicas == gaussian.MeanOfReplicas {
		share /= 2
	}
	return &Witness{
		Coefficients: a, Rotation: h.at / speed, Unrotated: share * h.unrotated, Rotated: share * h.rotated,
		HarmedBelow: h.below / speed, Period: 2 * math.Pi / (p.options.Step * speed),
	}
}

// A subspace holds the directions that turn at one speed. K and Γ commute with J, so they keep it to itself.
type subspace struct {
	speed       float64
	frequencies []float64
	modes       linalg.Matrix // one in each row
}

func subspaces(system *gaussian.System) (spaces []subspace, err error) {
	skew := system.Skew()
	if skew == nil {
		frequencies, vectors := system.NormalModes()
		return []subspace{{1, frequencies, linalg.From(vectors)}}, nil
	}
	if skew.TopSpeed() == 0 {
		return nil, errors.New("J is 0, so nothing turns: give a speed that is not 0, or use two replicas")
	}
	var speeds []float64
	bases := map[float64][]float64{}
	add := func(speed float64, vectors ...[]float64) {
		if bases[speed] == nil {
			speeds = append(speeds, speed)
		}
		bases[speed] = append(bases[speed], slices.Concat(vectors...)...)
	}
	for _, plane := range skew.Planes() {
		add(plane.Speed, plane.U, plane.V)
	}
	if len(skew.Kernel()) > 0 {
		add(0, skew.Kernel()...)
	}
	k, d := linalg.From(system.Stiffness()), system.Dim()
	for _, speed := range speeds {
		basis := linalg.Matrix{Rows: len(bases[speed]) / d, Cols: d, Data: bases[speed]}
		part, err := linalg.NewSymmetric(linalg.Congruence(basis, k))
		if err != nil {
			return nil, err
		}
		for i, v := range part.Values {
			part.Values[i] = math.Sqrt(v)
		}
		spaces = append(spaces, subspace{speed, part.Values, linalg.Mul(part.Vectors, basis)})
	}
	return spaces, nil
}

// newCriterion treats the modes one by one if the friction links none by more than a negligible share.
func newCriterion(options Options, frequencies []float64, friction linalg.Matrix, share float64) (criterion, error) {
	if diagonal := nearDiagonal(friction, share); diagonal != nil {
		return modes{options, frequencies, diagonal, linalg.Scalar(len(diagonal), 1)}, nil
	}
	own, err := linalg.NewSymmetric(friction)
	if err != nil {
		return nil, err
	}
	if !options.exact() {
		return newCoupled(options, frequencies, own), nil
	}
	// Where frequencies repeat, the friction's eigenvectors may be normal modes too.
	k := nearDiagonal(linalg.Congruence(own.Vectors, diagonalOf(frequencies, func(f float64) float64 { return f })), share)
	if k != nil {
		return modes{options, k, own.Values, own.Vectors}, nil
	}
	return newTransition(options, frequencies, own)
}

func diagonalOf(values []float64, f func(float64) float64) linalg.Matrix {
	return linalg.Symmetric{Values: values, Vectors: linalg.Scalar(len(values), 1)}.Map(f)
}

// nearDiagonal returns the diagonal of a positive definite matrix if the rest is negligible, and otherwise nil.
func nearDiagonal(a linalg.Matrix, share float64) []float64 {
	diagonal := make([]float64, a.Rows)
	for i := range diagonal {
		diagonal[i] = a.Row(i)[i]
		for j, v := range a.Row(i)[:i] {
			if v*v > share*share*diagonal[i]*diagonal[j] {
				return nil
			}
		}
	}
	return diagonal
}

// checkSystem judges any system, one speed at a time.
func (p problem) checkSystem(ctx context.Context) (Report, error) {
	system, err := gaussian.New(p.model)
	if err != nil {
		return Report{}, err
	}
	options := p.options
	frequencies, _ := system.NormalModes()
	r, err := newReport(options, slices.Max(frequencies))
	if err != nil {
		return r, err
	}
	r.Frequencies = frequencies
	if !system.Matched() {
		r.LeastScalar = math.NaN()
		r.Reason = "the rotation does not commute with the rest of the dynamics, so no theorem applies, and a " +
			"variance can grow without bound"
		return r, nil
	}
	spaces, err := subspaces(system)
	if err != nil {
		return r, err
	}
	// A friction matrix can be critical in the softest mode, which the errors of the stiffest blur.
	friction, spread := linalg.From(system.Friction()), 1.0
	if ratio := slices.Max(frequencies) / slices.Min(frequencies); !linalg.IsScalar(friction) {
		spread = ratio * ratio
	}
	criteria, negligible := make([]criterion, len(spaces)), min(1e-13+1e-15*spread, 1e-6)
	for i, space := range spaces {
		part := symmetric(linalg.Congruence(space.modes, friction))
		if criteria[i], err = newCriterion(options, space.frequencies, part, negligible); err != nil {
			return r, err
		}
		spread = max(spread, slices.Max(criteria[i].frictions())/slices.Min(criteria[i].frictions()))
	}
	r.setTolerance(options, (1e-15+2*options.Rounding)*spread)

	r.LeastScale, r.Verdict = 0, Safe
	for i, space := range spaces {
		if err := r.include(p, space, criteria[i]); err != nil {
			return r, err
		}
	}
	if r.Margin = 1 - r.LeastScale; r.Verdict == Safe && r.Margin < 0 {
		r.Margin = math.NaN()
	}
	if r.Verdict != Unsafe {
		return r, nil
	}
	r.Reason = ""
	if frequency, friction, ok := system.Scalar(); ok {
		err = r.setAllGain(ctx, options, frequency, friction, system.Skew())
	}
	return r, err
}

func symmetric(a linalg.Matrix) linalg.Matrix {
	return linalg.Combine(0.5, a, 0.5, linalg.Transpose(a))
}

// include makes the report account for one more subspace.
func (r *Report) include(p problem, space subspace, c criterion) error {
	scale, err := c.leastScale()
	if err != nil {
		return err
	}
	r.LeastScale = max(r.LeastScale, scale)
	verdict := r.judge(scale)
	if t, ok := c.(*transition); ok && verdict != Unsafe {
		falls, err := t.fallsOnGrid()
		if err != nil {
			return err
		}
		if !falls {
			r.worsen(Undecided, "the spectrum falls at 0 but rises further on, which no theorem covers")
			return nil
		}
		r.worsen(verdict, "the spectrum was tested on a grid, which is not a proof: no closed criterion is known for "+
			"exact steps with a friction that does not commute with the stiffness")
	}
	if verdict != Unsafe {
		r.worsen(verdict, "")
		return nil
	}
	h, err := c.harm()
	_, separate := c.(modes)
	switch {
	case err != nil:
		return err
	case h.form == nil && separate && p.options.exact():
		r.worsen(Safe, "a step this long passes at some frictions below the least safe one, and this is one of them")
	case h.form == nil:
		r.worsen(Undecided, "the criterion seems to fail, but rounding hides the observable that is harmed")
	case space.speed == 0:
		r.worsen(Undecided, "the criterion fails only in directions that do not turn: no linear observable is "+
			"harmed, but a product with one of these directions can be")
	case r.Witness == nil || h.below/space.speed > r.Witness.HarmedBelow:
		form := make([]float64, space.modes.Cols)
		space.modes.MulVecTrans(form, h.form)
		r.Verdict, r.Witness = Unsafe, p.witness(h, form, space.speed)
	}
	return nil
}

// worsen keeps the worse of two verdicts.
func (r *Report) worsen(v Verdict, reason string) {
	order := []Verdict{Safe, Boundary, Undecided, Unsafe}
	if slices.Index(order, v) > slices.Index(order, r.Verdict) {
		r.Verdict = v
	}
	if reason != "" && (r.Reason == "" || v == Undecided) {
		r.Reason = reason
	}
}
