// Command gyre samples posteriors with rotating kinetic Langevin dynamics. Run "gyre --help" for its commands.
package main

import (
	"os"

	"github.com/gyre-sampler/gyre/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
