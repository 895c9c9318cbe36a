package gyre

import (
	"fmt"
	"math"

	"github.com/gyre-sampler/gyre/estimate"
	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/langevin"
)

const (
	shells     = 24 // of distance from the centre, two for each doubling
	virialBins = 16
)

// A monitor watches one chain for what its draws cannot show: a tail that it never enters leaves no trace in them,
// and hardly any in the overall acceptance rate.
type monitor struct {
	// shell and furthest locate the last draw: the largest |z|, binned, and its coordinate.
	shell, furthest int
	byShell         [shells]tally

	// virial sums z∘∇U over consecutive runs of draws, one in each row. Neighbours merge when the rows run out.
	virial         simd.Matrix
	binSize, draws int
	scratch        []float64
}

// A tally counts steps.
type tally struct {
	steps, accepted, divergences, blocked int
	// suspect is the coordinate that was furthest out at most of the rejections, if any was, by Boyer and Moore's vote.
	suspect, votes int
}

func newMonitor(dim int) *monitor {
	return &monitor{virial: simd.NewMatrix(virialBins, dim), binSize: 1, scratch: make([]float64, dim)}
}

func (m *monitor) observeStep(t langevin.Transition) {
	step := tally{steps: 1}
	switch {
	case t.Accepted:
		step.accepted = 1
	case t.Blocked:
		step.blocked = 1
	case t.Divergent:
		step.divergences = 1
		fallthrough
	default:
		step.suspect, step.votes = m.furthest, 1
	}
	m.byShell[m.shell].add(step)
}

func (t *tally) add(other tally) {
	t.steps += other.steps
	t.accepted += other.accepted
	t.divergences += other.divergences
	t.blocked += other.blocked
	switch {
	case t.suspect == other.suspect:
		t.votes += other.votes
	case t.votes >= other.votes:
		t.votes -= other.votes
	default:
		t.suspect, t.votes = other.suspect, other.votes-t.votes
	}
}

func (m *monitor) observeDraw(p *langevin.Point) {
	distance := 0.0
	for i, z := range p.Z {
		if math.Abs(z) > distance {
			distance, m.furthest = math.Abs(z), i
		}
	}
	_, exponent := math.Frexp(distance * distance)
	m.shell = max(0, min(shells-1, exponent))

	if m.draws == m.binSize*virialBins {
		for i := range virialBins / 2 {
			simd.Combine(m.virial.Row(i), 1, m.virial.Row(2*i), 1, m.virial.Row(2*i+1))
		}
		clear(m.virial.Slice(virialBins/2, virialBins).Data)
		m.binSize *= 2
	}
	bin := m.virial.Row(m.draws / m.binSize)
	simd.Combine(m.scratch, 1, p.Force, 1, p.Z)
	simd.MulAdd(bin, p.Z, m.scratch, bin)
	m.draws++
}

// mergeTallies counts the steps of all chains.
func mergeTallies(monitors []*monitor) (total tally) {
	for _, m := range monitors {
		for _, t := range m.byShell {
			total.add(t)
		}
	}
	return total
}

// checkMonitors returns a warning for each check that the chains fail together.
func checkMonitors(monitors []*monitor, name func(coordinate int) string) (warnings []estimate.Warning) {
	const cure = "reparameterise it (non-centre a hierarchy), or give it a prior with lighter tails"
	warn := func(check estimate.Check, format string, args ...any) {
		warnings = append(warnings, estimate.Warning{Check: check, Message: fmt.Sprintf(format, args...)})
	}
	total := mergeTallies(monitors)

	const maxDivergent = 1e-4
	if float64(total.divergences) > maxDivergent*float64(total.steps) {
		warn(estimate.Divergent, "%d of %d steps were inaccurate even in %d pieces, so the chains may miss the region "+
			"where they were, probably at extreme values of %s: check that the density is continuous, or %s",
			total.divergences, total.steps, 1<<maxHalvings, name(total.suspect), cure)
	}

	if outer, distance, ok := barrier(monitors); ok {
		warn(estimate.LostTail, "only %d of %d steps were accepted beyond %.1f standard units from the centre, "+
			"so the tail of %s is probably missed: try a smaller step, or %s",
			outer.accepted, outer.steps-outer.blocked, distance, name(outer.suspect), cure)
	}

	// The identity needs a density that vanishes at the edges of its support.
	const maxBlocked = 1e-3
	if float64(total.blocked) <= maxBlocked*float64(total.steps) {
		if coordinate, mean, ok := virialDefect(monitors); ok {
			warn(estimate.LostTail, "the mean of z·∂U/∂z, which is 1 under the target, is %.2f for %s, "+
				"so part of its range is missed or the gradient is wrong: check the gradient, or %s", mean, name(coordinate), cure)
		}
	}
	return warnings
}

// barrier looks for a distance from the centre beyond which steps are hardly ever accepted. A chain that cannot leave
// such a region cannot enter it either.
func barrier(monitors []*monitor) (outer tally, distance float64, found bool) {
	const minSteps, minAcceptance = 100, 0.1
	for shell := shells - 1; shell > 0; shell-- {
		for _, m := range monitors {
			outer.add(m.byShell[shell])
		}
		if steps := outer.steps - outer.blocked; steps >= minSteps && float64(outer.accepted) < minAcceptance*float64(steps) {
			return outer, math.Exp2(float64(shell-1) / 2), true
		}
	}
	return outer, 0, false
}

// virialDefect returns the coordinate that most clearly breaks E[z ∂U/∂z] = 1, if any does. The identity is
// integration by parts, so a chain that is confined falls short of it by the boundary term.
func virialDefect(monitors []*monitor) (coordinate int, mean float64, found bool) {
	const minBinSize, minDefect, maxScore = 8, 0.05, 8
	bins, binSize := monitors[0].draws/monitors[0].binSize, float64(monitors[0].binSize)
	if binSize < minBinSize {
		return 0, 0, false
	}
	count, worst := float64(bins*len(monitors)), float64(maxScore)
	for i := range monitors[0].virial.Cols {
		var sum, sumSquares float64
		for _, m := range monitors {
			for b := range bins {
				defect := m.virial.Row(b)[i]/binSize - 1
				sum, sumSquares = sum+defect, sumSquares+defect*defect
			}
		}
		defect := sum / count
		score := math.Abs(defect) / math.Sqrt(max(0, sumSquares/count-defect*defect)/(count-1))
		if math.Abs(defect) > minDefect && score > worst {
			worst, coordinate, mean, found = score, i, 1+defect, true
		}
	}
	return coordinate, mean, found
}
