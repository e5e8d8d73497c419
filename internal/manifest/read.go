// Package manifest reads YAML and JSON files as kubectl does, knows the line of every field, and edits files in place.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"headroom/internal/object"
	"headroom/internal/parallel"
)

// The limits on input, each far above anything in real use.
const (
	maxFileBytes  = 64 << 20
	maxDepth      = 200
	maxAliasBytes = 4 << 20 // what aliases may add to one document
)

// StdinName is the path that means standard input, and StdinFile its name in reports.
const (
	StdinName = "-"
	StdinFile = "<stdin>"
)

// Options say how to read.
type Options struct {
	Namespace string   // of objects that name none
	Exclude   []string // globs
	// Render makes a path that is a Helm chart or a Kustomize root be rendered. Values are passed to helm.
	Render bool
	Values []string
	Stdin  io.Reader
	// Reads selects the kinds to decode. Others are only counted.
	Reads func(apiVersion, kind string) bool
	// Progress is told of each file that has been read, from any goroutine.
	Progress func(total int)
	// KeepText is needed for editing.
	KeepText bool
}

// Problem is something that could not be judged.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// File is what was found in one file.
type File struct {
	Name      string
	Documents []*Document
	Others    int // Kubernetes objects of kinds that are not read
	Skipped   []Problem
	Errors    []Problem

	source
	original, text []byte // before and after decoding
}

// source is a file to read.
type source struct {
	path     string
	walked   bool // found in a folder, so it may be anything
	rendered bool
	patch    bool // a kustomization lists it as a patch
	open     func() (io.ReadCloser, error)
}

// Read reads files, folders and standard input. Whatever goes wrong is in the files' Errors.
func Read(paths []string, options Options) []*File {
	sources := options.find(paths)
	return parallel.Map(sources, func(s source) *File {
		if options.Progress != nil {
			defer options.Progress(len(sources))
		}
		return options.read(s)
	})
}

// Parse reads a manifest that is in memory.
func Parse(name string, content []byte, options Options) *File {
	return options.read(source{path: name, open: inMemory(content, nil)})
}

func inMemory(content []byte, err error) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), err }
}

func (o *Options) read(s source) *File {
	f := &File{Name: s.path, source: s}
	original, err := readLimited(s)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		f.Errors = []Problem{{f.Name, 1, err.Error()}}
		return f
	}
	// As in kubectl, a byte order mark selects UTF-16, and bytes that are not UTF-8 are replaced.
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), original)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		f.Errors = []Problem{{f.Name, 1, "the file is binary, or UTF-16 without a byte order mark; save it as UTF-8"}}
		return f
	}
	if s.walked && !bytes.Contains(text, []byte("kind")) && !bytes.Contains(text, []byte("apiVersion")) {
		return f
	}
	if o.KeepText {
		f.original, f.text = original, text
	}
	for _, part := range parallel.Map(split(text), func(c chunk) *reading { return o.readChunk(f, c) }) {
		f.Documents, f.Others = append(f.Documents, part.documents...), f.Others+part.others
		f.Skipped, f.Errors = append(f.Skipped, part.skipped...), append(f.Errors, part.errors...)
	}
	f.Skipped = slices.Compact(f.Skipped)
	return f
}

func readLimited(s source) ([]byte, error) {
	tooLarge := fmt.Errorf("the file is larger than the limit of %d MiB; split it, or leave it out with --exclude", maxFileBytes>>20)
	reader, err := s.open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var content bytes.Buffer
	if file, isFile := reader.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
			return nil, tooLarge
		} else if err == nil {
			content.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err = content.ReadFrom(io.LimitReader(reader, maxFileBytes+1)); content.Len() > maxFileBytes {
		return nil, tooLarge
	}
	return content.Bytes(), err
}

// Objects returns the objects of all the files.
func Objects(files []*File) (objects []*object.Object) {
	for _, f := range files {
		for _, d := range f.Documents {
			objects = append(objects, d.Object)
		}
	}
	return objects
}

// Failure returns the files' errors as one, or nil.
func Failure(files []*File) error {
	var all []error
	for _, f := range files {
		for _, p := range f.Errors {
			all = append(all, fmt.Errorf("%s:%d: %s", p.File, p.Line, p.Message))
		}
	}
	return errors.Join(all...)
}
