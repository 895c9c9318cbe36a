package cli

import (
	"math"
	"testing"
)

func TestNumbersResolveTheirSpread(t *testing.T) {
	for _, c := range []struct {
		value, scale float64
		want         string
	}{
		{1.23456, 0.5, "1.235"},
		{1e9 + 0.123, 2, "1000000000.12"},
		{12345.6, 5000, "12346"},
		{1.23456e-9, 2e-10, "1.235e-09"},
		{1.23456e20, 1e20, "1.23e+20"},
		{1e-30, 1e-12, "1e-30"},
		{11, 0, "11"},
		{math.Inf(-1), math.NaN(), "-Inf"},
		{math.NaN(), 1, "-"},
	} {
		if got := resolved(c.value, c.scale); got != c.want {
			t.Errorf("%v at scale %v is %s, want %s", c.value, c.scale, got, c.want)
		}
	}
}
