package variance

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

// A mode adds right·leftᵀ·exp(−(rate + iμ·speed)t) to the matrix Cov(y(t), y(0)) of the observable's linear forms.
type mode struct {
	rate        complex128
	speed       float64 // never negative
	right, left []complex128
	paired      bool // its conjugate is a mode too, and is not listed
}

// A variant is a full set of modes. Any quantity is the sum of its values for the variants, times their weights.
//
// There is usually one variant. Near critical damping two modes merge, and their shares grow without bound. But every
// quantity is analytic in the friction, so it is then interpolated from six frictions nearby, to within rounding.
type variant struct {
	weight float64
	modes  []mode
}

// A decomposition holds the modes that an observable sees.
type decomposition struct {
	variants []variant
	blur     float64 // the largest relative error of a decay rate
}

// An eigenspace is a block's dynamics, diagonalised.
type eigenspace struct {
	linalg.Eigen
	forms   linalg.Complex // the observable's forms in the block's coordinates, one in each row
	shift   float64        // was added to the imaginary parts, to set the two senses of rotation apart
	speed   float64
	doubled bool    // the block stands for itself and its conjugate
	blur    float64 // the absolute error of the eigenvalues; 0 if each keeps its digits
}

// decompose takes a function that diagonalises the dynamics with the friction multiplied by a factor.
func decompose(c clock, diagonalize func(factor float64) ([]eigenspace, error)) (decomposition, error) {
	var d decomposition
	add := func(factor, weight, maxCondition float64) (bool, error) {
		spaces, err := diagonalize(factor)
		if err != nil || slices.ContainsFunc(spaces, func(e eigenspace) bool { return e.Condition > maxCondition }) {
			return false, err
		}
		v := variant{weight: weight}
		for _, space := range spaces {
			modes, blur := space.modes(c.step)
			v.modes, d.blur = append(v.modes, modes...), max(d.blur, blur)
		}
		d.variants = append(d.variants, v)
		return true, nil
	}
	ok, err := add(1, 1, 100)
	for _, offset := range []float64{2e-3, 1.3e-3} {
		if ok || err != nil {
			break
		}
		d, ok = decomposition{}, true
		for i, weight := range []float64{0.05, -0.3, 0.75, 0, 0.75, -0.3, 0.05} {
			if ok && weight != 0 {
				ok, err = add(1+float64(i-3)*offset, weight, 1e5)
			}
		}
	}
	switch {
	case err != nil:
		return d, err
	case !ok:
		return d, errors.New("the modes of the dynamics coincide, and cannot be told apart: change the step or the " +
			"friction a little")
	case !(d.blur <= tolerable):
		return d, errStiff
	}
	return d, nil
}

var errStiff = fmt.Errorf("the slowest mode decays over %.0e times as slowly as the fastest moves, so rounding hides "+
	"its rate: give a less extreme friction, stiffness or rotation", tolerable/linalg.Epsilon/4)

// modes returns the modes and the largest relative error of their decay rates.
func (e eigenspace) modes(step float64) (modes []mode, blur float64) {
	project := func(vectors linalg.Complex, sign complex128) func(j int, conjugate bool) []complex128 {
		re, im := vectors.MulTrans(e.forms.Re), linalg.Complex{}
		if e.doubled {
			im = vectors.MulTrans(e.forms.Im)
		}
		return func(j int, conjugate bool) []complex128 {
			row := make([]complex128, e.forms.Re.Rows)
			for a := range row {
				if row[a] = conjugateIf(conjugate, re.At(j, a)); e.doubled {
					row[a] += sign * conjugateIf(conjugate, im.At(j, a))
				}
			}
			return row
		}
	}
	right, left := project(e.Right, 1i), project(e.Left, -1i)
	for j, value := range e.Values {
		rate, blurred := value-complex(0, e.shift), e.blur+linalg.Epsilon*cmplx.Abs(value)
		if step > 0 {
			rate = rateOfStep(rate, step)
		}
		blur = max(blur, blurred/max(0, real(rate)))
		paired := imag(value) > 0
		modes = append(modes, mode{rate, e.speed, right(j, false), left(j, false), paired || e.doubled})
		if paired && e.doubled {
			modes = append(modes, mode{cmplx.Conj(rate), e.speed, right(j, true), left(j, true), true})
		}
	}
	return modes, blur
}

func conjugateIf(condition bool, z complex128) complex128 {
	if condition {
		return cmplx.Conj(z)
	}
	return z
}

