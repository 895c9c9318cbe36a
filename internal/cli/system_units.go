package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/matrixfile"
	"github.com/gyre-sampler/gyre/sparse"
)

// moleculeFlags say how to take a Hessian from a molecular program.
//
//nolint:lll // a struct tag cannot be broken
type moleculeFlags struct {
	Units       string  `group:"Molecule" placeholder:"NAME" help:"gromacs or openmm (kJ/mol/nm^2), or ase (eV/A^2). Masses are then in u, times in ps and rates in 1/ps."`
	Temperature float64 `group:"Molecule" placeholder:"KELVIN" nonzero:"" help:"Temperature, with --units (default: 300)."`
	Coordinates string  `group:"Molecule" placeholder:"FILE" xor:"zero" help:"Positions of the atoms, to project out translations and rotations."`
	ZeroModes   int     `group:"Molecule" placeholder:"COUNT" xor:"zero" nonzero:"" help:"Remove this many modes, those nearest zero."`
}

// Constants of the SI. An energy of 1 kJ/mol is 1 u nm²/ps², to nine digits.
const (
	avogadro           = 6.02214076e23
	gasConstant        = 1.380649e-23 * avogadro / 1000    // kJ/mol/K
	electronVolt       = 1.602176634e-19 * avogadro / 1000 // kJ/mol
	wavenumbersPerRate = 1 / (2 * math.Pi * 0.0299792458)  // cm⁻¹ for an angular frequency of 1/ps
	defaultTemperature = 300
)

// A unitSystem is the units of a program's Hessians.
type unitSystem struct {
	energy, length string
	inKJPerMol     float64 // one unit of energy
	inNanometres   float64 // one unit of length
}

func parseUnits(name string) (*unitSystem, error) {
	switch strings.ToLower(name) {
	case "":
		return nil, nil
	case "gromacs", "openmm":
		return &unitSystem{"kJ/mol", "nm", 1, 1}, nil
	case "ase":
		return &unitSystem{"eV", "A", electronVolt, 0.1}, nil
	}
	return nil, fmt.Errorf("--units is %q: give gromacs, openmm or ase", name)
}

// checkUnits refuses flags that would leave a quantity without its unit.
func (s *systemFlags) checkUnits() error {
	switch {
	case s.Units == "" && s.Temperature != 0:
		return errors.New("--temperature needs --units: without them the Hessian is in units of kT")
	case s.Units != "" && (s.Hessian == "" || s.Mass == ""):
		return errors.New("--units needs a --hessian that is not mass-weighted, and a --mass file in u")
	case !(s.Temperature >= 0) || math.IsInf(s.Temperature, 1):
		return fmt.Errorf("--temperature is %g: give a positive number of kelvins", s.Temperature)
	}
	return nil
}

// convert measures energy in u·length²/ps², which puts time in ps and leaves lengths and masses as they were given.
func (p *preparedSystem) convert(temperature float64) {
	u, temperature := p.units, cmp.Or(temperature, defaultTemperature)
	perKJPerMol := 1 / (u.inNanometres * u.inNanometres)
	p.model.ThermalEnergy = gasConstant * temperature * perKJPerMol
	if factor := u.inKJPerMol * perKJPerMol; factor != 1 {
		p.model.Precision = scaled(factor, p.model.Precision)
	}
	p.notes = append(p.notes, fmt.Sprintf("The Hessian is in %s/%s^2, at %g K. Masses are in u, q in %[2]s, times in ps "+
		"and rates in 1/ps.", u.energy, u.length, temperature))
}

// removeZeroModes removes those that the flags name, and lists them.
func (p *preparedSystem) removeZeroModes(flags moleculeFlags) (err error) {
	what := "zero mode"
	switch p.projected, p.counted = flags.Coordinates != "", flags.ZeroModes != 0; {
	case p.projected:
		var positions []float64
		if positions, err = matrixfile.Positions(flags.Coordinates); err != nil {
			return fmt.Errorf("--coordinates: %w", err)
		}
		what = "rigid motion"
		p.model, p.modes, err = p.model.WithoutRigidMotion(positions)
	case p.counted:
		p.model, p.modes, err = p.model.WithoutZeroModes(flags.ZeroModes)
	case p.units != nil && slides(p.model.Precision):
		return errors.New("nothing holds these atoms in place: " + zeroModeAdvice)
	default:
		return nil
	}
	if err != nil {
		return p.explain(err)
	}
	found := count(len(p.modes.Removed), what) + ": " + p.listFrequencies(signedRoots(p.modes.Removed)) + "."
	if p.modes.Kept == nil {
		if p.projected {
			p.notes = append(p.notes, "Found "+found)
		}
		p.notes = append(p.notes, "The matrix stays sparse and keeps its zero modes, which do not change its top frequency.")
		return nil
	}
	p.notes = append(p.notes, "Removed "+found)
	const clearGap = 4 // between eigenvalues
	if m := p.modes; m.Kept[0] < clearGap*max(-m.Removed[0], m.Removed[len(m.Removed)-1]) {
		p.notes = append(p.notes, "The lowest mode that is kept is hardly above those removed, so it may be noise too.")
	}
	return nil
}

// slides reports whether moving all atoms along an axis costs no energy. Rounding may give such a mode a small positive
// eigenvalue, and it would then pass for a real one.
func slides(hessian mat.Matrix) bool {
	const rounding = 1e-5 // of six digits
	dim, _ := hessian.Dims()
	if dim%3 != 0 {
		return false
	}
	var sums, squares [3]float64
	matrixfile.EachEntry(hessian, func(i, j int, v float64) {
		if axis := i % 3; axis == j%3 {
			sums[axis], squares[axis] = sums[axis]+v, squares[axis]+v*v
		}
	})
	noise := rounding * math.Sqrt(squares[0]+squares[1]+squares[2])
	return max(math.Abs(sums[0]), math.Abs(sums[1]), math.Abs(sums[2])) <= noise
}

func scaled(factor float64, a mat.Matrix) mat.Matrix {
	if s, ok := a.(*sparse.Symmetric); ok {
		return s.Scaled(slices.Repeat([]float64{math.Sqrt(factor)}, s.SymmetricDim()))
	}
	var product mat.Dense
	product.Scale(factor, a)
	return &product
}
