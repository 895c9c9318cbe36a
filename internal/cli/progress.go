package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/gyre-sampler/gyre"
)

// progressDelay keeps the bar from flashing up, and from costing anything, in a run that feels instant.
const progressDelay = 200 * time.Millisecond

// A progress draws a bar for a run, on a terminal only. Text written to it appears above the bar.
type progress struct {
	out      io.Writer
	terminal bool
	started  time.Time
	label    atomic.Pointer[string]

	mu      sync.Mutex // models print from the chains' goroutines
	display *mpb.Progress
	bar     *mpb.Bar
}

func newProgress(out io.Writer) *progress {
	file, ok := out.(*os.File)
	return &progress{out: out, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

func (p *progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.display != nil {
		return p.display.Write(text)
	}
	return p.out.Write(text)
}

func (p *progress) update(state gyre.Progress) {
	label := fmt.Sprintf("warming up: %d gradients", state.Gradients)
	if !state.WarmingUp {
		label = fmt.Sprintf("%d of about %d draws a chain", state.Draws, state.ExpectedDraws)
	}
	if state.ESS > 0 {
		label += fmt.Sprintf(", %.0f effective", state.ESS)
	}
	p.show(label, state.Draws, state.ExpectedDraws)
}

// share returns a function that shows how much of a task is done, from 0 to 1.
func (p *progress) share(task string) func(float64) {
	const parts = 1000
	return func(done float64) { p.show(fmt.Sprintf("%s: %.0f%%", task, 100*done), int(parts*done), parts) }
}

func (p *progress) show(label string, done, total int) {
	if p.started.IsZero() {
		p.started = time.Now()
	}
	if !p.terminal || time.Since(p.started) < progressDelay {
		return
	}
	p.label.Store(&label)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.display == nil {
		p.display = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(32))
		p.bar = p.display.AddBar(0, mpb.AppendDecorators(
			decor.Any(func(decor.Statistics) string { return *p.label.Load() })))
	}
	p.bar.SetTotal(int64(total), false)
	p.bar.SetCurrent(int64(done))
}

// stop erases the bar.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.display != nil {
		p.bar.Abort(true)
		p.display.Wait()
		p.display = nil
	}
}
