package rundir_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gyre-sampler/gyre"
	"github.com/gyre-sampler/gyre/rundir"
)

func Example() {
	dir, _ := os.MkdirTemp("", "run")
	normal := gyre.Func(1, func(grad, x []float64) float64 {
		grad[0] = 5 - x[0]
		return -grad[0] * grad[0] / 2
	})

	writer, err := rundir.NewWriter(dir, rundir.WriterOptions{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := gyre.Sample(context.Background(), normal, gyre.Options{Draws: 500, Sink: writer})
	if err := cmp.Or(err, writer.Finish(result, err)); err != nil {
		log.Fatal(err)
	}

	report, err := rundir.Summarize(context.Background(), dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d chains of %d draws, mean %.0f\n",
		report.Summary.Chains, report.Summary.Draws, report.Summary.Columns[0].Mean)
	_ = os.RemoveAll(dir)
	// Output: 4 chains of 500 draws, mean 5
}
