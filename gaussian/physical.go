package gaussian

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
	"github.com/gyre-sampler/gyre/sparse"
)

// MaxAsymmetry is the most that [Symmetrize] repairs. Forward differences over 0.01 Å leave about a fifth of it.
const MaxAsymmetry = 0.05

// A Yardstick is what the gap between an entry and its mirror image is measured against.
type Yardstick int

const (
	// DiagonalEntries measures entry (i, j) against √|aᵢᵢaⱼⱼ|, whatever units the coordinates have.
	DiagonalEntries Yardstick = iota
	// LargestEntry suits a Hessian from finite differences, whose errors do not shrink with its entries.
	LargestEntry
)

// Symmetrize returns (A + Aᵀ)/2, and the largest relative gap between an entry and its mirror image. It refuses a gap
// above [MaxAsymmetry], calling the matrix by the given name. A sparse matrix stays sparse.
func Symmetrize(name string, a mat.Matrix, against Yardstick) (s mat.Symmetric, asymmetry float64, err error) {
	var eachPair func(visit func(i, j int, entry, mirror float64))
	switch a := a.(type) {
	case mat.Symmetric:
		return a, 0, nil
	case *sparse.Matrix:
		if s, err = a.SymmetricPart(); err != nil {
			return nil, 0, notSquare(name, a)
		}
		eachPair = func(visit func(i, j int, entry, mirror float64)) {
			a.DoNonZero(func(i, j int, v float64) { visit(i, j, v, a.At(j, i)) })
		}
	default:
		m, err := square(name, a)
		if err != nil {
			return nil, 0, err
		}
		s = mat.NewSymDense(m.Rows, m.Data)
		eachPair = func(visit func(i, j int, entry, mirror float64)) { averagePairs(m, visit) }
	}
	roots := make([]float64, s.SymmetricDim())
	for i := range roots {
		roots[i] = math.Sqrt(math.Abs(a.At(i, i)))
	}
	var worst struct {
		i, j          int
		entry, mirror float64
	}
	largest := 0.0
	eachPair(func(i, j int, entry, mirror float64) {
		size, gap := max(math.Abs(entry), math.Abs(mirror)), math.Abs(entry-mirror)
		if largest = max(largest, size); gap > 0 && against == DiagonalEntries {
			gap /= max(roots[i]*roots[j], size)
		}
		if gap > asymmetry {
			asymmetry, worst.i, worst.j, worst.entry, worst.mirror = gap, i, j, entry, mirror
		}
	})
	if against == LargestEntry && asymmetry > 0 {
		asymmetry /= largest
	}
	if asymmetry > MaxAsymmetry {
		err := mirrorError(name, 1, worst.i+1, worst.j+1, worst.entry, worst.mirror)
		return nil, 0, fmt.Errorf("%w to within %g%%: give the whole matrix, with both triangles", err, 100*MaxAsymmetry)
	}
	return s, asymmetry, nil
}

// Antisymmetrize returns (A − Aᵀ)/2, and the largest entry of A + Aᵀ as a share of A's largest. Like [Symmetrize], it
// refuses more than [MaxAsymmetry].
func Antisymmetrize(name string, a mat.Matrix) (skew *mat.Dense, asymmetry float64, err error) {
	given, err := square(name, a)
	if err != nil {
		return nil, 0, err
	}
	m, err := mirroredWithin(name, a, -1, MaxAsymmetry)
	if gap := linalg.MaxAbs(linalg.Combine(2, given, -2, m)); err == nil && gap > 0 {
		asymmetry = gap / linalg.MaxAbs(given)
	}
	return linalg.Dense(m), asymmetry, err
}

// averagePairs shows visit each entry of the lower triangle with its mirror image, and replaces both by their mean.
func averagePairs(m linalg.Matrix, visit func(i, j int, entry, mirror float64)) {
	for i := range m.Rows {
		for j, lower := range m.Row(i)[:i+1] {
			upper := m.Row(j)[i]
			visit(i, j, lower, upper)
			m.Row(i)[j], m.Row(j)[i] = lower/2+upper/2, lower/2+upper/2
		}
	}
}

// AtomMasses returns the mass of a system of dim coordinates, from one mass for each coordinate or else one for each
// atom. An atom has three consecutive coordinates.
func AtomMasses(dim int, masses []float64) (*mat.DiagDense, error) {
	holder, repeats := "coordinate", 1
	switch {
	case dim > 0 && dim == 3*len(masses):
		holder, repeats = "atom", 3
	case dim < 1 || dim != len(masses):
		return nil, fmt.Errorf("there are %d masses for %d coordinates: give one for each coordinate, or one for each "+
			"atom that the matrix covers", len(masses), dim)
	}
	diagonal := make([]float64, dim)
	for i := range diagonal {
		diagonal[i] = masses[i/repeats]
		if atom := i / 3; repeats == 1 && dim%3 == 0 && [3]float64(masses[3*atom:]) == [3]float64{} {
			return nil, checkMass("atom", atom, 0)
		}
		if err := checkMass(holder, i/repeats, diagonal[i]); err != nil {
			return nil, err
		}
	}
	return mat.NewDiagDense(dim, diagonal), nil
}
