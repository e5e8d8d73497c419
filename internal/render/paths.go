package render

import (
	"os"
	"path/filepath"
	"strings"
)

// Real returns a path made absolute, with its links resolved where it exists.
func Real(parts ...string) string {
	path, _ := filepath.Abs(filepath.Join(parts...))
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Within reports whether a path is a folder, or lies below it.
func Within(folder, path string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return found && (rest == "" || rest[0] == filepath.Separator)
}

// IsFolder reports whether a path leads to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Resolve returns the path of a reference in a folder.
func Resolve(folder, reference string) string {
	if filepath.IsAbs(reference) {
		return Real(reference)
	}
	return Real(folder, reference)
}
