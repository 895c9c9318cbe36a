// Package crossing finds where rotation stops doing harm below the safe friction, and proves it.
//
// With a friction γ below √2, a piece of an observable with odd Hermite degree n can be harmed: Sₙ(ξ) > Sₙ(0) for some
// frequencies ξ (see package spectrum). Its crossing point Ξₙ is the last frequency at which that holds, and N(γ) is
// the last degree that has one. Even degrees are never harmed. These are Theorem 4A and Table 1 of "Sharp variance
// ordering for rotating Gaussian samplers" (doi:10.5281/zenodo.23946160), which found them by a scan in floating point.
//
// [Estimate] does the same, quickly. [Certify] proves N and encloses every Ξₙ.
package crossing

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// MinFriction is the least friction that has a table. About 90,000 degrees are harmed there.
const MinFriction = 1e-4

// A Table lists the harmed degrees at one friction. It is empty from √2 up.
type Table struct {
	// LastDegree is N(γ), or 0 if no degree is harmed.
	LastDegree int
	// Crossings are in order of degree.
	Crossings []Crossing
	// Complete says that every harmed degree is listed. Otherwise there were thousands, and Crossings is a selection.
	Complete bool
	// Certified says that LastDegree and each enclosure of a crossing point are proved.
	Certified bool
}

// A Crossing tells where one degree is harmed.
type Crossing struct {
	Degree int
	// Lower and Upper enclose Ξₙ. Unless the table is certified, they are only where the computed sign changes.
	Lower, Upper float64
	// Harmful lists the frequencies at which Sₙ(ξ) > Sₙ(0), in rising order. Only the last end is ever certified.
	Harmful []Interval
}

// An Interval is the frequencies between its ends.
type Interval struct{ From, To float64 }

// Largest returns the crossing with the highest frequency, or the zero Crossing if there is none.
//
// In planes of one speed λ, every observable that is not invariant gains once the rotation passes Largest().Upper/λ.
func (t Table) Largest() Crossing {
	if len(t.Crossings) == 0 {
		return Crossing{}
	}
	return slices.MaxFunc(t.Crossings, func(a, b Crossing) int { return cmp.Compare(a.Upper, b.Upper) })
}

func checkFriction(gamma float64) error {
	if !(gamma >= MinFriction) {
		return fmt.Errorf("crossing: friction is %g: give at least %g, below which too many degrees are harmed to search",
			gamma, MinFriction)
	}
	return nil
}

// Progress is told how much of the work is done, from 0 to 1. It is never called from two goroutines at once.
type Progress func(share float64)

// collect finds the crossings of the degrees in parallel, and leaves out those that have none.
func collect(
	ctx context.Context, degrees []int, progress Progress, find func(n int) (Crossing, error),
) ([]Crossing, error) {
	work := func(n int) float64 { return float64(n) * float64(n) }
	var total, done float64
	for _, n := range degrees {
		total += work(n)
	}
	var report sync.Mutex
	crossings := make([]Crossing, len(degrees))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, n := range degrees {
		group.Go(func() (err error) {
			if err := running.Err(); err != nil {
				return err
			}
			if crossings[i], err = find(n); err == nil && progress != nil {
				report.Lock()
				defer report.Unlock()
				done += work(n)
				progress(done / total)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(crossings, func(c Crossing) bool { return len(c.Harmful) == 0 }), nil
}

// oddBelow returns the odd degrees below the limit.
func oddBelow(limit int) (degrees []int) {
	for n := 1; n < limit; n += 2 {
		degrees = append(degrees, n)
	}
	return degrees
}
