//go:build !linux && !darwin

package stan

import "errors"

var errUnsupported = errors.New("Stan models run on Linux and macOS only: on Windows, run gyre under WSL")

func dlopen(string) (uintptr, error)         { return 0, errUnsupported }
func dlsym(uintptr, string) (uintptr, error) { return 0, errUnsupported }
func goString(*byte) string                  { return "" }
