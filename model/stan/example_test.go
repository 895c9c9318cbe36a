package stan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyre-sampler/gyre/model/stan"
)

// This example needs CmdStan.
func Example() {
	library, err := stan.Compile(context.Background(), "testdata/features.stan", stan.CompileOptions{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := stan.Load(library, []byte(`{"y": [1, 2, 4], "index": 1, "talk": 0}`), stan.LoadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	// The model is a target: pass it to gyre.Sample, or evaluate it yourself.
	grad := make([]float64, model.Dim())
	logDensity, err := model.NewDensity().LogDensity(grad, []float64{2, 0})
	fmt.Println(logDensity, grad, err)
}
