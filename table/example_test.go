package table_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/gyre-sampler/gyre/table"
)

func ExampleRead() {
	data, err := table.Read(strings.NewReader("Field trial\n\nYield;Soil\n4,5;sand\nNA;clay\n6,25;sand\n"))
	if err != nil {
		log.Fatal(err)
	}
	yield, _ := data.Column("yield")
	soil, _ := data.Column("soil")
	fmt.Println(yield.Numbers, soil.Levels, soil.Codes)
	// Output: [4.5 NaN 6.25] [clay sand] [1 0 1]
}

func ExampleNew() {
	data, err := table.New(
		table.Numbers("dose", []float64{0.5, 1, 2}),
		table.Strings("cured", []string{"no", "yes", "yes"}),
	)
	if err != nil {
		log.Fatal(err)
	}
	cured, _ := data.Column("cured")
	fmt.Println(data.Len(), cured.Numbers)
	// Output: 3 [0 1 1]
}
