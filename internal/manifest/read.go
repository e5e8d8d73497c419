// Package manifest reads YAML and JSON files as kubectl does, knows the line of every field, and edits files in place.
package manifest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"headroom/internal/object"
	"headroom/internal/parallel"
)

// The limits on input, each far above anything in real use.
const (
	maxFileBytes  = 64 << 20
	maxDepth      = 200
	maxAliasBytes = 4 << 20 // what aliases may add to one document
	// What they may add to all documents together, beyond this many times the size of each.
	maxAllAliasBytes, freeAliasTimes = 32 << 20, 8
)

// StdinName is the path that means standard input, and StdinFile its name in reports.
const (
	StdinName = "-"
	StdinFile = "<stdin>"
)

// Options say how to read.
type Options struct {
	// TestData searches the folders named testdata too.
	TestData  bool
	Namespace string   // of objects that name none
	Exclude   []string // globs
	// Lenient passes over a named file that is broken but no manifest, as over one that is found in a folder.
	Lenient bool
	Stdin   io.Reader
	// Reads selects the kinds to decode. Others are only counted.
	Reads func(apiVersion, kind string) bool
	// Progress is told of each file that has been read, from any goroutine.
	Progress func(total int)
	// KeepText is needed for editing.
	KeepText bool
	// Earlier holds files that were read with the same Reads, so that they need not be read again.
	Earlier Earlier
}

// File is what was found in one file, or in one piece of rendered output.
type File struct {
	Name      string
	Documents []*Document
	Others    int // Kubernetes objects of kinds that are not read
	// The objects of Argo CD and Flux.
	Deployers []Value
	Skipped   []Problem
	Errors    []Problem
	// What deploys the file. It is nil for one that was named.
	Source *Source
	// The real paths of what it was rendered from: of its own file, or of all of a source that failed.
	From []string

	Found
	namespace      string // of its objects that name none
	origin         Origin // nil unless it was rendered
	original, text []byte // before and after decoding
	// What aliases have added to it, and to the files that are read with it.
	aliases *atomic.Int64
}

// Source is something that is deployed as a whole: a folder of files, an overlay, a release or an Application.
type Source struct {
	// For findings. It is empty for plain files.
	Name string
	// The path of what deploys it in the end. Sources of one root run together.
	Root string
	// The cluster that a target or a destination names.
	Cluster string
	// Argo CD or Flux deploys it: to Cluster, or without one to their own.
	Managed bool
	// The name of a release that is named after its chart.
	DefaultRelease string
}

// Found is a file to read.
type Found struct {
	Path   string
	Walked bool // found in a folder, so it may be anything
	Link   bool // found as a symbolic link

	patch bool // a kustomization lists it as a patch
	held  bool // it has other content than on disk
	open  func() (io.ReadCloser, error)
}

// Read reads files, folders and standard input as they are. Whatever goes wrong is in the files' Errors.
func Read(paths []string, options Options) []*File { return options.ReadFound(options.Find(paths)) }

// ReadFound reads files side by side.
func (o *Options) ReadFound(found []Found) []*File {
	aliases := new(atomic.Int64)
	return parallel.Map(found, func(s Found) *File {
		if o.Progress != nil {
			defer o.Progress(len(found))
		}
		if f := o.Earlier.copyOf(s, o.Namespace); f != nil {
			return f
		}
		return o.read(&File{Name: s.Path, Found: s, namespace: o.Namespace, aliases: aliases})
	})
}

// Parse reads a manifest that is in memory.
func Parse(name string, content []byte, options Options) *File {
	return options.ReadRendered(name, content, nil)
}

// ReadRendered reads what a chart or a kustomization made of a file.
func (o *Options) ReadRendered(name string, content []byte, origin Origin) *File {
	return o.read(&File{Name: name, Found: Found{open: inMemory(content, nil)}, origin: origin, aliases: new(atomic.Int64)})
}

// Rendered reports output of a chart or a kustomization.
func (f *File) Rendered() bool { return f.origin != nil }

func (f *File) placeOfLine(line int) Place {
	if f.origin != nil {
		return f.origin(gjson.Result{}, nil)
	}
	return Place{File: f.Name, Line: line}
}

func (o *Options) read(f *File) *File {
	var text []byte
	original, err := readLimited(f.open)
	if err == nil {
		text, err = decode(original)
	}
	if err != nil {
		f.unreadable(original, err, f.Walked || o.Lenient)
		return f
	}
	if f.Walked && !bytes.Contains(text, []byte("kind")) && !bytes.Contains(text, []byte("apiVersion")) {
		return f
	}
	if o.KeepText {
		f.original, f.text = original, text
	}
	r := &reading{Options: o, file: f}
	readEach(r, split(text), (*reading).readChunk)
	f.Documents, f.Others, f.Deployers, f.Skipped, f.Errors = r.documents, r.others, r.deployers, slices.Compact(r.skipped), r.errors
	return f
}

// unreadable is an error, except in a file that was merely found and whose start shows no manifest.
func (f *File) unreadable(start []byte, err error, found bool) {
	pathError, unopened := errors.AsType[*fs.PathError](err)
	if unopened {
		err = pathError.Err
	}
	problems := []Problem{f.placeOfLine(1).Problem(err.Error())}
	switch {
	case errors.Is(err, errTestData), unopened && f.Walked && errors.Is(err, fs.ErrNotExist): // a link to nothing
		f.Skipped = problems
	case unopened || !found || patterns().apiVersion.Match(bytes.ReplaceAll(start, []byte{0}, nil)):
		f.Errors = problems
	}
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
