package simulate

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/gyre-sampler/gyre/internal/simd"
)

// A meter measures the long-run variance of several series at once, as the mean square of their sums under sine windows
// that overlap by half (Welch 1967).
//
// Plain batch means would be biased by the ends of each batch, which can outweigh all that a fast rotation leaves. The
// autoregression of package estimate errs on the high side on purpose. This has neither bias, and an error of its own.
type meter struct {
	half int // observations in half a window
	seen int
	// The two open windows of each series: one whose weight rises, and one whose weight falls.
	rising, falling []float64
	// The weights are the parts of a point that goes a quarter turn in half a window.
	weight, turn complex128

	sums []float64 // of the closed windows
}

func newMeter(series, half int) *meter {
	return &meter{
		half: half, rising: make([]float64, series), falling: make([]float64, series),
		turn: quarterTurns(1 / float64(half)), weight: quarterTurns(0.5 / float64(half)),
	}
}

func quarterTurns(share float64) complex128 {
	sin, cos := math.Sincos(share * math.Pi / 2)
	return complex(cos, sin)
}

// add takes the next value of each series.
func (m *meter) add(values []float64) {
	simd.Combine(m.rising, 1, m.rising, imag(m.weight), values)
	simd.Combine(m.falling, 1, m.falling, real(m.weight), values)
	m.weight *= m.turn
	if m.seen++; m.seen%m.half != 0 {
		return
	}
	if m.seen > m.half {
		m.sums = append(m.sums, m.falling...)
	}
	m.rising, m.falling = m.falling, m.rising
	clear(m.rising)
	m.weight = quarterTurns(0.5 / float64(m.half))
}

// measure fills in the mean and the variance from closed windows, the latter in the given unit.
func (r *Result) measure(sums []float64, half int, unit float64) {
	// A window's weights sum to this, and their squares to half. Neighbours have the correlation 1/π.
	weights := 1 / math.Sin(math.Pi/float64(4*half))
	const overlap = 1 / math.Pi
	count := float64(len(sums))
	mean := stat.Mean(sums, nil)
	squares := make([]float64, len(sums))
	for i, sum := range sums {
		squares[i] = (sum - mean) * (sum - mean) / float64(half)
	}
	variance, spread := stat.MeanStdDev(squares, nil)
	variance *= count / (count - 1 - 2*overlap) // for the estimated mean

	r.Mean, r.MeanSE = mean/weights, math.Sqrt(variance*float64(half)*(1+2*overlap)/count)/weights
	// A few squares often miss their own spread, which is at least that of Gaussian sums.
	r.Variance = unit * variance
	r.VarianceSE = unit * max(spread, math.Sqrt2*variance) * math.Sqrt((1+2*overlap*overlap)/count)
}
