package stan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"os"
	"path/filepath"
)

// A key names a cache entry by all that went into it.
type key struct{ hash hash.Hash }

func newKey() key { return key{sha256.New()} }

func (k key) add(parts ...string) {
	for _, part := range parts {
		fmt.Fprintf(k.hash, "%d:%s", len(part), part)
	}
}

func (k key) String() string { return hex.EncodeToString(k.hash.Sum(nil)[:16]) }

func cacheRoot(dir string) (string, error) {
	if dir == "" {
		dir = os.Getenv("GYRE_CACHE")
	}
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w: set GYRE_CACHE to a directory for compiled models", err)
		}
		dir = filepath.Join(user, "gyre")
	}
	return filepath.Abs(filepath.Join(dir, "stan"))
}

// ensure makes the directory entry with build, unless it exists. An entry appears whole, by one rename, so concurrent
// and interrupted builds need no lock: the first to finish wins.
func ensure(entry string, build func(dir string) error) error {
	if exists(entry) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(entry), 0o777); err != nil {
		return fmt.Errorf("%w: set GYRE_CACHE to a directory for compiled models", err)
	}
	dir, err := os.MkdirTemp(filepath.Dir(entry), "building-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := build(dir); err != nil {
		return err
	}
	if err := os.Rename(dir, entry); err != nil && !exists(entry) {
		return err
	}
	return nil
}
