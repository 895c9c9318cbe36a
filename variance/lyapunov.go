package variance

import (
	"math"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
)

// lyapunov is the direct route for f = b·z + zᵀHz in continuous time. It needs no theorem and no eigenvectors, and
// its results are sums of squares, but each rotation costs a solve of the whole system.
type lyapunov struct {
	system    *gaussian.System
	momentum  bool
	linear    linalg.Matrix // b, as a column
	quadratic linalg.Matrix // H
}

// newLyapunov returns nil unless f has degree 2 at most, and the system is small enough.
func newLyapunov(system *gaussian.System, s *subject) *lyapunov {
	const maxSize = 1200 // of the state; a solve takes some seconds
	copies := 1
	if system.Replicas() != gaussian.NoReplicas {
		copies = 2
	}
	size, parts := s.forms.Cols, s.Parts()
	if len(s.Ridges()) > 0 || parts[len(parts)-1].Degree() > 2 || copies*size > maxSize {
		return nil
	}
	l := &lyapunov{system, s.UsesMomentum(), linalg.New(copies*size, 1), linalg.New(copies*size, copies*size)}
	observed := 1
	if system.Replicas() == gaussian.MeanOfReplicas {
		observed = 2
	}
	linear, quadratic := s.Quadratic()
	for i := range observed {
		for k, b := range linear {
			l.linear.Data[i*size+k] = b / float64(observed)
		}
		if quadratic != nil {
			linalg.SetBlock(l.quadratic, i*size, i*size, linalg.Scale(1/float64(observed), linalg.From(quadratic)))
		}
	}
	return l
}

func solveLinear(a, b linalg.Matrix) (x linalg.Matrix, condition float64, err error) {
	x, err = linalg.Solve(a, b)
	return x, linalg.Norm(a) * linalg.MaxAbs(x) / linalg.MaxAbs(b), err
}

func (l *lyapunov) at(rotation float64) (estimate, error) {
	drift := linalg.From(l.system.Drift(rotation))
	if l.system.Replicas() != gaussian.NoReplicas {
		drift = linalg.Join(drift, linalg.Scalar(drift.Rows, -rotation), linalg.Scalar(drift.Rows, rotation), drift)
	}
	adjoint := linalg.Transpose(drift)
	noise := linalg.Combine(1, drift, 1, adjoint)
	// With Aᵀw = b and AᵀX + XA = H, the variance is wᵀ(A + Aᵀ)w + 4 tr X(A + Aᵀ)X.
	var total estimate
	for _, part := range []struct {
		coefficients linalg.Matrix
		solve        func(a, b linalg.Matrix) (x linalg.Matrix, condition float64, err error)
		factor       float64
	}{{l.linear, solveLinear, 1}, {l.quadratic, linalg.Lyapunov, 4}} {
		if linalg.MaxAbs(part.coefficients) == 0 {
			continue
		}
		x, condition, err := part.solve(adjoint, part.coefficients)
		if err != nil {
			return total, errStiff
		}
		damped := linalg.Mul(noise, x)
		value, largest := part.factor*simd.Dot(x.Data, damped.Data), linalg.MaxAbs(x)
		if rotation == 0 && l.momentum && linalg.MaxAbs(damped) <= 8*linalg.Epsilon*largest*linalg.Norm(noise) {
			continue // f is the time derivative of another observable, as p is of q
		}
		// The solve blurs the slowest rate, and the momentum part of x may be far smaller than the rest.
		rounding := math.Abs(value)*condition + part.factor*largest*linalg.MaxAbs(damped)
		total = total.plus(estimate{value, linalg.Epsilon * rounding})
	}
	return total, nil
}
