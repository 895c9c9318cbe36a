package linalg_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/internal/linalg"
)

func randomGram(n int) (a linalg.Matrix, ascending []float64) {
	rng, factor := rand.New(rand.NewPCG(uint64(n), 1)), linalg.New(n, 2*n)
	for i := range factor.Data {
		factor.Data[i] = rng.NormFloat64()
	}
	a = linalg.MulTrans(factor, factor)
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(n, a.Data), false)
	return a, eigen.Values(nil)
}

func TestExtremesEncloseTheTopEigenvalue(t *testing.T) {
	for _, n := range []int{1, 32, 33, 200} {
		a, values := randomGram(n)
		for _, products := range []int{10, 1000} {
			e, err := linalg.NewExtremes(linalg.SymmetricOperator(a), products)
			top, slack := values[n-1], 1e-13*values[n-1]
			if err != nil || !(e.Top <= top+slack && top <= e.Ceiling+slack && e.Bottom >= values[0]-slack) {
				t.Errorf("size %d, %d products: %+v and %v, for eigenvalues from %g to %g", n, products, e, err, values[0], top)
			}
			v, av := e.Vector(), make([]float64, n)
			a.MulVec(av, v)
			if !(math.Abs(floats.Dot(v, av)-e.Top) <= 1e3*slack) || products > n && e.Ceiling-e.Top > 1e-9*top {
				t.Errorf("size %d, %d products: %+v has a vector with the quotient %g", n, products, e, floats.Dot(v, av))
			}
		}
	}
}

func TestCholeskyAgreesWithElimination(t *testing.T) {
	for _, n := range []int{1, 5, 96, 97, 200} {
		a, values := randomGram(n)
		if _, err := linalg.NewCholesky(a, values[0]*(1+1e-9)); err == nil {
			t.Errorf("size %d: an indefinite matrix is factorised", n)
		}
		if _, err := linalg.NewCholesky(a, values[0]*(1-1e-9)); err != nil {
			t.Errorf("size %d: a definite matrix gives %v", n, err)
		}
		x := slices.Clone(values)
		factor, _ := linalg.NewCholesky(a, 0)
		solved, _ := linalg.Solve(a, linalg.Matrix{Rows: n, Cols: 1, Data: x})
		got := make([]float64, n)
		if factor.Solve(got, x); !floats.EqualApprox(got, solved.Data, 1e-12) {
			t.Errorf("size %d: the solution is %v, want %v", n, got, solved.Data)
		}
	}
}

func TestDenseExtremesSeparateACluster(t *testing.T) {
	const n = 300
	a, _ := randomGram(n)
	s, _ := linalg.NewSymmetric(a)
	for _, power := range []float64{0.5, 1, 2, 4} {
		for i := range s.Values {
			s.Values[i] = 2 - math.Pow(float64(i)/n, power)
		}
		e, err := linalg.DenseExtremes(s.Map(func(v float64) float64 { return v }))
		if err != nil || !(e.Top < 2+1e-13 && e.Ceiling > 2-1e-13 && e.Ceiling-e.Top < 1e-9) {
			t.Errorf("power %g: %+v and %v, want 2", power, e, err)
		}
	}
}
