package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/sparse"
)

func TestLargeSparseHessianStaysSparse(t *testing.T) {
	const atoms = 10 * gaussian.MaxDim
	var hessian strings.Builder
	fmt.Fprintf(&hessian, "%%%%MatrixMarket matrix coordinate real general\n%d %[1]d %d\n2 1 0.99\n1 2 1.01\n", 3*atoms,
		3*atoms+2)
	for i := range 3 * atoms {
		fmt.Fprintln(&hessian, i+1, i+1, 4)
	}
	save := func(content string) string {
		path := filepath.Join(t.TempDir(), "matrix")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	flags := systemFlags{Hessian: save(hessian.String()), Mass: save(strings.Repeat("2\n", atoms))}
	flags.Units = "ase"
	p, err := flags.prepare(1)
	if err != nil {
		t.Fatal(err)
	}
	w, err := p.model.Weighted()
	if err != nil {
		t.Fatal(err)
	}
	const want = 9648.533212 / 2 // 1 eV/Å²/u in 1/ps², over the mass
	if k, ok := w.Stiffness.(*sparse.Symmetric); !ok || math.Abs(k.At(1, 0)/want-1) > 1e-9 {
		t.Errorf("got a %T with the entry %g, want %g", w.Stiffness, w.Stiffness.At(1, 0), want)
	}
	if _, err := p.system(); err == nil || !strings.Contains(err.Error(), "give from 1 to 4096") {
		t.Errorf("held dense: got %v", err)
	}
}

func TestManyFrequenciesAreAbridged(t *testing.T) {
	got := new(preparedSystem).frequencyNote(span(20, 1, 20, false), true)
	if want := "Angular frequencies read (20): 1, 2, 3, ..., 18, 19, 20."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
