package estimate

import (
	"fmt"
	"testing"
)

func eachSize(b *testing.B, run func(b *testing.B, columns [][][]float64)) {
	for _, size := range []struct{ columns, draws int }{{5, 250}, {5, 1500}, {64, 500}, {600, 1500}} {
		b.Run(fmt.Sprintf("%dx4x%d", size.columns, size.draws), func(b *testing.B) {
			rng := seeded()
			columns := make([][][]float64, size.columns)
			for j := range columns {
				columns[j] = autoregressive(0.4).chains(rng, 4, size.draws)
			}
			b.ReportAllocs()
			run(b, columns)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size.columns*4*size.draws), "ns/value")
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	eachSize(b, func(b *testing.B, columns [][][]float64) {
		names, values := variables(len(columns)), make([]float64, len(columns))
		for b.Loop() {
			d := NewDraws(4, names)
			for i := range 4 * len(columns[0][0]) {
				values[0] = float64(i)
				if err := d.Append(i/50%4, values); err != nil {
					b.Fatal(err)
				}
			}
			if err := d.Close(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkSummarize(b *testing.B) {
	eachSize(b, func(b *testing.B, columns [][][]float64) {
		d := collect(b, columns...)
		for b.Loop() {
			if _, err := d.Summarize(b.Context(), 1); err != nil {
				b.Fatal(err)
			}
		}
	})
}
