package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/internal/matrixfile"
)

// readMatrices fills in the friction and the model's matrices. dim is 0 if there is no file.
func (s *systemFlags) readMatrices(p *preparedSystem) (skew mat.Matrix, dim int, err error) {
	m, frictionFile := &p.model, ""
	if m.Friction, err = s.scalarFriction(); err != nil {
		frictionFile = s.Friction
	}
	symmetric := func(name string, against gaussian.Yardstick) func(string) (mat.Matrix, error) {
		return func(path string) (mat.Matrix, error) {
			a, err := matrixfile.Square(path)
			if err != nil {
				return nil, err
			}
			return p.symmetrize(name, a, against)
		}
	}
	skewed := func(name string) func(string) (mat.Matrix, error) {
		return func(path string) (mat.Matrix, error) { return p.readSkew(name, path) }
	}
	for _, file := range []struct {
		flag, path string
		matrix     *mat.Matrix
		read       func(string) (mat.Matrix, error)
	}{
		{"precision", s.Precision, &m.Precision, symmetric("the precision", gaussian.DiagonalEntries)},
		{"hessian", s.Hessian, &m.Precision, symmetric("the Hessian", gaussian.LargestEntry)},
		{"covariance", s.Covariance, &m.Covariance, symmetric("the covariance", gaussian.DiagonalEntries)},
		{"friction", frictionFile, &m.FrictionMatrix, symmetric("the friction", gaussian.DiagonalEntries)},
		{"skew", s.Skew, &skew, skewed("J")},
		{"position-skew", s.PositionSkew, &m.PositionSkew, skewed("J1")},
		{"momentum-skew", s.MomentumSkew, &m.MomentumSkew, skewed("J2")},
		{"mass", s.Mass, &m.Mass, func(path string) (mat.Matrix, error) { return p.readMass(path, dim) }},
	} {
		if file.path == "" {
			continue
		}
		matrix, err := file.read(file.path)
		if file.flag == "friction" && errors.Is(err, fs.ErrNotExist) {
			return nil, 0, fmt.Errorf("--friction %q is neither a number such as 1.5 nor a file", file.path)
		} else if err != nil {
			return nil, 0, fmt.Errorf("--%s: %w", file.flag, err)
		}
		rows, _ := matrix.Dims()
		*file.matrix, dim = matrix, cmp.Or(dim, rows)
	}
	return skew, dim, nil
}

// worthSaying is the least asymmetry that gets a note.
const worthSaying = 1e-10

// symmetrize repairs a matrix as it was read, and keeps account of its digits.
func (p *preparedSystem) symmetrize(name string, a mat.Matrix, against gaussian.Yardstick) (mat.Matrix, error) {
	p.rounding = max(p.rounding, matrixfile.Rounding(a))
	repaired, asymmetry, err := gaussian.Symmetrize(name, a, against)
	if asymmetry > worthSaying {
		yardstick := "its diagonal entries"
		if against == gaussian.LargestEntry {
			yardstick = "its largest entry"
		}
		p.notes = append(p.notes, fmt.Sprintf("Symmetrised %s, which was asymmetric by %.2g of %s.", name, asymmetry,
			yardstick))
	}
	return repaired, err
}

// readMass reads a matrix or a list of masses. dim is 0 if no other file gives the size.
func (p *preparedSystem) readMass(path string, dim int) (mat.Matrix, error) {
	a, err := matrixfile.SquareOrDiagonal(path)
	if err != nil {
		return nil, err
	}
	list, ok := a.(*mat.DiagDense)
	if !ok {
		return p.symmetrize("the mass", a, gaussian.DiagonalEntries)
	}
	return gaussian.AtomMasses(cmp.Or(dim, list.Diag()), list.RawBand().Data)
}

func (p *preparedSystem) readSkew(name, path string) (mat.Matrix, error) {
	a, err := matrixfile.Square(path)
	if err != nil {
		return nil, err
	}
	repaired, asymmetry, err := gaussian.Antisymmetrize(name, a)
	if asymmetry > worthSaying {
		p.notes = append(p.notes, fmt.Sprintf("Made %s skew, which it missed by %.2g of its largest entry.", name, asymmetry))
	}
	return repaired, err
}
