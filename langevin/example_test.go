package langevin_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/gyre-sampler/gyre/langevin"
)

// hyperbolic has U(z) = log cosh z, for which the mean of tanh² z is 1/2.
type hyperbolic struct{}

func (hyperbolic) Evaluate(p *langevin.Point) error {
	z := p.Z[0]
	p.Energy, p.Force[0] = math.Log(math.Cosh(z)), math.Tanh(z)-z
	return nil
}

func Example() {
	settings := langevin.Settings{Friction: 1.5, Rotation: 1.5, Jitter: 0.2, MaxHalvings: 4}.WithStride(0.8)
	chain := langevin.NewChain(1, settings, rand.NewPCG(1, 2))
	var potential hyperbolic
	if err := potential.Evaluate(chain.Point()); err != nil { // the chain starts at z = 0
		log.Fatal(err)
	}

	const steps = 50_000
	sum := 0.0
	for range steps {
		if _, err := chain.Step(potential); err != nil {
			log.Fatal(err)
		}
		sum += math.Pow(math.Tanh(chain.Point().Z[0]), 2)
	}
	fmt.Printf("%.1f\n", sum/steps)
	// Output: 0.5
}
