// Package testenv finds what some tests need from outside the checkout, and skips them where it is absent.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Shared returns the path of a file or directory under ../shared, which holds data that may not be committed.
func Shared(tb testing.TB, path string) string {
	tb.Helper()
	_, source, _, _ := runtime.Caller(0)
	root := filepath.Join(filepath.Dir(source), "..", "..", "..", "shared")
	if _, err := os.Stat(root); err != nil {
		tb.Skip("needs ../shared")
	}
	full := filepath.Join(root, filepath.FromSlash(path))
	if _, err := os.Stat(full); err != nil {
		tb.Fatal(err)
	}
	return full
}

// CmdStan returns the CmdStan directory that $CMDSTAN names. Tests do not search further: the first build of each
// model takes many seconds, so they run only on request.
func CmdStan(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("CMDSTAN")
	if dir == "" {
		tb.Skip("needs CMDSTAN, the directory of a CmdStan installation")
	}
	return dir
}

// Python returns the interpreter that $GYRE_TEST_PYTHON names. It must have NumPy, SciPy, cmdstanpy and ArviZ.
func Python(tb testing.TB) string {
	tb.Helper()
	name := os.Getenv("GYRE_TEST_PYTHON")
	if name == "" {
		tb.Skip("needs GYRE_TEST_PYTHON, a Python with NumPy, SciPy, cmdstanpy and ArviZ")
	}
	path, err := exec.LookPath(name)
	if err != nil {
		tb.Fatal(err)
	}
	return path
}
