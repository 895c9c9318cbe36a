package cli

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gyre-sampler/gyre/estimate"
)

func TestLongTableKeepsEveryArrayAndItsWorstRows(t *testing.T) {
	var s estimate.Summary
	add := func(name string, ess, rhat float64) {
		c := estimate.Column{ESSMean: ess, ESSVar: ess, RHat: rhat}
		c.Name = name
		s.Columns = append(s.Columns, c)
	}
	for i := 1; i <= 5000; i++ {
		add(fmt.Sprint("z.", i), 100+math.Abs(float64(i-700)), 1.2-math.Abs(float64(i-4000))/1e5)
	}
	add("sigma", 1000, 1)
	var labels []string
	for line := range strings.Lines(tableFlags{}.table(s)) {
		labels = append(labels, strings.Fields(line)[0])
	}
	if got, want := strings.Join(labels, " "), "mean z.1 z.2 z.3 (696 z.700 (3299 z.4000 (1000 sigma The"; got != want {
		t.Errorf("the rows are %s, want %s", got, want)
	}
	if lines := strings.Count(tableFlags{All: true}.table(s), "\n"); lines != 5002 {
		t.Errorf("the whole table has %d lines", lines)
	}
}