// rateOfStep returns the l for which exp(−lh) = 1 − hg, an eigenvalue of the transition matrix.
func rateOfStep(g complex128, h float64) complex128 {
	x, y := -h*real(g), -h*imag(g)
	logSize := math.Log(max(1e-100, math.Hypot(1+x, y)))
	if math.Abs(x) < 0.5 {
		logSize = math.Log1p(x*(2+x)+y*y) / 2
	}
	return complex(-logSize/h, -math.Atan2(y, 1+x)/h)
}

// matchedModes returns modes that serve every rotation, as J commutes with the rest of the dynamics.
func matchedModes(parts []block, forms linalg.Matrix, c clock) (decomposition, error) {
	d := forms.Cols / 2
	position, momentum := linalg.Block(forms, 0, 0, forms.Rows, d), linalg.Block(forms, 0, d, forms.Rows, d)
	within := func(basis linalg.Matrix, factor float64) linalg.Matrix {
		m := linalg.New(forms.Rows, 2*basis.Rows)
		linalg.SetBlock(m, 0, 0, linalg.MulTrans(position, basis))
		linalg.SetBlock(m, 0, basis.Rows, linalg.MulTrans(momentum, basis))
		return linalg.Scale(factor, m)
	}
	var seen []block
	var seenForms []linalg.Complex
	for _, b := range parts {
		local := linalg.Complex{Re: within(b.basis, 1)}
		if b.partner.Rows > 0 { // (u − iv)/√2 is an eigenvector of J
			local = linalg.Complex{Re: linalg.Scale(1/math.Sqrt2, local.Re), Im: within(b.partner, -1/math.Sqrt2)}
		}
		if linalg.MaxAbs(local.Re)+linalg.MaxAbs(local.Im) > 0 {
			seen, seenForms = append(seen, b), append(seenForms, local)
		}
	}
	return decompose(c, func(factor float64) (spaces []eigenspace, err error) {
		for i, b := range seen {
			space, err := b.diagonalize(c, factor)
			if err != nil {
				return nil, err
			}
			space.forms = seenForms[i]
			spaces = append(spaces, space)
		}
		return spaces, nil
	})
}

func (b block) diagonalize(c clock, factor float64) (eigenspace, error) {
	n := len(b.frequencies)
	generator := linalg.New(2*n, 2*n)
	linalg.SetBlock(generator, n, n, linalg.Scale(factor, b.friction))
	for i, frequency := range b.frequencies {
		generator.Row(i)[n+i], generator.Row(n + i)[i] = -frequency, frequency
	}
	shift := 1.5 * slices.Max(b.frequencies)
	if c.step > 0 { // (I − M)/h, for the state that the chain's own law whitens
		generator = linalg.From(c.scheme.Increment(linalg.Dense(generator), c.step))
		spread := c.spread(b.frequencies)
		for i := range generator.Data {
			generator.Data[i] *= -spread[i%(2*n)] / spread[i/(2*n)] / c.step
		}
		shift = min(1.5/c.step, 1.5*linalg.Norm(generator))
	}
	space := eigenspace{speed: b.speed, doubled: b.partner.Rows > 0}
	if b.turn.Rows > 0 {
		// A rotation faster than any oscillation lifts the modes of one sense into the upper half plane.
		space.shift = shift
		zero := linalg.New(n, n)
		generator = linalg.Combine(1, generator, shift, linalg.Join(b.turn, zero, zero, b.turn))
	}
	err := space.factorize(generator)
	return space, err
}

func (e *eigenspace) factorize(generator linalg.Matrix) (err error) {
	const maxSize = 1200 // takes a quarter of a minute
	if generator.Rows > maxSize {
		return fmt.Errorf("%d coordinates are coupled by a friction or a rotation that does not commute with the "+
			"stiffness: give up to %d, or a scalar friction", generator.Rows/2, maxSize/2)
	}
	if e.Eigen, err = linalg.NewEigen(generator); generator.Rows > 2 {
		e.blur = 4 * linalg.Epsilon * linalg.MaxAbs(generator)
	}
	return err
}

// spread returns the stationary standard deviations of the whitened positions, and then of the momenta.
func (c clock) spread(frequencies []float64) []float64 {
	n := len(frequencies)
	spread := make([]float64, 2*n)
	for i, frequency := range frequencies {
		position, momentum := c.scheme.Variances(c.step, frequency)
		spread[i], spread[n+i] = math.Sqrt(position), math.Sqrt(momentum)
	}
	return spread
}

// mismatchedModes returns the modes of a whole drift matrix, rotation included.
func mismatchedModes(drift, forms linalg.Matrix) (decomposition, error) {
	return decompose(clock{}, func(factor float64) ([]eigenspace, error) {
		space := eigenspace{forms: linalg.Complex{Re: forms}}
		err := space.factorize(linalg.Combine((factor+1)/2, drift, (factor-1)/2, linalg.Transpose(drift)))
		return []eigenspace{space}, err
	})
}
