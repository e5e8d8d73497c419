package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// replaceFile writes a whole file or nothing. It keeps the file's mode and owner, and writes through a link.
func replaceFile(path string, content []byte) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return maybe.WriteFile(path, content, 0o644)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return replaceKeepingOwner(path, content, info)
}
