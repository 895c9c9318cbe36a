package variance

import (
	"math"
	"slices"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/internal/simd"
)

// A block is a subspace of the whitened position that the dynamics keep to itself, and that turns at one speed.
// Its matrices are in its own basis, in which K is diagonal.
type block struct {
	basis       linalg.Matrix // in rows
	frequencies []float64
	friction    linalg.Matrix
	speed       float64
	// A block that turns has one of these two.
	turn    linalg.Matrix // J/speed
	partner linalg.Matrix // for a single oscillator, J/speed times the basis
}

// blocks splits a matched system by the speeds of J, and then into single oscillators where K and Γ commute.
func blocks(system *gaussian.System) ([]block, error) {
	friction := linalg.From(system.Friction())
	stiffness := linalg.From(system.Stiffness())
	skew := system.Skew()
	if skew == nil {
		frequencies, vectors := system.NormalModes()
		return sector{friction: friction}.split(linalg.From(vectors), frequencies), nil
	}
	var all []block
	for _, speed := range append(distinctSpeeds(skew), 0) {
		s := newSector(skew, speed)
		if s.basis.Rows == 0 {
			continue
		}
		s.friction = friction
		modes, err := linalg.NewSymmetric(restrict(s.basis, stiffness))
		if err != nil {
			return nil, err
		}
		for i, k := range modes.Values {
			modes.Values[i] = math.Sqrt(k)
		}
		all = append(all, s.split(linalg.Mul(modes.Vectors, s.basis), modes.Values)...)
	}
	return all, nil
}

// A sector is the span of all planes of one speed, or the kernel of J.
type sector struct {
	speed         float64
	basis, turned linalg.Matrix // each row of turned is J/speed times that of basis
	friction      linalg.Matrix // of the whole system
}

func newSector(skew *gaussian.Skew, speed float64) sector {
	s := sector{speed: speed, basis: linalg.New(0, skew.Dim()), turned: linalg.New(0, skew.Dim())}
	if speed == 0 {
		for _, v := range skew.Kernel() {
			appendRow(&s.basis, 1, v)
		}
	}
	for _, plane := range skew.Planes() {
		if plane.Speed == speed {
			appendRow(&s.basis, 1, plane.U)
			appendRow(&s.turned, 1, plane.V)
			appendRow(&s.basis, 1, plane.V)
			appendRow(&s.turned, -1, plane.U)
		}
	}
	return s
}

func appendRow(m *linalg.Matrix, factor float64, row []float64) {
	m.Data, m.Rows = append(m.Data, row...), m.Rows+1
	simd.Affine(m.Row(m.Rows-1), factor, row, 0)
}

// restrict returns a positive definite matrix in the given basis, with zeros for entries that are only rounding.
func restrict(basis, a linalg.Matrix) linalg.Matrix {
	m := linalg.Congruence(basis, a)
	for i := range m.Rows {
		for j := range i {
			entry := m.Row(i)[j]
			if math.Abs(entry) <= 1e-13*math.Sqrt(m.Row(i)[i]*m.Row(j)[j]) {
				entry = 0
			}
			m.Row(i)[j], m.Row(j)[i] = entry, entry
		}
	}
	return m
}

// split takes the sector's eigenvectors of K, with their frequencies.
func (s sector) split(basis linalg.Matrix, frequencies []float64) []block {
	friction := linalg.Scalar(basis.Rows, s.friction.Data[0])
	if !linalg.IsScalar(s.friction) {
		friction = restrict(basis, s.friction)
	}
	if slices.Max(frequencies) <= slices.Min(frequencies)*(1+1e-14) && linalg.Diagonal(friction) == nil {
		// Every basis suits K, so take that of Γ. Failing that, the general route still serves.
		if modes, err := linalg.NewSymmetric(friction); err == nil {
			basis = linalg.Mul(modes.Vectors, basis)
			friction = restrict(basis, s.friction)
		}
	}
	var turned linalg.Matrix
	if s.speed > 0 {
		turned = linalg.Mul(linalg.MulTrans(basis, s.basis), s.turned)
	}
	if frictions := linalg.Diagonal(friction); frictions != nil {
		return s.oscillators(basis, turned, frequencies, frictions)
	}
	b := block{basis: basis, frequencies: frequencies, friction: friction, speed: s.speed}
	if s.speed > 0 {
		b.turn = linalg.MulTrans(basis, turned)
	}
	return []block{b}
}

// oscillators makes a block of each common eigenvector of K and Γ. Where they turn, each is paired with its image
// under J, and those that earlier pairs already span are left out.
func (s sector) oscillators(basis, turned linalg.Matrix, frequencies, frictions []float64) (all []block) {
	one := func(i int) block {
		return block{
			basis: basis.Slice(i, i+1), frequencies: frequencies[i : i+1],
			friction: linalg.Scalar(1, frictions[i]), speed: s.speed,
		}
	}
	if s.speed == 0 {
		for i := range basis.Rows {
			all = append(all, one(i))
		}
		return all
	}
	taken := make([]bool, basis.Rows)
	for 2*len(all) < basis.Rows {
		best, longest := 0, -1.0
		for i := range basis.Rows {
			if length := simd.Dot(basis.Row(i), basis.Row(i)); !taken[i] && length > longest {
				best, longest = i, length
			}
		}
		u, v := basis.Row(best), turned.Row(best)
		simd.Affine(u, 1/math.Sqrt(longest), u, 0)
		simd.Affine(v, 1/math.Sqrt(longest), v, 0)
		taken[best] = true
		for i := range basis.Rows {
			if x, y := basis.Row(i), turned.Row(i); !taken[i] {
				along, across := simd.Dot(x, u), simd.Dot(x, v)
				simd.Combine(x, 1, x, -along, u)
				simd.Combine(x, 1, x, -across, v)
				simd.Combine(y, 1, y, -along, v)
				simd.Combine(y, 1, y, across, u)
			}
		}
		b := one(best)
		b.partner = turned.Slice(best, best+1)
		all = append(all, b)
	}
	return all
}
