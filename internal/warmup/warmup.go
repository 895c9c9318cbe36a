// Package warmup takes chains from a cold start to a fitted transport and a tuned step.
package warmup

import (
	"fmt"
	"math"
	"os"

	"github.com/gyre-sampler/gyre/internal/ensemble"
	"github.com/gyre-sampler/gyre/internal/simd"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/transport"
)

var Debug = os.Getenv("GYRE_DEBUG") != ""
var Share, First, WarmHalvings, Growth = 0.15, 8, 3, 1.6

// Config is what warm-up is told.
type Config struct {
	Settings     langevin.Settings
	Init         [][]float64
	InitRadius   float64
	MaxGradients int64
	Progress     func()
}

// An Outcome is what warm-up found.
type Outcome struct {
	Transport *transport.Linear
	Settings  langevin.Settings
	Steps     int
	Notes     []string
}

type window struct {
	stride     float64
	sample     transport.Sample
	probes     []probe
	logDensity float64
	divergence float64
	accepted   int
}

func (w *window) run(m *ensemble.Member, steps, every int, limit float64, halvings int, rate float64) error {
	w.sample.Reset()
	w.probes, w.logDensity, w.divergence, w.accepted = w.probes[:0], 0, 0, 0
	for i := range steps {
		m.Chain.SetStep(m.Chain.Settings().WithStride(w.stride).Step, halvings)
		t, err := m.Step()
		if err != nil {
			return err
		}
		w.probes = append(w.probes, probe{w.stride, t.EnergyError})
		gain := 1 / math.Sqrt(1+float64(i)/4)
		change := 2 * gain * (rate - rejectionRate(t.EnergyError))
		if e := math.Abs(t.EnergyError); e > 10 && finite(e) && w.accepted == 0 {
			change = min(change, -math.Log(e)/3)
		}
		w.stride = max(minStride, min(limit, w.stride*math.Exp(max(change, -5))))
		p := m.Chain.Point()
		if t.Accepted {
			w.accepted++
		}
		w.logDensity += p.LogDensity / float64(steps)
		w.divergence += simd.Dot(p.Force, p.Force) / float64(steps)
		if i%every == every-1 {
			w.sample.Add(p.X, p.Gradient)
		}
	}
	return nil
}

// Run warms up.
func Run(e *ensemble.Ensemble, config Config) (Outcome, error) {
	chains, dim := len(e.Members), e.Members[0].Dim
	limit := strideLimit(config.Settings)
	maps := make([]*transport.Linear, chains)
	windows := make([]window, chains)
	err := e.Each(func(m *ensemble.Member) error {
		start, err := findStart(m, config.Init, config.InitRadius)
		if err != nil {
			return err
		}
		at, scale, err := climb(m, start, config.MaxGradients/int64(2*chains))
		if err != nil {
			return err
		}
		for i, v := range scale {
			scale[i] = math.Sqrt(v)
		}
		m.Chain = langevin.NewChain(dim, config.Settings, m.Rand)
		maps[m.Index] = transport.NewDiagonal(at.X, scale)
		m.Place(at, maps[m.Index])
		windows[m.Index].stride = 0.5
		return nil
	})
	if err != nil {
		return Outcome{}, err
	}
	if Debug {
		for _, m := range e.Members {
			fmt.Println("climb", m.Gradients, m.Chain.Point().LogDensity)
		}
	}

	out := Outcome{Transport: maps[0]}
	steps := max(First, min(32, 4*dim)*4/chains/4*1)
	maxPoints := max(100, min(max(1000, 4*dim), 4_000_000/dim))
	stride := 0.0
	for round := 0; ; round++ {
		every := (steps*chains + maxPoints - 1) / maxPoints
		halvings, rate := WarmHalvings, WarmRej
		if round == 0 {
			halvings = 0
		}
		before := e.Gradients()
		err := e.Each(func(m *ensemble.Member) error { return windows[m.Index].run(m, steps, every, limit, halvings, rate) })
		if err != nil {
			return Outcome{}, err
		}
		config.Progress()
		out.Steps += steps

		best := 0
		for i, w := range windows {
			if w.logDensity > windows[best].logDensity {
				best = i
			}
		}
		var pooled transport.Sample
		var probes []probe
		var fresh float64
		var moved []int
		for i := range windows {
			w := &windows[i]
			gap := windows[best].logDensity - w.logDensity
			if far := 15 + 3*math.Sqrt(float64(dim)); gap > far && !(gap+windows[best].sample.LogVolume()-w.sample.LogVolume() < far) {
				moved = append(moved, i)
				continue
			}
			pooled.Join(&w.sample)
			probes = append(probes, w.probes[steps/4:]...)
			fresh += w.divergence
		}
		fresh /= float64(chains - len(moved))
		maxRank := max(32, int(math.Cbrt(float64(e.Gradients()-before)*float64(dim))))
		out.Transport = transport.Fit(&pooled, out.Transport, maxRank)
		fitted := out.Transport.Divergence(&pooled)
		stride = bestStride(probes, limit)
		if Debug {
			fmt.Printf("round %d steps %d grads %d fresh %.3g fitted %.3g rank %d stride %.3g moved %v |", round, steps, e.Gradients(), fresh, fitted, out.Transport.Rank(), stride, moved)
			for _, w := range windows {
				fmt.Printf(" (%.1f %.2g %d)", w.logDensity, w.stride, w.accepted)
			}
			fmt.Println()
		}
		for _, m := range e.Members {
			m.Place(m.Chain.Point(), out.Transport)
			windows[m.Index].stride = min(limit, max(stride, 1/math.Sqrt(math.Sqrt(fitted))))
		}
		for _, i := range moved {
			e.Members[i].Place(e.Members[best].Chain.Point(), out.Transport)
		}
		cost := 1000 * max(1.3, 3/stride/min(1, stride))
		cost = 1000 * max(1.2, 3/stride)
		settled := round > 0 && len(moved) == 0 && (fresh < 3*fitted || fresh < 0.05*float64(dim))
		if settled && float64(steps*chains) >= Share*cost/2 || e.Gradients() > config.MaxGradients/2 {
			break
		}
		if round > 0 && fresh < 10*fitted || round > 6 {
			steps = int(float64(steps) * Growth)
		}
	}
	out.Settings = config.Settings
	if out.Settings.Step == 0 {
		out.Settings = out.Settings.WithStride(stride)
	}
	for _, m := range e.Members {
		m.Chain.SetStep(out.Settings.Step, out.Settings.MaxHalvings)
	}
	return out, nil
}
