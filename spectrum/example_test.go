package spectrum_test

import (
	"fmt"
	"log"

	"github.com/gyre-sampler/gyre/spectrum"
)

// Below the friction √2, a linear observable is worse off at a moderate rotation than at none.
func Example() {
	s, err := spectrum.NewKinetic(1)
	if err != nil {
		log.Fatal(err)
	}
	for _, xi := range []float64{0, 0.7, 3} {
		density, err := s.Density(1, xi)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("S₁(%g) = %.4f\n", xi, density)
	}
	fmt.Println(s.Verdict())
	// Output:
	// S₁(0) = 2.0000
	// S₁(0.7) = 2.6663
	// S₁(3) = 0.0274
	// not single-peaked: it rises at frequency 0.3536
}
