package monitor

import (
	"math"

	"github.com/gyre-sampler/gyre/langevin"
)

const shellCount = 24 // two for each doubling of the distance

// shells counts steps by how far the last draw was from the centre, in its furthest coordinate.
type shells struct {
	tallies         [shellCount]Tally
	shell, furthest int
	// divergent has a vote of its own, since a few divergences would be outvoted by ordinary rejections.
	divergent Tally
}

// A Tally counts steps.
type Tally struct {
	Steps, Accepted, Divergences int

	blocked int
	// suspect is the coordinate that was furthest out at most of the rejections, if one was, by Boyer and Moore's vote.
	suspect, votes int
}

func (t *Tally) add(other Tally) {
	t.Steps += other.Steps
	t.Accepted += other.Accepted
	t.Divergences += other.Divergences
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

func (s *shells) locate(z []float64) {
	distance := 0.0
	for i, v := range z {
		if math.Abs(v) > distance {
			distance, s.furthest = math.Abs(v), i
		}
	}
	_, exponent := math.Frexp(distance * distance)
	s.shell = max(0, min(shellCount-1, exponent))
}

func (s *shells) step(t langevin.Transition) {
	one := Tally{Steps: 1}
	switch {
	case t.Accepted:
		one.Accepted = 1
	case t.Blocked:
		one.blocked = 1
	default:
		one.suspect, one.votes = s.furthest, 1
		if t.Divergent {
			one.Divergences = 1
			s.divergent.add(one)
		}
	}
	s.tallies[s.shell].add(one)
}

// barrier looks for a distance from the centre beyond which steps are hardly ever accepted. A chain that cannot leave
// such a region cannot enter it either.
func barrier(monitors []*Monitor) (outer Tally, distance float64, found bool) {
	const minSteps, minAcceptance = 100, 0.1
	for shell := shellCount - 1; shell > 0; shell-- {
		for _, m := range monitors {
			outer.add(m.shells.tallies[shell])
		}
		steps := outer.Steps - outer.blocked
		if steps >= minSteps && float64(outer.Accepted) < minAcceptance*float64(steps) {
			return outer, math.Exp2(float64(shell-1) / 2), true
		}
	}
	return outer, 0, false
}
