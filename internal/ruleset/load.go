// Package ruleset makes an engine from a config file and folders of rules, and keeps it current as they change.
package ruleset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/policies"
)

// DefaultConfig is read from the working directory, if it is there and no other is named.
const DefaultConfig = "headroom.yaml"

// Sources says where the config and the custom rules are.
type Sources struct {
	Config   string
	Policies []string
}

// snapshot is the content of the sources at one time.
type snapshot struct {
	config policies.File
	rego   []policies.File
	data   []engine.DataFile
	// The config was written for other rules, so it may name some that are not here.
	lenient bool
}

func (s snapshot) equal(other snapshot) bool {
	return s.config == other.config && slices.Equal(s.rego, other.rego) && slices.Equal(s.data, other.data)
}

// Load makes an engine. options need not have Custom or Config.
func (s Sources) Load(options engine.Options) (*engine.Engine, error) {
	content, err := s.read()
	if err != nil {
		return nil, err
	}
	return content.compile(options)
}

func (s Sources) read() (content snapshot, err error) {
	content.config, err = readFile(s.Config)
	if s.Config == "" {
		if content.config, err = readFile(DefaultConfig); errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil {
		return content, err
	}
	configInfo, _ := os.Stat(s.Config)
	err = s.walk(func(folder, path string) error {
		if !isRego(path) && !isData(path) {
			return nil
		} else if info, _ := os.Stat(path); os.SameFile(info, configInfo) {
			return nil
		}
		file, err := readFile(path)
		if isData(path) && errors.Is(err, errTooLarge) {
			err = nil // the engine refuses it, if a rule needs the data
		}
		within, _ := filepath.Rel(folder, path) // it lies in the folder
		content.add(file, filepath.ToSlash(within))
		return err
	})
	return content, err
}

// add takes a file, and its path within the folder of rules. It passes over one that is neither Rego nor data.
func (s *snapshot) add(file policies.File, within string) {
	switch folder, _ := path.Split(policies.Unflatten(within)); {
	case isRego(within):
		s.rego = append(s.rego, file)
	case isData(within):
		s.data = append(s.data, engine.DataFile{File: file, Folder: folder})
	}
}

func isData(name string) bool {
	return slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)) && filepath.Base(name) != DefaultConfig
}

// A mounted ConfigMap keeps a second copy of everything in a hidden folder.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func isRego(name string) bool { return strings.HasSuffix(name, ".rego") && !policies.IsTest(name) }

func (s snapshot) compile(options engine.Options) (*engine.Engine, error) {
	var err error
	if options.Config, err = config.Parse(s.config.Name, []byte(s.config.Text)); err != nil {
		return nil, err
	}
	options.Custom, options.Data = s.rego, s.data
	if s.lenient {
		if err := dropUnknownRules(options); err != nil {
			return nil, err
		}
	}
	return engine.New(options)
}

var errTooLarge = errors.New("larger than the limit of 1 MiB")

func readFile(path string) (policies.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return policies.File{}, err
	}
	defer file.Close()
	// A byte order mark says that the rest is UTF-16, as PowerShell writes it, or UTF-8.
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, engine.MostFileBytes+1))
	if len(text) > engine.MostFileBytes {
		err = fmt.Errorf("%s: %w", path, errTooLarge)
	}
	return policies.File{Name: path, Text: string(text)}, err
}

// Files returns the files in the folders of rules that keep selects.
func (s Sources) Files(keep func(name string) bool) (files []policies.File, err error) {
	err = s.walk(func(_, path string) error {
		if !keep(path) {
			return nil
		}
		file, err := readFile(path)
		files = append(files, file)
		return err
	})
	return files, err
}

// walk visits each file in the folders of rules once, unless it is hidden.
func (s Sources) walk(visit func(folder, path string) error) error {
	seen := map[string]bool{}
	for _, folder := range s.Policies {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return fmt.Errorf("--policies %s is not a folder", folder)
		}
		if err := walkFolder(folder, 0, seen, func(path string) error { return visit(folder, path) }); err != nil {
			return err
		}
	}
	return nil
}

func walkFolder(folder string, depth int, seen map[string]bool, visit func(path string) error) error {
	const deepest = 16
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	} else if depth > deepest {
		return fmt.Errorf("%s lies more than %d folders deep; does a link lead back to its own folder?", folder, deepest)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch info, statErr := os.Stat(path); {
		case isHidden(entry.Name()) || seen[path]:
		case statErr == nil && info.IsDir():
			err = walkFolder(path, depth+1, seen, visit)
		default:
			seen[path], err = true, visit(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
