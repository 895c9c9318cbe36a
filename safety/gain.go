package safety

import (
	"context"
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/crossing"
	"github.com/gyre-sampler/gyre/gaussian"
)

// setAllGain applies Theorem 4A to the scalar model: degree n gains once its slowest frequency passes its crossing
// point. skew is nil for two replicas.
func (r *Report) setAllGain(ctx context.Context, o Options, frequency, friction float64, skew *gaussian.Skew) error {
	if o.Step != 0 || friction/frequency < crossing.MinFriction {
		return nil
	}
	table, err := crossing.Estimate(ctx, friction/frequency)
	if err != nil {
		return err
	}
	speeds, still := []float64{1}, false
	if skew != nil {
		speeds, still = nil, len(skew.Kernel()) > 0
		for _, plane := range skew.Planes() {
			speeds = append(speeds, plane.Speed)
		}
		slices.Sort(speeds)
		speeds = slices.Compact(speeds)
	}
	if len(speeds) == 1 {
		r.AllGainBeyond = frequency * table.Largest().Upper / speeds[0]
		return nil
	}
	slowest := slowestFrequencies(speeds, still, table.LastDegree)
	if slowest == nil || !table.Complete {
		return nil
	}
	r.AllGainBeyond = 0
	for _, c := range table.Crossings {
		r.AllGainBeyond = max(r.AllGainBeyond, frequency*c.Upper/slowest[c.Degree-1])
	}
	return nil
}

// slowestFrequencies returns the least frequency other than 0 of each degree from 1 on, or nil if there are too many
// to list. Those of degree n are the sums of n speeds with either sign. still says that 0 is a speed too.
func slowestFrequencies(speeds []float64, still bool, degrees int) (slowest []float64) {
	const budget = 2_000_000
	gap, sums, work := 1e-12*slices.Max(speeds), []float64{0}, 0
	for n := 1; n <= degrees; n++ {
		if work += len(sums) * len(speeds); work > budget {
			return nil
		}
		var next []float64
		for _, sum := range sums {
			for _, speed := range speeds {
				next = append(next, sum+speed, math.Abs(sum-speed))
			}
		}
		if still {
			next = append(next, sums...)
		}
		slices.Sort(next)
		same := float64(n) * gap
		sums = slices.CompactFunc(next, func(a, b float64) bool { return math.Abs(a-b) <= same })
		slowest = append(slowest, sums[slices.IndexFunc(sums, func(sum float64) bool { return sum > same })])
	}
	return slowest
}
