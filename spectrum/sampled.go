package spectrum

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// Sampled is a spectrum known by samples of S₁ on an even grid, and 0 beyond it. Sₙ is the n-fold convolution of the
// samples. Between grid points it is a straight line. Errors are absolute, near 10⁻¹⁵ Sₙ(0).
type Sampled struct {
	spacing float64
	shares  []float64 // with their mirror image they sum to 1

	mutex  sync.Mutex
	degree int // of power
	power  []float64
}

// NewSampled takes S₁, in any unit, at evenly spaced frequencies from 0 up. It is scaled so that r(0) = 1.
func NewSampled(frequencies, densities []float64) (*Sampled, error) {
	if err := checkTable("frequency", frequencies, densities); err != nil {
		return nil, err
	}
	last := len(frequencies) - 1
	s := &Sampled{spacing: frequencies[last] / float64(last), shares: slices.Clone(densities)}
	for i, xi := range frequencies {
		if even := float64(i) * s.spacing; math.Abs(xi-even) > 0.01*s.spacing {
			return nil, fmt.Errorf("row %d of the table has the frequency %g and not %.6g: space them evenly", i+1, xi, even)
		}
		if densities[i] < 0 {
			return nil, fmt.Errorf("row %d of the table has the density %g: a spectrum is never negative", i+1, densities[i])
		}
	}
	total := 2*floats.Sum(densities) - densities[0]
	if !(total > 1e-300) {
		return nil, errors.New("the table's densities are all 0")
	}
	floats.Scale(1/total, s.shares)
	return s, nil
}

// convolution returns the n-fold convolution of the shares, from frequency 0 up.
func (s *Sampled) convolution(n int) ([]float64, error) {
	const maxPoints = 1 << 21
	last := len(s.shares) - 1
	if n == 1 {
		return s.shares, nil
	}
	if n > maxPoints/last {
		return nil, fmt.Errorf("degree %d is too high for a table of %d rows: give a degree up to %d",
			n, last+1, maxPoints/last)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.degree != n {
		size := 1 << bits.Len(uint(2*n*last))
		circle := make([]float64, size)
		for i, share := range s.shares {
			circle[i], circle[(size-i)%size] = share, share
		}
		fft := fourier.NewFFT(size)
		correlations := fft.Coefficients(nil, circle)
		for i, r := range correlations {
			correlations[i] = complex(power(real(r), n)/float64(size), 0)
		}
		s.degree, s.power = n, fft.Sequence(circle, correlations)[:n*last+1]
	}
	return s.power, nil
}

// Density returns Sₙ(ξ).
func (s *Sampled) Density(n int, xi float64) (float64, error) {
	if err := checkPoint(n, xi); err != nil {
		return 0, err
	}
	shares, err := s.convolution(n)
	index, fraction := math.Modf(math.Abs(xi) / s.spacing)
	if err != nil || index >= float64(len(shares)) {
		return 0, err
	}
	share := (1 - fraction) * shares[int(index)]
	if next := int(index) + 1; next < len(shares) {
		share += fraction * shares[next]
	}
	return 2 * math.Pi / s.spacing * max(0, share), nil
}

// Drop returns Sₙ(0) − Sₙ(ξ).
func (s *Sampled) Drop(n int, xi float64) (float64, error) {
	density, err := s.Density(n, xi)
	if err != nil {
		return 0, err
	}
	peak, err := s.Density(n, 0)
	return peak - density, err
}

// Derivatives refuses: straight lines between samples have none worth reporting.
func (s *Sampled) Derivatives(int, float64) (first, second float64, err error) {
	return 0, 0, errors.New("a tabulated spectrum has no derivatives: tabulate its kernel instead")
}

// Verdict is SinglePeaked exactly when the samples never rise.
func (s *Sampled) Verdict() Verdict {
	for i, share := range s.shares[1:] {
		if share > s.shares[i] {
			return Verdict{Rises, (float64(i) + 0.5) * s.spacing}
		}
	}
	return Verdict{Shape: SinglePeaked}
}
