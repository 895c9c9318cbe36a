package safety_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/safety"
)

func Example() {
	model := gaussian.Model{Precision: mat.NewDense(2, 2, []float64{1, 0, 0, 4}), Friction: 2}
	report, err := safety.Check(context.Background(), model, safety.Options{})
	if err != nil {
		log.Fatal(err)
	}
	w := report.Witness
	fmt.Printf("%v below the friction %.4f\n", report.Verdict, report.LeastScalar)
	fmt.Printf("%v·q has %.4f times its variance at the rotation %.4f\n",
		w.Coefficients, w.Rotated/w.Unrotated, w.Rotation)
	// Output:
	// unsafe below the friction 2.8284
	// [0 1]·q has 1.3333 times its variance at the rotation 1.4142
}
