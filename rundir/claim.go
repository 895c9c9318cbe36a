package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// ErrExists is wrapped in the error of [NewWriter] when the directory holds an earlier run.
var ErrExists = errors.New("holds an earlier run")

var chainName = regexp.MustCompile(`^chain-[1-9]\d*\.csv$`)

// earlierRun returns the files in dir that a new run would replace, or an error if it may not.
func earlierRun(dir string, replace bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot write a run to %s: %w", dir, err)
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		var ours bool
		switch {
		case entry.Name() == manifestName:
			_, err := readManifest(dir)
			ours = err == nil
		case chainName.MatchString(entry.Name()):
			ours = writtenByGyre(path)
		default:
			continue
		}
		if !ours {
			return nil, fmt.Errorf("%s is in the way, and gyre does not know it as its own: "+
				"move it, or choose another directory", path)
		}
		paths = append(paths, path)
	}
	if len(paths) > 0 && !replace {
		return nil, fmt.Errorf("%s %w", dir, ErrExists)
	}
	return paths, nil
}

func writtenByGyre(path string) bool {
	r, err := openChain(path)
	if err != nil {
		return false
	}
	defer r.Close()
	return r.byGyre()
}

// checkWritable finds out, before any time is spent on warm-up, whether dir or its nearest existing parent takes files.
func checkWritable(dir string) error {
	for parent := dir; ; parent = filepath.Dir(parent) {
		probe, err := os.MkdirTemp(parent, ".gyre-")
		if err == nil {
			return os.Remove(probe)
		}
		if !errors.Is(err, os.ErrNotExist) || parent == filepath.Dir(parent) {
			return fmt.Errorf("cannot write a run to %s: %w: choose another directory", dir, errors.Unwrap(err))
		}
	}
}

// claim makes dir ready for a new run.
func claim(dir string, replace bool) error {
	earlier, err := earlierRun(dir, replace)
	if err != nil {
		return err
	}
	for _, path := range earlier {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return os.MkdirAll(dir, 0o777)
}

// claimFresh makes the first of gyre-run, gyre-run-2, ... that does not exist.
func claimFresh() (string, error) {
	const stem = "gyre-run"
	for dir, n := stem, 2; ; dir, n = stem+"-"+strconv.Itoa(n), n+1 {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, os.ErrExist) {
			return dir, err
		}
	}
}
