package stan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrNoCmdStan means that no CmdStan installation was named or found.
var ErrNoCmdStan = errors.New("CmdStan, which compiles Stan programs, was not found: install it " +
	"(for instance, conda install -c conda-forge cmdstan) and set CMDSTAN to its directory")

// oldestRelease is the first CmdStan whose generated code the shim fits.
const oldestRelease = "2.33"

// A cmdStan is an installation of CmdStan.
type cmdStan struct {
	dir     string
	version string
	local   map[string]string // the plain assignments in make/local
}

// findCmdStan opens dir or, if that is empty, the first of $CMDSTAN, the conda environment's CmdStan and the newest
// in ~/.cmdstan.
func findCmdStan(dir string) (*cmdStan, error) {
	if dir == "" {
		dir = os.Getenv("CMDSTAN")
	}
	if dir != "" {
		return openCmdStan(dir)
	}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		if dir := filepath.Join(prefix, "bin", "cmdstan"); exists(dir) {
			return openCmdStan(dir)
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		if dir := newestIn(filepath.Join(home, ".cmdstan"), "cmdstan-"); dir != "" {
			return openCmdStan(dir)
		}
	}
	return nil, ErrNoCmdStan
}

func openCmdStan(dir string) (*cmdStan, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	version := assignments(filepath.Join(dir, "makefile"))["CMDSTAN_VERSION"]
	if version == "" {
		return nil, fmt.Errorf("%s is not a CmdStan installation: set CMDSTAN to the directory of its makefile", dir)
	}
	if slices.Compare(versionNumbers(version), versionNumbers(oldestRelease)) < 0 {
		return nil, fmt.Errorf("%s holds CmdStan %s: install %s or later", dir, version, oldestRelease)
	}
	c := &cmdStan{dir: dir, version: version, local: assignments(filepath.Join(dir, "make", "local"))}
	if !exists(c.stanc()) {
		return nil, fmt.Errorf("CmdStan is not built yet: run \"make build\" in %s", dir)
	}
	return c, nil
}

func (c *cmdStan) stanc() string { return filepath.Join(c.dir, "bin", "stanc") }
func (c *cmdStan) math() string  { return filepath.Join(c.dir, "stan", "lib", "stan_math") }

// bundled returns the directory of a library that comes with Stan Math, whatever its version.
func (c *cmdStan) bundled(name string) string {
	return newestIn(filepath.Join(c.math(), "lib"), name+"_")
}

// assignments reads the unindented NAME = VALUE lines of a makefile. A missing file has none.
func assignments(path string) map[string]string {
	text, _ := os.ReadFile(path)
	values := map[string]string{}
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		if name, value, ok := strings.Cut(line, "="); ok && !strings.Contains(value, "$") {
			values[strings.TrimRight(name, " :?")] = strings.Trim(value, " \t\r\n\"")
		}
	}
	return values
}

// newestIn returns the path of the entry of dir that has the prefix and the highest version, or "".
func newestIn(dir, prefix string) string {
	entries, _ := os.ReadDir(dir)
	newest := ""
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, prefix) || entry.Type().IsRegular() {
			continue
		}
		if newest == "" || slices.Compare(versionNumbers(name), versionNumbers(newest)) > 0 {
			newest = name
		}
	}
	if newest == "" {
		return ""
	}
	return filepath.Join(dir, newest)
}

var digits = regexp.MustCompile(`\d+`)

func versionNumbers(name string) []int {
	var numbers []int
	for _, field := range digits.FindAllString(name, -1) {
		n, _ := strconv.Atoi(field)
		numbers = append(numbers, n)
	}
	return numbers
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
