package spectrum

import (
	"fmt"
	"math"
)

// Verdict is SinglePeaked only for a named kernel for which that is a theorem. Otherwise it comes from a search.
func (k *Kernel) Verdict() Verdict { return k.verdict }

// search follows S₁ up to a frequency well past its bulk, or the highest that is resolved. Changes below slack
// times the size of S₁ are ignored.
func (k *Kernel) search(resolved, slack float64) error {
	t := k.base
	// Features of S₁ are no narrower than the inverse of the time in which r has all but died out.
	extent, rest := t.width, t.mass
	for _, p := range t.Table {
		if p.Size > 1+1e-9+slack {
			return fmt.Errorf("the kernel is not a correlation: near time %.4g it is larger than at 0", p.Centre)
		}
		if rest > 1e-3*t.mass {
			extent = p.Centre + p.Radius
		}
		rest -= 2 * p.Radius * p.Size
	}
	points := float64(min(2000, max(100, 400_000/len(t.Table))))
	spacing := max(0.5/extent, 20/t.width/points)
	end := min(resolved, 200/t.width, spacing*points)
	noise := (10*kernelRounding + slack) * t.mass
	k.verdict = Verdict{NoRiseFound, end}
	lowest, _, _ := t.Fourier(0)
	for previous, xi := 0.0, spacing/256; xi <= end; previous, xi = xi, xi+min(xi/2, spacing) {
		half, _, _ := t.Fourier(xi)
		if half < -noise {
			return fmt.Errorf("the kernel is not a correlation: its spectrum is negative, %.3g at frequency %.4g", 2*half, xi)
		}
		if half > lowest+noise && k.verdict.Shape != Rises {
			k.verdict = Verdict{Rises, t.steepest(previous, xi)}
		}
		lowest = min(lowest, half)
	}
	return nil
}

// steepest returns a point of [from, to] at which the transform climbs fastest, to within a sixteenth.
func (t *table) steepest(from, to float64) (xi float64) {
	const parts = 16
	width, best := (to-from)/parts, math.Inf(-1)
	previous, _, _ := t.Fourier(from)
	for i := 1.0; i <= parts; i++ {
		value, _, _ := t.Fourier(from + i*width)
		if value-previous > best {
			best, xi = value-previous, from+(i-0.5)*width
		}
		previous = value
	}
	return xi
}
