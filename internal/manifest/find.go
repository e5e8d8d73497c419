package manifest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// finder lists the files under some paths, each once.
type finder struct {
	*Options
	named   []string
	found   []Found
	seen    map[string]bool
	patches patchIndex
	// Links are followed last, so that what has a path of its own is known by that.
	links []func()
}

// Find lists the files that paths name, and those in their folders that may be manifests.
func (o *Options) Find(paths []string) []Found {
	f := finder{Options: o, seen: map[string]bool{}, patches: patchIndex{}}
	for _, path := range paths {
		f.named = append(f.named, filepath.Clean(path))
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == StdinName:
			f.add(Found{Path: StdinFile, open: func() (io.ReadCloser, error) { return io.NopCloser(o.Stdin), nil }})
		case f.Excludes(".", path):
		case err != nil || !info.IsDir():
			f.addFile(Found{Path: filepath.Clean(path)})
		default:
			f.walk(path, path)
		}
		for ; len(f.links) > 0; f.links = f.links[1:] {
			f.links[0]()
		}
	}
	return f.found
}

func (f *finder) add(s Found) {
	if !f.seen[s.Path] {
		f.seen[s.Path], f.found = true, append(f.found, s)
	}
}

func (f *finder) addFile(s Found) {
	s.patch, s.open = f.patches.lists(s.Path), opening(s.Path)
	f.add(s)
}

// Holding returns the file with other content than it has on disk.
func (s Found) Holding(content []byte) Found {
	s.open, s.held = inMemory(content, nil), true
	return s
}

// walk follows links, as a user who looks at the folder would, but enters no folder twice.
func (f *finder) walk(root, folder string) {
	resolved, _ := filepath.EvalSymlinks(folder)
	if resolved, _ = filepath.Abs(resolved); f.seen[resolved+"/"] {
		return
	}
	f.seen[resolved+"/"] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		f.add(Found{Path: folder, open: inMemory(nil, err)})
	}
	for _, entry := range entries {
		path, mode := filepath.Join(folder, entry.Name()), entry.Type()
		if mode&fs.ModeSymlink == 0 {
			f.visit(root, path, mode, false)
			continue
		}
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode()
		}
		f.links = append(f.links, func() { f.visit(root, path, mode, true) })
	}
}

var errTestData = errors.New("a folder of test data is not judged; if it is deployed, name it as a PATH, and if not, --exclude it")

func (f *finder) visit(root, path string, mode fs.FileMode, link bool) {
	switch name := filepath.Base(path); {
	case isToolFolder(path) || f.Excludes(root, path):
	case mode.IsDir() && name == "testdata" && !f.TestData:
		if !slices.Contains(f.named, path) && holdsManifest(path) {
			f.add(Found{Path: path, Walked: true, open: inMemory(nil, errTestData)})
		}
	case mode.IsDir():
		f.walk(root, path)
	// An editor's lock and macOS's resource fork are named after the file that they belong to.
	case strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".#"):
	case (mode.IsRegular() || mode&fs.ModeSymlink != 0) && MayBeManifest(name):
		f.addFile(Found{Path: path, Walked: true, Link: link})
	}
}

// isToolFolder reports one that a tool fills. A vendor folder other than Go's often holds what is deployed.
func isToolFolder(path string) bool {
	name := filepath.Base(path)
	// A mounted ConfigMap keeps a second copy of its files under "..data".
	return slices.Contains([]string{".git", "node_modules", ".terraform", ".terragrunt-cache"}, name) || strings.HasPrefix(name, "..") ||
		name == "vendor" && FirstPresent(path, "modules.txt") != ""
}

func holdsManifest(folder string) bool {
	return errors.Is(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if MayBeManifest(filepath.Base(path)) {
			if text, _ := ReadFile(path); bytes.Contains(text, []byte("apiVersion")) {
				return errTestData
			}
		}
		return nil
	}), errTestData)
}

// MayBeManifest goes by a file's name.
func MayBeManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) || slices.Contains(KustomizationNames, name)
}

// Excludes matches a glob against the path as given, the path below its root, and the base name.
func (o *Options) Excludes(root, path string) bool {
	if len(o.Exclude) == 0 {
		return false
	}
	below, _ := filepath.Rel(root, path)
	return slices.ContainsFunc(o.Exclude, func(glob string) bool {
		glob = filepath.ToSlash(filepath.Clean(glob))
		return slices.ContainsFunc([]string{filepath.Clean(path), below, filepath.Base(path)}, func(name string) bool {
			name = filepath.ToSlash(name)
			return name != "." && (doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name))
		})
	})
}

// CheckGlobs reports the first malformed glob.
func CheckGlobs(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			return errors.New("--exclude " + glob + " is not a valid glob")
		}
	}
	return nil
}
