package cli

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gyre-sampler/gyre/internal/reproduce"
)

// near PATH VALUE checks a number in the last JSON output, such as points.0.variance, to nine digits.
func near(ts *testscript.TestScript, _ bool, args []string) {
	raw := json.RawMessage(ts.ReadFile("stdout"))
	for key := range strings.SplitSeq(args[0], ".") {
		if index, err := strconv.Atoi(key); err == nil {
			var list []json.RawMessage
			ts.Check(json.Unmarshal(raw, &list))
			raw = list[index]
			continue
		}
		var object map[string]json.RawMessage
		ts.Check(json.Unmarshal(raw, &object))
		raw = object[key]
	}
	got, err := strconv.ParseFloat(string(raw), 64)
	ts.Check(err)
	want, err := readNumber(args[1])
	ts.Check(err)
	if !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
		ts.Fatalf("%s is %v, want %v", args[0], got, want)
	}
}

func TestRanges(t *testing.T) {
	for text, want := range map[string][]float64{
		"-1.5": {-1.5}, "sqrt(2)": {math.Sqrt2}, "0:0.4:5": {0, 0.1, 0.2, 0.3, 0.4}, "1:-1:3": {1, 0, -1},
		"3:300:3:log": {3, 30, 300}, "0 : pi : 2": {0, math.Pi},
	} {
		var n numbers
		if err := n.add(text); err != nil || !slices.Equal(n.values, want) {
			t.Errorf("%s: got %v (%v), want %v", text, n.values, err, want)
		}
	}
	for _, text := range []string{"", "q1", "nan", "0:1", "0:1:0.1", "0:1:1e9", "0:1:5:log", "1:log", "0:inf:3"} {
		if new(numbers).add(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestAMismatchFailsReproduce(t *testing.T) {
	a := reproduced(reproduce.Result{Checks: []reproduce.Check{{Name: "V", Published: 2, Computed: 3}}}, "p.svg")
	if !a.failedCheck || !strings.Contains(a.sections[0], "MISMATCH") {
		t.Errorf("got %+v", a)
	}
}
