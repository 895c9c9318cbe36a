package sparse_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/sparse"
)

func ExampleNewSymmetric() {
	k, err := sparse.NewSymmetric(3, []sparse.Entry{{Row: 0, Col: 0, Value: 2}, {Row: 2, Col: 0, Value: -1}})
	if err != nil {
		fmt.Println(err)
		return
	}
	product := make([]float64, 3)
	k.MulVec(product, []float64{1, 2, 3})
	fmt.Println(product)
	// Output: [-1 0 -1]
}

func TestAgreesWithDenseArithmetic(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	small := func() float64 { return float64(rng.IntN(7) - 3) } // so that sums are exact, and often cancel
	for range 200 {
		n := 1 + rng.IntN(6)
		dense, mirrored, x := mat.NewDense(n, n, nil), mat.NewSymDense(n, nil), make([]float64, n)
		entries := make([]sparse.Entry, rng.IntN(20))
		for k := range entries {
			i, j, v := rng.IntN(n), rng.IntN(n), small()
			entries[k], x[j] = sparse.Entry{Row: i, Col: j, Value: v}, small()
			dense.Set(i, j, dense.At(i, j)+v)
			mirrored.SetSym(i, j, mirrored.At(i, j)+v)
		}
		m, err := sparse.New(n, n, entries)
		if err != nil || !mat.Equal(m, dense) || !mat.Equal(m.T(), dense.T()) {
			t.Fatalf("%v: got %v, %v", entries, m, err)
		}
		m.DoNonZero(func(i, j int, v float64) {
			if v == 0 {
				t.Errorf("%v: a zero is held at (%d, %d)", entries, i, j)
			}
		})
		var want mat.Dense
		product := make([]float64, n)
		m.MulVec(product, x)
		if want.Mul(dense, mat.NewVecDense(n, x)); !mat.Equal(mat.NewVecDense(n, product), &want) {
			t.Errorf("%v: the product is %v", entries, product)
		}
		want.Reset()
		want.Apply(func(i, j int, v float64) float64 { return (v + dense.At(j, i)) / 2 }, dense)
		if part, err := m.SymmetricPart(); err != nil || !mat.Equal(part, &want) {
			t.Errorf("%v: the symmetric part is %v, %v", entries, part, err)
		}
		s, err := sparse.NewSymmetric(n, entries)
		want.Product(mat.NewDiagDense(n, x), mirrored, mat.NewDiagDense(n, x))
		if err != nil || !mat.Equal(s.Scaled(x), &want) || !mat.Equal(s, mirrored) {
			t.Errorf("%v: as a triangle, got %v, %v", entries, s, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		dim   int
		entry sparse.Entry
	}{
		"0 by 0":                  {0, sparse.Entry{}},
		"give from 1 to":          {sparse.MaxDim + 1, sparse.Entry{}},
		"outside":                 {2, sparse.Entry{Row: 2}},
		"row 2, column 1 has NaN": {2, sparse.Entry{Row: 1, Value: math.NaN()}},
	} {
		_, err := sparse.NewSymmetric(c.dim, []sparse.Entry{c.entry})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
