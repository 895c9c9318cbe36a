package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gyre-sampler/gyre"
)

func TestProgressPassesOnTextAndDrawsNothingInAFile(t *testing.T) {
	var file strings.Builder
	p := newProgress(&file)
	p.started = time.Now().Add(-time.Minute)
	p.update(gyre.Progress{Draws: 10, ExpectedDraws: 100})
	fmt.Fprintln(p, "a print")
	p.stop()
	if file.String() != "a print\n" {
		t.Errorf("wrote %q", file.String())
	}
}
