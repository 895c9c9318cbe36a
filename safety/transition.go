package safety

import (
	"fmt"
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/langevin"
)

const (
	maxTransitionDim = 150
	gridPoints       = 96
	longestStep      = 30 // in radians of the slowest mode
)

// transition is the criterion for exact steps, from their transition matrix M = I + D on the whitened state. With
// u = 2 − 2 cos ξh, the whitened position's spectrum is the first block of h (I − M²)(D² + uM)⁻¹. It must not rise at
// 0. That this is enough is proved only for a single mode.
type transition struct {
	step        float64
	frequencies []float64
	friction    linalg.Matrix
}

func newTransition(options Options, frequencies []float64, friction linalg.Matrix) (criterion, error) {
	if len(frequencies) > maxTransitionDim {
		return nil, fmt.Errorf("exact steps with a friction that does not commute with the stiffness are tested on a "+
			"grid, for up to %d coordinates: use continuous time or a splitting", maxTransitionDim)
	}
	if options.Step*slices.Min(frequencies) > longestStep {
		return nil, fmt.Errorf("exact steps of %g leave correlations that rounding hides: give a step below %.6g",
			options.Step, longestStep/slices.Min(frequencies))
	}
	return &transition{options.Step, frequencies, friction}, nil
}

// A resolvent holds the parts of the spectrum.
type resolvent struct{ m, square, loss linalg.Matrix } // M, D² and I − M²

func (t *transition) resolvent(scale float64) resolvent {
	d, root := len(t.frequencies), diagonalOf(t.frequencies, func(f float64) float64 { return f })
	drift := linalg.Join(linalg.New(d, d), linalg.Scale(-1, root), root, linalg.Scale(scale, t.friction))
	increment := linalg.From(langevin.Exact.Increment(linalg.Dense(drift), t.step))
	square := linalg.Mul(increment, increment)
	return resolvent{
		linalg.Combine(1, linalg.Scalar(2*d, 1), 1, increment), square, linalg.Combine(-2, increment, -1, square),
	}
}

// rise returns the largest slope in u of any linear observable's spectrum, over the spectrum itself at each mode, and
// the whitened observable that has it.
func (r resolvent) rise(u float64) (float64, []float64, error) {
	d := r.m.Rows / 2
	inverse, err := linalg.Solve(linalg.Combine(1, r.square, u, r.m), linalg.Scalar(2*d, 1))
	if err != nil {
		return 0, nil, err
	}
	rows := linalg.Mul(r.loss.Slice(0, d), inverse)
	slope := linalg.Block(linalg.Mul(linalg.Mul(rows, r.m), inverse), 0, 0, d, d)
	// A spectrum S falls by its own size within a u of about S^−2, so S^(3/2) evens out soft and stiff modes.
	weights := make([]float64, d)
	for i := range weights {
		weights[i] = math.Abs(rows.Row(i)[i])
	}
	weight := diagonalOf(weights, func(s float64) float64 { return math.Pow(s, -1.5) })
	s, err := linalg.NewSymmetric(symmetric(linalg.Congruence(weight, slope)))
	if err != nil {
		return 0, nil, err
	}
	least, form := slices.Min(s.Values), make([]float64, d)
	weight.MulVec(form, s.Vectors.Row(slices.Index(s.Values, least)))
	return -least / max(-least, slices.Max(s.Values), 1), form, nil
}

func (t *transition) leastScale() (float64, error) {
	return nearestRoot(func(scale float64) (float64, error) {
		rise, _, err := t.resolvent(scale).rise(0)
		return rise, err
	})
}

// grid returns rising frequencies up to π/h, in equal ratios from far below the lowest mode.
func (t *transition) grid() []float64 {
	end := math.Pi / t.step
	start, grid := min(slices.Min(t.frequencies), end)/16, make([]float64, gridPoints)
	for i := range grid {
		grid[i] = end * math.Pow(start/end, 1-float64(i)/(gridPoints-1))
	}
	return grid
}

func (t *transition) chord(xi float64) float64 {
	length := 2 * math.Sin(xi*t.step/2)
	return length * length
}

// fallsOnGrid reports whether no linear observable's spectrum rises at any point of the grid.
func (t *transition) fallsOnGrid() (bool, error) {
	const noise = 1e-6
	r := t.resolvent(1)
	for _, xi := range t.grid() {
		if rise, _, err := r.rise(t.chord(xi)); err != nil || rise > noise {
			return false, err
		}
	}
	return true, nil
}

// harm measures the observable whose spectrum rises most at 0.
func (t *transition) harm() (h harm, err error) {
	r, d := t.resolvent(1), len(t.frequencies)
	rise, whitened, err := r.rise(0)
	if err != nil || !(rise > 0) {
		return h, err
	}
	padded := linalg.Matrix{Rows: 2 * d, Cols: 1, Data: append(slices.Clone(whitened), make([]float64, d)...)}
	left := make([]float64, 2*d)
	r.loss.MulVecTrans(left, padded.Data)
	variance := func(xi float64) float64 {
		solution, failure := linalg.Solve(linalg.Combine(1, r.square, t.chord(xi), r.m), padded)
		if failure != nil {
			err = failure
			return math.NaN()
		}
		return t.step * simd.Dot(left, solution.Data)
	}
	h.unrotated, h.below = variance(0), math.Pi/t.step
	harmed := 0.0
	for _, xi := range t.grid() {
		if variance(xi) <= h.unrotated {
			h.below = linalg.Bisect(harmed, xi, func(xi float64) bool { return variance(xi) <= h.unrotated })
			break
		}
		harmed = xi
	}
	h.at = linalg.Bisect(0, h.below, func(xi float64) bool { return variance(xi+1e-6*h.below) <= variance(xi) })
	h.rotated, h.form = variance(h.at), make([]float64, d)
	simd.Mul(h.form, whitened, t.frequencies)
	return h, err
}
