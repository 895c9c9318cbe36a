package matrixfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"
)

func BenchmarkSquare(b *testing.B) {
	const dense, sparse, band = 1000, 100_000, 10
	rng := rand.New(rand.NewPCG(1, 2))
	var text, binary, market bytes.Buffer
	a := mat.NewDense(dense, dense, nil)
	for i := range dense {
		for j := range dense {
			a.Set(i, j, rng.NormFloat64())
			fmt.Fprintf(&text, "%.18e ", a.At(i, j))
		}
		text.Bytes()[text.Len()-1] = '\n'
	}
	if err := npy.Write(&binary, a); err != nil {
		b.Fatal(err)
	}
	fmt.Fprintf(&market, "%ssymmetric\n%d %[2]d %d\n", coordinate, sparse, sparse*band)
	for k := range sparse * band {
		fmt.Fprintln(&market, k/band+1, max(1, k/band+1-k%band), rng.NormFloat64())
	}
	for _, c := range []struct {
		name    string
		content *bytes.Buffer
	}{{"text-1000", &text}, {"npy-1000", &binary}, {"market-100000", &market}} {
		path := filepath.Join(b.TempDir(), c.name)
		if err := os.WriteFile(path, c.content.Bytes(), 0o600); err != nil {
			b.Fatal(err)
		}
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(c.content.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Square(path); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
