package glm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyre-sampler/gyre"
	"github.com/gyre-sampler/gyre/model/glm"
	"github.com/gyre-sampler/gyre/table"
)

func Example() {
	data, err := table.New(
		table.Numbers("dose", []float64{1, 2, 4, 8, 16}),
		table.Numbers("dead", []float64{14, 29, 52, 68, 86}),
		table.Numbers("tested", []float64{100, 100, 100, 100, 100}),
	)
	if err != nil {
		log.Fatal(err)
	}
	model, err := glm.New("cbind(dead, tested - dead) ~ log(dose)", data,
		glm.Options{Family: "binomial", Priors: []string{"log(dose)=normal(0, 2)"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, prior := range model.Priors() {
		fmt.Println(prior)
	}
	result, err := gyre.Sample(context.Background(), model, gyre.Options{Seed: new(uint64(1))})
	if err != nil {
		log.Fatal(err)
	}
	slope := result.Summary.Columns[1]
	fmt.Printf("%s is about %.1f\n", result.Variables[1], slope.Mean)
	// Output:
	// Intercept (at the predictors' means) ~ normal(0, 4)
	// log(dose) ~ normal(0, 2)
	// log(dose) is about 1.3
}
