package estimate_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/gyre-sampler/gyre/estimate"
	"github.com/gyre-sampler/gyre/target"
)

func Example() {
	const chains = 4
	draws := estimate.NewDraws(chains, []target.Variable{{Name: "x"}})
	defer draws.Close()

	// Each chain has mean 3, variance 1 and correlation 0.6, so four draws are worth one.
	rng := rand.New(rand.NewPCG(1, 2))
	for chain := range chains {
		x := rng.NormFloat64()
		for range 2500 {
			x = 0.6*x + 0.8*rng.NormFloat64()
			if err := draws.Append(chain, []float64{3 + x}); err != nil {
				log.Panic(err)
			}
		}
	}

	summary, err := draws.Summarize(context.Background(), 1)
	if err != nil {
		log.Panic(err)
	}
	c := summary.Columns[0]
	fmt.Printf("%s = %.1f ± %.2f\n", c.Name, c.Mean, c.MeanSE)
	fmt.Println("warnings:", len(summary.Check(1000)))
	// Output:
	// x = 3.0 ± 0.02
	// warnings: 0
}
