package safety_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/langevin"
	"github.com/gyre-sampler/gyre/safety"
	"github.com/gyre-sampler/gyre/sparse"
)

// lattice returns the stiffness of a cube of masses with fixed walls, plus shift·I, and its top eigenvalue.
func lattice(side, axes int, shift float64) (k *sparse.Symmetric, top float64) {
	d := int(math.Pow(float64(side), float64(axes)))
	var entries []sparse.Entry
	for i := range d {
		entries = append(entries, sparse.Entry{Row: i, Col: i, Value: 2*float64(axes) + shift})
		for stride := 1; stride < d; stride *= side {
			if i/stride%side > 0 {
				entries = append(entries, sparse.Entry{Row: i, Col: i - stride, Value: -1})
			}
		}
	}
	return must(sparse.NewSymmetric(d, entries)), shift + 2*float64(axes)*(1+math.Cos(math.Pi/float64(side+1)))
}

func TestLargeDenseMatrices(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 3))
	for _, options := range allOptions(0.3) {
		model := gaussian.Model{Precision: randomDefinite(rng, 40, 1e-3, 9), Friction: 1}
		report := expectVerdict(t, model, options, safety.Unsafe)
		single := check(t, gaussian.Model{Precision: diagonal(9), Friction: 1}, options)
		expectClose(t, "the least friction", report.LeastScalar, single.LeastScalar, 1e-9)
		model.Friction = report.LeastScalar
		expectVerdict(t, model, options, safety.Boundary)

		model.Friction, model.Mass = 0.5, randomDefinite(rng, 40, 1, 2)
		expectWitness(t, model, options, expectVerdict(t, model, options, safety.Unsafe), 1e-8)
	}
	for _, options := range []safety.Options{{}, {Scheme: langevin.BAOAB, Step: 0.4}} {
		model := gaussian.Model{Precision: randomDefinite(rng, 100, 0.1, 4), FrictionMatrix: randomDefinite(rng, 100, 1, 3)}
		expectWitness(t, model, options, expectVerdict(t, model, options, safety.Unsafe), 1e-8)
	}
}

func TestSparseLattices(t *testing.T) {
	for _, c := range []struct {
		side, axes int
		tolerance  float64
	}{{20, 3, 1e-9}, {8000, 1, 1e-7}} {
		k, top := lattice(c.side, c.axes, 0)
		report := expectVerdict(t, gaussian.Model{Precision: k, Friction: 1}, safety.Options{}, safety.Unsafe)
		if least := math.Sqrt(2 * top); !(report.LeastScalar >= least*(1-1e-14)) {
			t.Errorf("the friction %.15g is called safe, but that takes %.15g", report.LeastScalar, least)
		}
		expectClose(t, "the least friction", report.LeastScalar, math.Sqrt(2*top), c.tolerance)
		w := report.Witness
		expectClose(t, "the harm", w.Rotated/w.Unrotated, top*top/(top-0.25), 1e-5)
		a := mat.NewVecDense(len(w.Coefficients), w.Coefficients)
		ka := slices.Clone(w.Coefficients)
		k.MulVec(ka, w.Coefficients)
		expectClose(t, "the witness's eigenvalue", mat.Dot(a, mat.NewVecDense(len(ka), ka))/mat.Dot(a, a), top, 1e-6)
	}
}

func TestLargeSaddlesAreRefused(t *testing.T) {
	small, _ := lattice(7, 3, -0.5)
	large, _ := lattice(20, 3, -0.5)
	for _, k := range []mat.Matrix{small, mat.DenseCopyOf(small), large} {
		_, err := safety.Check(t.Context(), gaussian.Model{Precision: k, Friction: 9}, safety.Options{})
		if _, ok := errors.AsType[*gaussian.IndefiniteError](err); !ok {
			t.Errorf("a saddle of type %T gives the error %v", k, err)
		}
	}
}

func TestALargeScalarModelHasTheAnswerOfOneCoordinate(t *testing.T) {
	one := check(t, gaussian.Model{Precision: diagonal(4), Friction: 0.6}, safety.Options{})
	many := expectVerdict(t, gaussian.Model{Precision: diagonal(slices.Repeat([]float64{4}, 50)...), Friction: 0.6},
		safety.Options{}, safety.Unsafe)
	expectClose(t, "the rotation beyond which all gain", many.AllGainBeyond, one.AllGainBeyond, 1e-10)
	expectClose(t, "the witness's variance", many.Witness.Rotated, one.Witness.Rotated, 1e-12)
}
