package variance

import (
	"container/heap"
	"fmt"
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/spectrum"
)

// Worst is the largest excess V(μ) − V(∞) of any observable of unit variance: D_J(μ) of equation (23).
type Worst struct {
	// Excess is attained by the Hermite polynomials of this Degree that turn at this Frequency.
	Excess    float64
	Degree    int
	Frequency float64
	// AtMost bounds D_J from above. It exceeds Excess only if the search ran out of its budget.
	AtMost float64
}

// WorstCase returns D_J(μ) for the scalar model in continuous time. Frequencies within 10⁻¹² of the top speed of
// each other count as one. For commensurate speeds D_J falls as 1/μ (Theorem 8), and otherwise more slowly
// (Proposition 9).
func WorstCase(system *gaussian.System, rotation float64) (Worst, error) {
	if err := checkRotation(rotation); err != nil {
		return Worst{}, err
	}
	frequency, friction, scalar := system.Scalar()
	if !scalar || system.Replicas() == gaussian.MeanOfReplicas {
		return Worst{}, undefined("the worst case is known only for one copy of the scalar model")
	}
	speeds := []float64{1}
	if skew := system.Skew(); skew != nil {
		if speeds = distinctSpeeds(skew); len(speeds) == 0 {
			return Worst{}, undefined("J is 0, so no observable turns")
		}
	}
	kinetic, err := spectrum.NewKinetic(friction / frequency)
	if err != nil {
		return Worst{}, err
	}
	s := worstSearch{kinetic: kinetic, friction: friction / frequency, rotation: math.Abs(rotation) / frequency}
	s.lattice = newLattice(speeds, system.Skew() != nil && len(system.Skew().Kernel()) > 0)
	if s.run(); s.err != nil {
		return Worst{}, fmt.Errorf("the worst case at rotation %g is out of reach: %w", rotation, s.err)
	}
	s.best.Excess, s.best.AtMost = s.best.Excess/frequency, s.best.AtMost/frequency
	return s.best, nil
}

// distinctSpeeds returns the speeds of J, ascending.
func distinctSpeeds(skew *gaussian.Skew) (speeds []float64) {
	for _, plane := range skew.Planes() {
		speeds = append(speeds, plane.Speed)
	}
	slices.Sort(speeds)
	return slices.Compact(speeds)
}

// A worstSearch is a branch and bound. A frequency that first occurs in degree n recurs in n + 2, n + 4, and so on.
// Such runs of degrees are split in the order of their upper bounds, and new frequencies are listed only as far as
// their degrees could still win.
type worstSearch struct {
	kinetic            spectrum.Kinetic
	friction, rotation float64
	lattice            *lattice

	runs      runHeap
	best      Worst
	work      int     // in levels of the continued fraction
	unreached float64 // bounds the degrees that were given up
	lowest    float64 // of the frequencies so far
	err       error
}

// A run is the degrees from, from + 2, …, to at one frequency. If to is 0 it has no end.
type run struct {
	frequency, bound float64
	from, to         int
}

const worstBudget = 200_000_000

func (s *worstSearch) run() {
	s.lowest = math.Inf(1)
	for unlisted := math.Inf(1); s.err == nil; {
		bound := unlisted
		if len(s.runs) > 0 {
			bound = max(bound, s.runs[0].bound)
		}
		switch {
		case bound <= s.best.Excess || s.work > worstBudget:
			s.best.AtMost = max(bound, s.unreached, s.best.Excess)
			return
		case bound > unlisted:
			s.split(heap.Pop(&s.runs).(run))
		default:
			unlisted = s.list()
		}
	}
}

