package crossing_test

import (
	"context"
	"fmt"
	"log"
	"math/big"

	"github.com/gyre-sampler/gyre/crossing"
)

func ExampleCertify() {
	table, err := crossing.Certify(context.Background(), big.NewRat(1, 2), nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range table.Crossings {
		fmt.Printf("degree %d is harmed up to the frequency %.9f\n", c.Degree, c.Upper)
	}
	// Output:
	// degree 1 is harmed up to the frequency 1.322875656
	// degree 3 is harmed up to the frequency 1.256977054
	// degree 5 is harmed up to the frequency 0.784070944
}
