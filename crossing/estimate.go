package crossing

import (
	"context"
	"math"
	"math/big"
	"slices"
	"sort"

	"github.com/gyre-sampler/gyre/spectrum"
)

const (
	// maxListed is the most odd degrees that [Estimate] lists one by one.
	maxListed = 600
	// selectionRatio is that of neighbouring degrees in a selection.
	selectionRatio = 1.15
)

// Estimate returns the table in floating point, with crossing points good to about 12 digits. Below a friction of about
// 0.0055 it lists a selection of the degrees, which is densest around the largest crossing point.
func Estimate(ctx context.Context, friction float64) (Table, error) {
	if err := checkFriction(friction); err != nil {
		return Table{}, err
	}
	if friction >= math.Sqrt2 {
		return Table{Complete: true}, nil
	}
	s, err := newScanner(new(big.Rat).SetFloat64(friction))
	if err != nil {
		return Table{}, err
	}
	degrees := oddBelow(tailDegree(s.friction))
	if len(degrees) > maxListed {
		return s.selection(ctx, degrees)
	}
	crossings, err := collect(ctx, degrees, nil, s.crossing)
	return newTable(crossings, true), err
}

func newTable(crossings []Crossing, complete bool) Table {
	t := Table{Crossings: crossings, Complete: complete}
	if len(crossings) > 0 {
		t.LastDegree = crossings[len(crossings)-1].Degree
	}
	return t
}

// A scanner looks for the sign changes of Sₙ(0) − Sₙ(ξ) in floating point.
type scanner struct {
	friction *big.Rat
	gamma    float64
	spectrum spectrum.Kinetic
}

func newScanner(friction *big.Rat) (s scanner, err error) {
	s.friction = friction
	s.gamma, _ = friction.Float64()
	s.spectrum, err = spectrum.NewKinetic(s.gamma)
	return s, err
}

// scaledDrop returns (Sₙ(0) − Sₙ(ξ))/ξ². The scanner asks only for degrees and frequencies that are in range.
func (s scanner) scaledDrop(n int, xi float64) float64 {
	drop, _ := s.spectrum.ScaledDrop(n, xi)
	return drop
}

// quickScaledDrop subtracts the densities where that keeps enough digits. Under a weak friction it is far quicker.
func (s scanner) quickScaledDrop(n int, xi, atZero float64) float64 {
	const distinct = 1e-7
	if density, _ := s.spectrum.Density(n, xi); math.Abs(atZero-density) > distinct*atZero {
		return (atZero - density) / (xi * xi)
	}
	return s.scaledDrop(n, xi)
}

// crossing scans one degree. Its steps are as long as the curvature allows, and never shorter than a small part of the
// width nγ of a resonance.
func (s scanner) crossing(n int) (Crossing, error) {
	atZero, err := s.spectrum.Density(n, 0)
	if err != nil {
		return Crossing{}, err
	}
	const resolution = 16
	bend, width := newLobes(s.friction, n).curvature(), float64(n)*s.gamma
	shortest := min(width, 1) / resolution
	// The resonances stand about 1/width² above Sₙ(0), under an envelope of exp(−ξ²/2n). None has been seen past n + 1.
	end := min(float64(n)+1, 2+2*math.Sqrt(float64(n)*(1+math.Log1p(1/width))))

	c := Crossing{Degree: n}
	from := 0.0 // where the present stretch of one sign began
	for xi, drop := 0.0, s.scaledDrop(n, 0); xi < end; {
		next := xi + max(shortest, bend.reach(xi, math.Abs(drop))/2)
		nextDrop := s.quickScaledDrop(n, next, atZero)
		if (drop < 0) != (nextDrop < 0) {
			low, high := s.root(n, xi, next, drop, nextDrop)
			if drop < 0 {
				c.Lower, c.Upper, c.Harmful = low, high, append(c.Harmful, Interval{from, high})
			}
			from = low
		}
		xi, drop = next, nextDrop
	}
	return c, nil
}

// reach returns the widest interval on which the drop stays positive, if at both ends it is at least ξ² times
// scaledDrop.
func (c curvature) reach(xi, scaledDrop float64) float64 {
	return max(2*xi*math.Sqrt(scaledDrop/c.second), math.Sqrt(48*scaledDrop/c.fourth))
}

// root narrows a change of sign by the Illinois method.
func (s scanner) root(n int, low, high, atLow, atHigh float64) (float64, float64) {
	const tolerance, maxSteps = 1e-14, 200
	harmedBelow, lastMovedLow := atLow < 0, false
	for step := 0; step < maxSteps && high-low > tolerance*high; step++ {
		// Staying a little inside moves the far end too, once the near one has converged.
		margin := tolerance * high / 4
		xi := max(low+margin, min(high-margin, low+(high-low)*atLow/(atLow-atHigh)))
		drop := s.scaledDrop(n, xi)
		movedLow := (drop < 0) == harmedBelow
		stale := &atLow
		if movedLow {
			low, atLow, stale = xi, drop, &atHigh
		} else {
			high, atHigh = xi, drop
		}
		if step > 0 && movedLow == lastMovedLow {
			*stale /= 2
		}
		lastMovedLow = movedLow
	}
	return low, high
}

// selection scans geometrically spaced degrees, and then ever closer ones around the largest crossing point. It takes N
// to be the last degree that is harmed near ξ = 0, which has always been found to be so and is not proved.
func (s scanner) selection(ctx context.Context, degrees []int) (Table, error) {
	harmed := sort.Search(len(degrees), func(i int) bool { return !(s.scaledDrop(degrees[i], 0) < 0) })
	last := degrees[harmed-1]
	var chosen []int
	for n := 1; n < last; n = int(float64(n)*selectionRatio+2) | 1 {
		chosen = append(chosen, n)
	}
	crossings, err := collect(ctx, append(chosen, last), nil, s.crossing)

	for gap := float64(Table{Crossings: crossings}.Largest().Degree) * (selectionRatio - 1); gap > 1 && err == nil; {
		gap /= 2
		best, offset := Table{Crossings: crossings}.Largest().Degree, 2*int(math.Ceil(gap/2))
		var nearby []Crossing
		nearby, err = collect(ctx, []int{best - offset, best + offset}, nil, s.crossing)
		crossings = append(crossings, nearby...)
	}
	slices.SortFunc(crossings, func(a, b Crossing) int { return a.Degree - b.Degree })
	return newTable(slices.CompactFunc(crossings, func(a, b Crossing) bool { return a.Degree == b.Degree }), false), err
}
