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
	maxTransitionDim = 100
	gridPoints       = 96
	longestStep      = 30 // in radians of the slowest mode
)

// transition is the criterion for exact steps, from their transition matrix M = I + D on the whitened state. With
// u = 2 − 2 cos ξh, the whitened position's spectrum is the first block of h (I − M²)(D² + uM)⁻¹. It must not rise at
// 0. That this is enough is proved only for a single mode.
type transition struct {
	step        float64
	frequencies []float64
	friction    linalg.Symmetric
}

func newTransition(options Options, frequencies []float64, friction linalg.Symmetric) (criterion, error) {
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

func (t *transition) frictions() []float64 { return t.friction.Values }

func (t *transition) drift(scale float64) linalg.Matrix {
	d, root := len(t.frequencies), diagonalOf(t.frequencies, func(f float64) float64 { return f })
	friction := t.friction.Map(func(g float64) float64 { return scale * g })
	return linalg.Join(linalg.New(d, d), linalg.Scale(-1, root), root, friction)
}

// aliases returns ρ(Z) = c″(Z) − 4/Z³ for c(Z) = coth(Z/2). With Z the drift times h, the whitened spectrum's slope in
// ξ² at 0 is the first block of −h³c″(Z)/2, and ρ is what the steps add to continuous time. Taking it apart keeps soft
// modes from drowning the rest. It comes from a series, and from 8ρ(2Z) = ρ(Z) − τ(1 − τ²)/2 with τ = tanh(Z/2).
func aliases(z linalg.Matrix) (linalg.Matrix, error) {
	_, exponent := math.Frexp(linalg.Norm(z))
	doublings := max(0, exponent+8)
	z = linalg.Scale(math.Ldexp(1, -doublings), z)
	cube := func(a linalg.Matrix) linalg.Matrix { return linalg.Mul(a, linalg.Mul(a, a)) }
	rho, increment := linalg.Combine(-1.0/60, z, 1.0/756, cube(z)), linalg.Expm1(linalg.Scale(-1, z))
	for range doublings {
		tau, err := linalg.Solve(linalg.Combine(-1, increment, -2, linalg.Scalar(z.Rows, 1)), increment)
		if err != nil {
			return rho, err
		}
		rho = linalg.Combine(1.0/8, rho, 1.0/16, linalg.Combine(1, cube(tau), -1, tau))
		increment = linalg.Compose(increment, increment)
	}
	return rho, nil
}

// top is [coupled.top] at y = 0, with the aliases added to T. It returns the observable Q(0)v, whitened.
func (t *transition) top(scale float64) (ratio float64, whitened []float64, err error) {
	d, h := len(t.frequencies), t.step
	rho, err := aliases(linalg.Scale(h, t.drift(scale)))
	if err != nil {
		return 0, nil, err
	}
	// The rows of these are in the basis of the friction's eigenvectors.
	power := func(p float64) linalg.Matrix {
		return diagonalOf(t.friction.Values, func(g float64) float64 { return math.Pow(scale*g, p) })
	}
	u, root := t.friction.Vectors, diagonalOf(t.frequencies, func(f float64) float64 { return f })
	half := linalg.Mul(u, root)
	k := linalg.Mul(power(-0.5), linalg.MulTrans(half, half))
	forms := linalg.Mul(linalg.Mul(k, power(-1)), half)
	test := symmetric(linalg.Combine(2, linalg.Mul(k, power(-1.5)),
		-h*h*h/4, linalg.Congruence(forms, linalg.Block(rho, 0, 0, d, d))))
	e, err := linalg.NewExtremes(linalg.SymmetricOperator(test), 10*d)
	if err != nil {
		return 0, nil, err
	}
	whitened = make([]float64, d)
	forms.MulVecTrans(whitened, e.Vector())
	return e.Top, whitened, nil
}

func (t *transition) leastScale() (float64, error) {
	return nearestRoot(func(scale float64) (float64, error) {
		ratio, _, err := t.top(scale)
		return math.Log((1 + max(ratio, 0)) / 2), err
	})
}

// A resolvent holds the parts of the spectrum.
type resolvent struct{ m, square, loss linalg.Matrix } // M, D² and I − M²

func (t *transition) resolvent() resolvent {
	increment := linalg.From(langevin.Exact.Increment(linalg.Dense(t.drift(1)), t.step))
	square := linalg.Mul(increment, increment)
	return resolvent{
		linalg.Combine(1, linalg.Scalar(square.Rows, 1), 1, increment), square, linalg.Combine(-2, increment, -1, square),
	}
}

// rises reports whether the spectrum of some linear observable rises at u, by more than rounding.
func (r resolvent) rises(u float64) (bool, error) {
	const noise = 1e-6
	d := r.m.Rows / 2
	inverse, err := linalg.Solve(linalg.Combine(1, r.square, u, r.m), linalg.Scalar(2*d, 1))
	if err != nil {
		return false, err
	}
	rows := linalg.Mul(r.loss.Slice(0, d), inverse)
	fall := symmetric(linalg.Block(linalg.Mul(linalg.Mul(rows, r.m), inverse), 0, 0, d, d))
	for i := range d {
		fall.Row(i)[i] += noise * (math.Abs(fall.Row(i)[i]) + math.Abs(rows.Row(i)[i]))
	}
	_, indefinite := linalg.NewCholesky(fall, 0)
	return indefinite != nil, nil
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
	r := t.resolvent()
	for _, xi := range t.grid() {
		if rises, err := r.rises(t.chord(xi)); err != nil || rises {
			return false, err
		}
	}
	return true, nil
}

// harm measures the observable whose spectrum rises most at 0.
func (t *transition) harm() (h harm, err error) {
	r, d := t.resolvent(), len(t.frequencies)
	ratio, whitened, err := t.top(1)
	if err != nil || !(ratio > 1) {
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
