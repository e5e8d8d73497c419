// Package repository finds what a folder deploys: plain files, charts, overlays, and what Argo CD and Flux make of
// them. Each is counted once, in the form in which it is deployed.
package repository

import (
	"cmp"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"

	"headroom/internal/config"
	"headroom/internal/manifest"
	"headroom/internal/parallel"
	"headroom/internal/render"
)

// Options say how to read.
type Options struct {
	manifest.Options
	// For the paths that are charts.
	Release     string
	Values, Set []string

	// Its targets are read from the folder TargetsFrom, which is by default its own.
	Config      *config.Config
	TargetsFrom string

	// Edited holds, by real path, what some files would hold after a fix.
	Edited map[string][]byte
	// Only limits rendering to what is built on one of these real paths, and leaves out what was named.
	Only []string
}

// HasChartFlags reports whether anything is set that only a chart takes.
func (o *Options) HasChartFlags() bool { return o.Release != "" || len(o.Values)+len(o.Set) > 0 }

// reader is one reading of some paths.
type reader struct {
	Options
	render.Renderer
	folders []string // the real paths of those that were named
	// What all that was found holds, for what a tree does not hold itself.
	everywhere store
	// By folder, whether a chart may hold objects of Argo CD or Flux.
	deploying parallel.Memo[string, bool]
	builds    parallel.Once[string, *render.Output]   // by folder, of those that nothing changes
	checkouts parallel.Once[string, checkout]         // by folder
	named     parallel.Once[string, []*manifest.File] // the files that were named, by path
}

// Read returns what some paths deploy. Whatever goes wrong is in the files' Errors and Skipped.
func Read(paths []string, options Options) (files []*manifest.File) {
	for _, s := range read(paths, options) {
		files = append(files, s.files...)
	}
	return files
}

// ReadWith returns what some paths deploy, and what others deploy around them. A named file that the others deploy is
// taken in that form, which may have another name or namespace, so that it is not counted twice.
func ReadWith(paths, with []string, options Options) (judged, counted []*manifest.File) {
	quiet, named := options, map[string]bool{}
	quiet.Progress = nil
	around := read(with, quiet)
	for _, path := range paths {
		if len(around) > 0 && manifest.FirstPresent(path, "") != "" {
			named[render.Real(path)] = true
		}
	}
	// The named files that hold a file of a source, or the deployer of that.
	holders := func(s *source, f *manifest.File) []string {
		if len(named) == 0 {
			return nil
		}
		all := []string{render.Real(f.Name)}
		if s.parent != nil {
			all = append(all, render.Real(s.at.File))
		}
		return slices.DeleteFunc(all, func(path string) bool { return !named[path] })
	}
	taken := map[string]bool{}
	for _, s := range around {
		for _, f := range s.files {
			for _, path := range holders(s, f) {
				taken[path] = taken[path] || s.Name != ""
			}
		}
	}
	judged = Read(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return taken[render.Real(path)] }), options)
	for _, s := range around {
		for _, f := range s.files {
			if slices.ContainsFunc(holders(s, f), func(path string) bool { return taken[path] }) {
				judged = append(judged, f)
			} else {
				counted = append(counted, f)
			}
		}
	}
	return judged, counted
}

func read(paths []string, options Options) []*source {
	if len(paths) == 0 {
		return nil
	}
	defer silence()()
	r := &reader{Options: options}
	r.Renderer.Edited, r.Show = options.Edited, showing(paths)
	for {
		// A chart can hide a deployer in an archive or in its values. Then all is read again, though helm runs only for what is new.
		deployed, again := r.deployed(paths), false
		for _, s := range deployed {
			if r.isLeaf(s) && len(deployersOf([]*source{s})) > 0 {
				r.deploying.Store(s.release.Chart.Folder, true)
				again = true
			}
		}
		if !again {
			r.settleProblems(deployed)
			return deployed
		}
	}
}

// deployed returns the sources that some paths deploy, with their files.
func (r *reader) deployed(paths []string) []*source {
	r.folders, r.everywhere = nil, nil
	found := r.discover(paths)
	// An app of apps must be rendered to know what else is deployed. Other charts wait until it is known that they are.
	parallel.Each(slices.DeleteFunc(slices.Clone(found), r.isLeaf), r.produce)
	for _, s := range found {
		r.everywhere.add(s)
	}
	deployed := r.outermost(parallel.Map(found, r.grow))
	leaves := slices.DeleteFunc(slices.Clone(deployed), func(s *source) bool { return s.done || r.Only != nil && !r.needed(s) })
	parallel.Each(leaves, func(s *source) {
		if r.Progress != nil {
			defer r.Progress(len(leaves))
		}
		r.produce(s)
	})
	return deployed
}

func (r *reader) needed(s *source) bool {
	return slices.ContainsFunc(s.uses, func(used string) bool {
		return slices.ContainsFunc(r.Only, func(path string) bool { return render.Within(used, path) })
	})
}

// showing gives paths as the user gave them: from the working directory, unless all were absolute.
func showing(paths []string) func(string) string {
	if !slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }) {
		return func(path string) string { return path }
	}
	here := render.Real(".")
	return func(path string) string {
		relative, _ := filepath.Rel(here, path)
		return cmp.Or(relative, path)
	}
}

// silence drops the notes on deprecated fields that Kustomize prints by itself.
func silence() (restore func()) {
	stderr, logs := os.Stderr, log.Writer()
	os.Stderr = nil
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logs)
	}
}

// settleProblems adds those that only the whole shows, and keeps each once, though several overlays may share it.
func (r *reader) settleProblems(sources []*source) {
	told, used := manifest.Told{}, map[string]bool{}
	for _, s := range sources {
		for _, path := range s.uses {
			used[path] = true
		}
	}
	for _, s := range sources {
		if s.guessed && r.isLeaf(s) {
			r.tellOfValues(s, used)
		}
		for _, f := range s.files {
			s.hide(f.Skipped)
			s.hide(f.Errors)
			f.Skipped, f.Errors = told.Untold(f.Skipped), told.Untold(f.Errors)
		}
	}
}

// Check reports flags that none of some paths can take.
func (o *Options) Check(paths []string) error {
	charts := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return manifest.FirstPresent(path, render.ChartFile) == "" })
	switch {
	case o.HasChartFlags() && len(charts) == 0:
		return errors.New("--values, --set and --release are for a PATH that is itself a Helm chart, and none is; for a chart within a folder, add a target to headroom.yaml")
	case o.Release != "" && len(charts) > 1:
		return errors.New("--release names one release, and several PATHs are charts; add a target for each to headroom.yaml")
	}
	return manifest.CheckGlobs(o.Exclude)
}
