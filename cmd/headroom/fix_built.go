package main

import (
	"maps"
	"slices"

	"headroom/internal/audit"
	"headroom/internal/manifest"
	"headroom/internal/render"
	"headroom/internal/repository"
)

// built reads what some folders would deploy after the edits.
func (f *inputFlags) built(folders []string, edited map[string][]byte, only []string) *audit.Input {
	options := f.resolved
	options.KeepText, options.Edited, options.Only = false, edited, only
	// The edited file may itself lie among test data, with its overlays.
	options.TestData = only != nil
	return &audit.Input{Files: repository.Read(folders, options), Tables: f.rules.Knowledge()}
}

// withdrawHarmful takes back the edits that must not be written, and returns by real path those of the others that may
// change what is rendered or reported.
func (f *inputFlags) withdrawHarmful(fixes []audit.Fix) map[string][]byte {
	pending, edited := map[string]*audit.Fix{}, map[string][]byte{}
	for i := range fixes {
		if fix := &fixes[i]; fix.Content != nil && fix.File.Name != manifest.StdinFile {
			if path := render.Real(fix.File.Name); pending[path] != nil {
				*fix = audit.Fix{File: fix.File} // a second name of one file
			} else if err := repository.Writable(fix.File.Name, f.paths); err != nil {
				fix.Withdraw(err.Error())
			} else {
				pending[path], edited[path] = fix, fix.Content
			}
		}
	}
	if len(edited) == 0 {
		return nil
	}
	around, only := repository.Around(f.paths), slices.Collect(maps.Keys(edited))
	before := f.built(around, nil, only)
	if !slices.ContainsFunc(before.Files, (*manifest.File).Rendered) {
		// An edit can then only move the line of a problem.
		maps.DeleteFunc(edited, func(path string, _ []byte) bool {
			return len(pending[path].File.Skipped)+len(pending[path].File.Errors) == 0
		})
		return edited
	}
	for again := true; again; {
		again = false
		for _, worse := range audit.Worsened(f.rules, before, f.built(around, edited, only)) {
			for _, path := range worse.Suspects {
				if edited[path] != nil {
					pending[path].Withdraw(worse.Reason)
					delete(edited, path)
					again = true
				}
			}
		}
	}
	return edited
}

// problemsOf returns those of the files as they are, but for a chart or an overlay those of what it renders.
func problemsOf(files, built *audit.Input) (skipped, failures []manifest.Problem) {
	skipped, failures = built.Problems()
	for _, f := range files.Files {
		if !f.Walked {
			skipped, failures = append(skipped, f.Skipped...), append(failures, f.Errors...)
		}
	}
	return skipped, failures
}
