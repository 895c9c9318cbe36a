package observable_test

import (
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gyre-sampler/gyre/gaussian"
	"github.com/gyre-sampler/gyre/observable"
)

func Example() {
	f, err := observable.Parse("q1^3")
	if err != nil {
		log.Fatal(err)
	}
	expansion, err := f.Expand(mat.NewDiagDense(2, []float64{1, 1}), nil)
	if err != nil {
		log.Fatal(err)
	}
	plane, _ := gaussian.Speeds(2, 1)
	weights, _ := expansion.Weights(plane)
	for _, w := range weights {
		fmt.Printf("degree %d, frequency %g: %.4g\n", w.Degree, w.Frequency, w.Value)
	}
	// Output:
	// degree 1, frequency 1: 9
	// degree 3, frequency 1: 4.5
	// degree 3, frequency 3: 1.5
}

func ExampleRidge() {
	huber := observable.Function(func(x float64) float64 {
		if math.Abs(x) < 1 {
			return x * x / 2
		}
		return math.Abs(x) - 0.5
	}, -1, 1)
	f := observable.Ridge(huber, observable.Linear(0.6, 0.8))
	expansion, err := f.Expand(mat.NewDiagDense(2, []float64{1, 1}), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("f(3, 4) = %g, mean %.6f\n", f.At([]float64{3, 4}, nil), expansion.Mean())
	// Output: f(3, 4) = 4.5, mean 0.424660
}
