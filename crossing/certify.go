package crossing

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
)

const (
	// QuickFriction is the least friction that [Certify] handles in about a second. The work grows faster than 1/γ³.
	QuickFriction = 0.02
	// MinCertifiedFriction is the least that it handles at all, in hours.
	MinCertifiedFriction = 1e-3
	// maxFrictionBits bounds the numerator and denominator of a friction, and is some 60 decimal digits.
	maxFrictionBits = 200
)

// ErrUndecided is wrapped by the error of [Certify] when a spectrum touches its value at 0 too nearly for the sign to
// be settled. That takes a friction within about 10⁻¹² of one at which a degree starts to be harmed.
var ErrUndecided = errors.New("the sign could not be settled")

// Certify returns the table with a proof that LastDegree is N(γ), that the listed degrees are the harmed ones, and that
// each crossing point lies in its enclosure, which is under 10⁻¹² wide and good to 11 digits. progress may be nil.
//
// One inequality rules out all high degrees. For each of the others, floating point only suggests where to look: every
// sign is decided in integers, and bounds on the curvature carry it across the gaps.
func Certify(ctx context.Context, friction *big.Rat, progress Progress) (Table, error) {
	if new(big.Rat).Mul(friction, friction).Cmp(big.NewRat(2, 1)) >= 0 && friction.Sign() > 0 {
		return Table{Complete: true, Certified: true}, nil // Theorem 1
	}
	if gamma, _ := friction.Float64(); gamma < MinCertifiedFriction {
		return Table{}, fmt.Errorf("crossing: friction is %g: give at least %g, below which a proof takes days",
			gamma, MinCertifiedFriction)
	}
	if friction.Denom().BitLen() > maxFrictionBits {
		return Table{}, errors.New("crossing: the friction has too many digits to certify: give at most 60")
	}
	s, err := newScanner(friction)
	if err != nil {
		return Table{}, err
	}
	crossings, err := collect(ctx, oddBelow(tailDegree(friction)), progress, func(n int) (Crossing, error) {
		guess, err := s.crossing(n)
		if err != nil {
			return guess, err
		}
		return newProof(ctx, friction, n).settle(guess)
	})
	t := newTable(crossings, true)
	t.Certified = err == nil
	return t, err
}

// A proof settles the crossing of one degree.
type proof struct {
	stopped  func() error
	spectrum exactSpectrum
	bend     curvature
	end      float64 // beyond which the drop is positive
}

func newProof(ctx context.Context, friction *big.Rat, n int) proof {
	lobes, s := newLobes(friction, n), newExactSpectrum(friction, n)
	return proof{ctx.Err, s, lobes.curvature(), lobes.cutoff(s.atZero.floor())}
}

// A sample is a frequency, and a lower bound on the drop there.
type sample struct{ xi, drop float64 }

// settle returns the guess with a proved enclosure, or with no harmful frequencies if it is proved to have none.
func (p proof) settle(guess Crossing) (Crossing, error) {
	var start sample
	var ok bool
	if len(guess.Harmful) == 0 {
		start, ok = p.leaveOrigin()
	} else if guess.Lower, start, ok = p.bracket(guess.Upper); ok {
		guess.Upper, guess.Harmful[len(guess.Harmful)-1].To = start.xi, start.xi
	}
	for ok && start.xi < p.end {
		if err := p.stopped(); err != nil {
			return Crossing{}, err
		}
		start, ok = p.advance(start)
	}
	if !ok {
		return Crossing{}, fmt.Errorf("crossing: degree %d: %w: change the friction a little", guess.Degree, ErrUndecided)
	}
	return guess, nil
}

// bracket returns a frequency just below the root at which the drop is not positive, and one just above where it is.
func (p proof) bracket(root float64) (low float64, high sample, ok bool) {
	const narrowest, widening = 0x1p-42, 16
	for width := narrowest; width < root/2; width *= widening {
		middle := math.Round(root/width) * width
		_, positiveBelow := p.spectrum.drop(middle - width)
		if drop, positiveAbove := p.spectrum.drop(middle + width); positiveAbove && !positiveBelow {
			low, high = p.narrow(middle-width, sample{middle + width, drop})
			return low, high, true
		}
	}
	return 0, sample{}, false
}

// narrow bisects a bracket that is wide, as it is where floating point placed a root near 0 badly.
func (p proof) narrow(low float64, high sample) (float64, sample) {
	const absolute, relative = 1e-12, 1e-11
	for high.xi-low > min(absolute, relative*low) {
		middle := (low + high.xi) / 2
		if drop, positive := p.spectrum.drop(middle); positive {
			high = sample{middle, drop}
		} else {
			low = middle
		}
	}
	return low, high
}

// maxHalvings bounds how often a step that proves nothing is halved.
const maxHalvings = 40

// leaveOrigin returns a frequency b such that the drop is positive on (0, b]. Over ξ² the drop is an even function, so
// its value at b and its curvature bound it on all of [−b, b].
func (p proof) leaveOrigin() (sample, bool) {
	for b := 1.0; b > math.Ldexp(1, -maxHalvings); b /= 2 {
		needed := product(exactly(p.bend.fourth), exactly(b).power(4)).over(exactly(12))
		if drop, _ := p.spectrum.drop(b); drop > needed.high {
			return sample{b, drop}, true
		}
	}
	return sample{}, false
}

// advance returns a later frequency up to which the drop stays positive.
func (p proof) advance(from sample) (sample, bool) {
	const caution = 0.9
	width := caution * p.bend.reach(from.xi, from.drop/(from.xi*from.xi))
	for range maxHalvings {
		// A frequency of few bits keeps the integers short.
		_, exponent := math.Frexp(width)
		grid := math.Ldexp(1, exponent-4)
		to := sample{xi: math.Floor((from.xi+width)/grid) * grid}
		if !(to.xi > from.xi) {
			break
		}
		if to.drop, _ = p.spectrum.drop(to.xi); p.positiveBetween(from, to) {
			return to, true
		}
		width /= 2
	}
	return sample{}, false
}

// positiveBetween reports whether the drop, or the drop over ξ², is too high at both ends to dip to 0 between them.
func (p proof) positiveBetween(a, b sample) bool {
	if !(a.drop > 0 && b.drop > 0) {
		return false
	}
	width2 := outward(b.xi-a.xi, b.xi-a.xi).power(2)
	scaled := func(s sample) float64 { return exactly(s.drop).over(exactly(s.xi).power(2)).low }
	return min(a.drop, b.drop) > product(exactly(p.bend.second), width2, exactly(0.25)).high ||
		min(scaled(a), scaled(b)) > product(exactly(p.bend.fourth), width2).over(exactly(48)).high
}
