package gaussian

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

// A Skew is a skew matrix J, split into the planes that it turns and its kernel. It never changes, and the slices
// that its methods return must not be changed either.
type Skew struct {
	dim    int
	planes []Plane
	kernel [][]float64
}

// A Plane is spanned by the orthonormal vectors U and V, with J U = Speed·V and J V = −Speed·U. Speed is positive.
type Plane struct {
	Speed float64
	U, V  []float64
}

// sameSpeed is the share of the top speed within which two speeds are one, and below which a speed is 0.
const sameSpeed = 1e-12

// NewSkew splits the matrix j. Coordinates that j does not link stay apart: the vectors have exact zeros there.
func NewSkew(j mat.Matrix) (*Skew, error) {
	m, err := mirrored("J", j, -1)
	if err != nil {
		return nil, err
	}
	s := &Skew{dim: m.Rows}
	var planes []Plane
	for _, group := range linalg.Components(0, m) {
		speeds, basis, err := linalg.SkewSchur(linalg.Pick(m, group, group))
		if err != nil {
			return nil, err
		}
		vector := func(row int) []float64 {
			v := make([]float64, s.dim)
			for k, i := range group {
				v[i] = basis.Row(row)[k]
			}
			return v
		}
		for k, speed := range speeds {
			planes = append(planes, Plane{speed, vector(2 * k), vector(2*k + 1)})
		}
		if len(group)%2 == 1 {
			s.kernel = append(s.kernel, vector(len(group)-1))
		}
	}
	s.adopt(planes)
	return s, nil
}

// adopt keeps the planes that turn, and gives one value to speeds that differ only by rounding.
func (s *Skew) adopt(planes []Plane) {
	gap := 0.0
	for _, p := range planes {
		gap = max(gap, sameSpeed*p.Speed)
	}
	for _, p := range planes {
		if p.Speed <= gap {
			s.kernel = append(s.kernel, p.U, p.V)
			continue
		}
		for _, earlier := range s.planes {
			if math.Abs(p.Speed-earlier.Speed) <= gap {
				p.Speed = earlier.Speed
				break
			}
		}
		s.planes = append(s.planes, p)
	}
}

// Speeds returns the J of size dim that turns (q₁, q₂) at the first speed, (q₃, q₄) at the second, and so on.
// The remaining coordinates do not turn. One plane of speed 1 is [[0, −1], [1, 0]].
func Speeds(dim int, speeds ...float64) (*Skew, error) {
	if err := checkDim("J", dim); err != nil {
		return nil, err
	}
	if 2*len(speeds) > dim {
		return nil, fmt.Errorf("%d speeds turn %d coordinates, but there are only %d", len(speeds), 2*len(speeds), dim)
	}
	j := mat.NewDense(dim, dim, nil)
	for k, speed := range speeds {
		if math.IsNaN(speed) || math.IsInf(speed, 0) {
			return nil, fmt.Errorf("speed %d is %g: give a finite number", k+1, speed)
		}
		j.Set(2*k+1, 2*k, speed)
		j.Set(2*k, 2*k+1, -speed)
	}
	return NewSkew(j)
}

// Dim returns the size of J.
func (s *Skew) Dim() int { return s.dim }

// Planes returns the planes that turn. Speeds that agree to rounding are equal.
func (s *Skew) Planes() []Plane { return s.planes }

// Kernel returns an orthonormal basis of the directions that do not turn.
func (s *Skew) Kernel() [][]float64 { return s.kernel }

// TopSpeed returns the norm of J.
func (s *Skew) TopSpeed() (top float64) {
	for _, p := range s.planes {
		top = max(top, p.Speed)
	}
	return top
}

// Matrix returns J.
func (s *Skew) Matrix() *mat.Dense { return linalg.Dense(s.matrix()) }

func (s *Skew) matrix() linalg.Matrix {
	u, v := linalg.New(len(s.planes), s.dim), linalg.New(len(s.planes), s.dim)
	for k, p := range s.planes {
		copy(u.Row(k), p.U)
		for i, x := range p.V {
			v.Row(k)[i] = p.Speed * x
		}
	}
	half := linalg.MulTrans(linalg.Transpose(v), linalg.Transpose(u))
	return linalg.Combine(1, half, -1, linalg.Transpose(half))
}
