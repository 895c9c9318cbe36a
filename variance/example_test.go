package variance_test

import (
	"fmt"
	"log"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/observable"
	"github.com/gyre-sampler/gyre/variance"
)

// Turning two replicas into each other halves the variance of a mean square, at best.
func Example() {
	system, err := gaussian.New(gaussian.Model{Dim: 1, Friction: 2})
	if err != nil {
		log.Fatal(err)
	}
	curve, err := variance.New(system, observable.Position(0).Power(2), variance.Options{})
	if err != nil {
		log.Fatal(err)
	}
	values, err := curve.Over([]float64{0, 1, 3})
	if err != nil {
		log.Fatal(err)
	}
	limit, err := curve.Limit()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f, falling to %.3f\n", values, limit)
	// Output: [5.000 2.875 2.507], falling to 2.500
}
