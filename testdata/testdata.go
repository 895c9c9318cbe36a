// Package testdata holds the reference files, so that tests in any directory and the paper's checks share one copy.
package testdata

import "embed"

// Reference holds reference/*.json.
//
//go:embed reference/*.json
var Reference embed.FS