// list adds the frequencies of some more degrees, and returns a bound for all that are still unlisted.
func (s *worstSearch) list() float64 {
	const costOfStep = 20
	for range 1 + s.lattice.degree/16 {
		degree := s.lattice.degree + 1
		cost := costOfStep * len(s.lattice.frontier) * len(s.lattice.steps)
		if s.work+cost > worstBudget/2 && degree > 1 {
			s.unreached = max(s.unreached, s.peak(degree))
			return 0
		}
		s.work += cost
		highest := s.tail(degree) / (s.rotation * s.best.Excess)
		frequencies := s.lattice.advance(highest)
		if len(s.lattice.frontier) == 0 {
			return 0
		}
		if len(frequencies) > 0 {
			s.guess(degree, slices.Min(frequencies))
		}
		for _, omega := range frequencies {
			s.push(run{omega, math.Inf(1), degree, 0})
		}
	}
	return s.peak(s.lattice.degree + 1)
}

// guess tries a new lowest frequency near its best degree, so that the bounds soon have something to beat.
func (s *worstSearch) guess(degree int, omega float64) {
	if omega >= s.lowest {
		return
	}
	s.lowest = omega
	xi := s.rotation * omega
	later := int(min(xi*(xi+s.friction), spectrum.MaxDegree/4) / 2)
	for !s.reachable(degree+2*later) && later > 0 {
		later /= 2
	}
	s.try(degree, omega)
	s.try(degree+2*later, omega)
}

func (s *worstSearch) reachable(degree int) bool {
	return degree < spectrum.MaxDegree && s.kinetic.Levels(degree) < worstBudget/1000
}

func (s *worstSearch) density(n int, xi float64) float64 {
	density, err := s.kinetic.Density(n, xi)
	if err != nil {
		s.err = err
	}
	s.work += 20 + s.kinetic.Levels(n)
	return density
}

// try returns Sₙ(μω), and keeps it if it is the best so far.
func (s *worstSearch) try(n int, omega float64) float64 {
	value := s.density(n, s.rotation*omega)
	if value > s.best.Excess || s.best.Degree == 0 {
		s.best = Worst{Excess: value, Degree: n, Frequency: omega}
	}
	return value
}

// peak bounds 2∫|r|ᵏ, and so Sₖ, for all k ≥ n.
func (s *worstSearch) peak(n int) float64 {
	if n < 2 {
		return math.Inf(1)
	}
	return s.density(n&^1, 0)
}

// tail bounds ξSₖ(ξ) for all k ≥ n, by twice the total variation of rᵏ.
func (s *worstSearch) tail(n int) float64 {
	if s.friction >= 2 {
		return 2
	}
	return 2 / math.Tanh(float64(n)*math.Pi/2*s.friction/math.Sqrt(4-s.friction*s.friction))
}

func (s *worstSearch) push(r run) {
	r.bound = min(r.bound, s.tail(r.from)/(s.rotation*r.frequency))
	if r.bound > s.best.Excess {
		heap.Push(&s.runs, r)
	}
}

func (s *worstSearch) split(r run) {
	peak := s.peak(r.from)
	if peak <= s.best.Excess {
		return
	}
	if r.to == 0 && !s.reachable(3*r.from+2) {
		s.unreached = max(s.unreached, min(r.bound, peak))
		return
	}
	if r.to == 0 {
		s.push(run{r.frequency, peak, r.from, 3 * r.from})
		s.push(run{r.frequency, s.peak(3*r.from + 2), 3*r.from + 2, 0})
		return
	}
	// Between degrees of one parity, Sₙ(ξ) changes by no more than 2∫|r|ⁿ does.
	middle := r.from + (r.to-r.from)/4*2
	value := s.try(middle, r.frequency)
	if middle > r.from {
		s.push(run{r.frequency, min(r.bound, value+peak-s.peak(middle+1)), r.from, middle - 2})
	}
	if middle < r.to {
		s.push(run{r.frequency, min(r.bound, value+s.peak(middle)-s.peak(r.to+1)), middle + 2, r.to})
	}
}

// A runHeap has the highest bound first.
type runHeap []run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return h[i].bound > h[j].bound }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)        { *h = append(*h, r.(run)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
