//go:build linux || darwin

package stan

import (
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// errUnsupported is not nil where models cannot be loaded.
var errUnsupported error

func dlopen(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

func dlsym(handle uintptr, name string) (uintptr, error) { return purego.Dlsym(handle, name) }

func goString(text *byte) string { return unix.BytePtrToString(text) }
