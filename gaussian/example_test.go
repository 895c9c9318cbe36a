package gaussian_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
)

// A generic precision commutes with no rotation, but two replicas of it can turn into each other.
func Example() {
	system, err := gaussian.New(gaussian.Model{
		Precision: mat.NewDense(2, 2, []float64{5, 4, 4, 5}),
		Friction:  2,
		Replicas:  gaussian.MeanOfReplicas,
	})
	if err != nil {
		log.Fatal(err)
	}
	frequencies, _ := system.NormalModes()
	fmt.Printf("frequencies %.3g, matched: %t\n", frequencies, system.Matched())
	// Output: frequencies [1 3], matched: true
}
