// Package cli is the gyre command: flags in, a library call, and text or JSON out. Each command has its own file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/gyre-sampler/gyre"
)

// Exit statuses.
const (
	exitAnswer      = 0
	exitError       = 1
	exitUsage       = 2
	exitFailedCheck = 3
	exitInterrupted = 130
)

// errFailedCheck is returned by a command whose answer, already printed, has warnings.
var errFailedCheck = errors.New("a check failed")

type commands struct {
	JSON bool `name:"json" help:"Print one JSON object instead of a table."`

	Sample  sampleCommand  `cmd:"" help:"Draw from a posterior, save the draws and summarise them."`
	Summary summaryCommand `cmd:"" help:"Summarise saved draws, from gyre or from Stan."`
}

const description = `Rotating kinetic Langevin sampling.

Exit status: 0 for an answer, 3 for one that failed its checks, and another for an error.

Example, from gyre's checkout:

	` + formulaExample

// An environment is what every command is given.
type environment struct {
	ctx            context.Context
	stdout, stderr io.Writer
	json           bool
}

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var line commands
	parser := kong.Must(&line, kong.Name("gyre"), kong.Description(description),
		kong.WithHyphenPrefixedParameters(true),
		kong.Vars{
			"chains": strconv.Itoa(gyre.DefaultChains), "ess": strconv.Itoa(gyre.DefaultESS),
			"budget": strconv.Itoa(gyre.DefaultGradientsPerESS), "radius": strconv.Itoa(gyre.DefaultInitRadius),
			"rotation": fmt.Sprint(gyre.DefaultRotation), "friction": fmt.Sprint(gyre.DefaultFriction),
		})
	command, err := parser.Parse(args)
	if err == nil {
		err = refuseZeros(command)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "gyre: %v (see gyre %s--help)\n", err, commandWord(err))
		return exitUsage
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills even a model that never returns
	err = command.Run(&environment{ctx: ctx, stdout: os.Stdout, stderr: os.Stderr, json: line.JSON})
	switch {
	case err == nil:
		return exitAnswer
	case errors.Is(err, errFailedCheck):
		return exitFailedCheck
	}
	fmt.Fprintln(os.Stderr, "gyre:", strings.TrimPrefix(err.Error(), "gyre: "))
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return exitError
}

// refuseZeros checks the flags tagged nonzero, for which the library would take an explicit 0 to mean the default.
func refuseZeros(command *kong.Context) error {
	for _, step := range command.Path {
		if flag := step.Flag; flag != nil && flag.Tag.Has("nonzero") && flag.Target.IsZero() {
			return fmt.Errorf("--%s is 0: give a positive value, or leave it out", flag.Name)
		}
	}
	return nil
}

// commandWord returns the command in which parsing failed, followed by a space, or "".
func commandWord(err error) string {
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context.Selected() != nil {
		return parse.Context.Selected().Name + " "
	}
	return ""
}
