package simulate_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/simulate"
)

// Below the safe friction, a rotation raises the variance of a mean from 2 to 8/3.
func ExampleGaussian() {
	system, err := gaussian.New(gaussian.Model{Dim: 1, Friction: 1})
	if err != nil {
		log.Fatal(err)
	}
	options := simulate.Options{Rotation: math.Sqrt(0.5)}
	r, err := simulate.Gaussian(context.Background(), system, observable.Position(0), options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("predicted %.4f\n", r.Predicted)
	fmt.Println("measured within four standard errors:", math.Abs(r.Variance-r.Predicted) < 4*r.VarianceSE)
	// Output:
	// predicted 2.6667
	// measured within four standard errors: true
}
