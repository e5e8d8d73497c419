package repository

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"headroom/internal/manifest"
	"headroom/internal/render"
)

// layout is what a walk found.
type layout struct {
	*reader
	reals map[string]string // by folder as given
}

func (l layout) realFolder(folder string) string {
	if _, known := l.reals[folder]; !known {
		l.reals[folder] = render.Real(folder)
	}
	return l.reals[folder]
}

// discover lists all that may be deployed by itself, in the order of the paths.
func (r *reader) discover(paths []string) []*source {
	for _, path := range paths {
		if render.IsFolder(path) {
			r.folders = append(r.folders, render.Real(path))
		}
	}
	l, found := layout{r, map[string]string{}}, r.Find(paths)
	charts := map[string]bool{}
	for _, f := range found {
		if f.Walked && filepath.Base(f.Path) == render.ChartFile {
			charts[filepath.Dir(f.Path)] = true
		}
	}
	var sources []*source
	for _, f := range found {
		if s := l.classify(f, charts); s != nil {
			sources = append(append(sources, s), r.environments(s)...)
		}
	}
	return r.withoutBases(r.withTargets(sources))
}

// partOfChart returns the first step from the nearest chart around a path, or "" outside of any.
func partOfChart(path string, charts map[string]bool) (part string) {
	for ; len(charts) > 0 && filepath.Dir(path) != path; path = filepath.Dir(path) {
		if step := filepath.Base(path); charts[filepath.Dir(path)] && (part == "" || step == "templates") {
			part = step
		}
	}
	return part
}

func (l layout) classify(f manifest.Found, charts map[string]bool) *source {
	if !f.Walked {
		return &source{plain: []manifest.Found{f}, named: true, path: render.Real(f.Path)}
	}
	name, folder, part := filepath.Base(f.Path), l.realFolder(filepath.Dir(f.Path)), partOfChart(f.Path, charts)
	named := slices.Contains(l.folders, folder) && l.Only == nil
	switch {
	case part == "templates" || part == "crds":
		return nil
	case name == render.ChartFile:
		return l.foundChart(folder, named)
	case slices.Contains(manifest.KustomizationNames, name) && l.Kustomization(folder) != nil:
		return l.overlay(folder, named)
	}
	s := &source{plain: []manifest.Found{f}, path: filepath.Join(folder, name), stray: part != ""}
	if f.Link {
		s.path = render.Real(f.Path)
	}
	s.Root, s.at = filepath.Dir(f.Path), manifest.Place{File: f.Path, Line: 1}
	s.stray = s.stray || named && l.Kustomization(folder) != nil
	return s
}

// newRelease returns a source for a chart, which nothing deploys yet.
func (r *reader) newRelease(chart *render.Chart, name, namespace string) *source {
	s := &source{namespace: cmp.Or(namespace, r.Namespace), uses: r.ChartFolders(chart)}
	if name == "" {
		name = normalize(chart.Name)
		s.DefaultRelease = name
	}
	s.release = &render.Release{Chart: chart, Name: name, Namespace: s.namespace}
	s.Name, s.Root = "chart "+r.Show(chart.Folder), r.Show(chart.Folder)
	s.at = manifest.Place{File: r.Show(filepath.Join(chart.Folder, render.ChartFile)), Line: 1}
	return s
}

func (s *source) addValuesFile(path string) {
	s.release.Values, s.uses = append(s.release.Values, render.Values{Path: path}), append(s.uses, path)
}

func (r *reader) foundChart(folder string, named bool) *source {
	chart := r.Chart(folder)
	if chart == nil || chart.Library {
		return nil
	}
	if !named || !r.HasChartFlags() {
		s := r.newRelease(chart, "", "")
		s.path, s.named, s.release.Named, s.guessed = folder, named, named, true
		return s
	}
	s := r.newRelease(chart, r.Release, "")
	s.path, s.named, s.release.Named = folder, true, true
	for _, path := range r.Values {
		s.addValuesFile(render.Real(path))
	}
	for _, text := range r.Set {
		s.release.Set = append(s.release.Set, render.Setting{Text: text})
	}
	return s
}

func (r *reader) overlay(folder string, named bool) *source {
	b := &render.Build{Folder: folder, Named: named}
	s := &source{builds: []*render.Build{b}, path: folder, uses: r.Uses(b), named: named}
	s.Name, s.Root, s.at = "overlay "+r.Show(folder), r.Show(folder), manifest.Place{File: r.Show(r.Kustomization(folder).Path), Line: 1}
	return s
}

// withoutBases leaves out what another source includes, so that it is not rendered for nothing.
func (r *reader) withoutBases(sources []*source) []*source {
	included := map[string]bool{}
	for _, s := range sources {
		for _, path := range s.uses {
			included[path] = included[path] || path != s.path
		}
	}
	// Charts and kustomizations that include each other all stay, so that their failure is told.
	reached := map[string]bool{}
	for _, s := range sources {
		for _, path := range s.uses {
			reached[path] = reached[path] || !included[s.path]
		}
	}
	sources = slices.DeleteFunc(sources, func(s *source) bool { return s.path != "" && included[s.path] && reached[s.path] && !s.stays() })
	for _, s := range sources {
		if len(s.builds) > 0 && r.Kustomization(s.builds[0].Folder).IsComponent() && !s.named {
			s.builds = nil
			s.skip(s.at, "this component is not judged, since nothing here includes it")
		}
	}
	return sources
}

// stays reports a source that is judged as it is, whatever else includes it.
func (s *source) stays() bool { return s.path == "" || s.named && !s.guessed }

// valuesBeside names the files in a chart that look like an environment's values.
func (r *reader) valuesBeside(chart string) (names []string) {
	entries, _ := os.ReadDir(chart)
	for _, entry := range entries {
		name := entry.Name()
		stem := strings.TrimSuffix(strings.TrimSuffix(name, ".yaml"), ".yml")
		if stem != name && stem != "values" && strings.Contains(stem, "values") && !r.Excludes(".", r.Show(filepath.Join(chart, name))) {
			names = append(names, name)
		}
	}
	return names
}

// environments returns a release for each such file of an app of apps. That chart is installed from outside, so nothing
// in the repository names its values, and all else hangs on them.
func (r *reader) environments(found *source) (sources []*source) {
	if !found.guessed || found.named || r.isLeaf(found) {
		return nil
	}
	for _, name := range r.valuesBeside(found.path) {
		s := r.newRelease(found.release.Chart, "", "")
		s.addValuesFile(filepath.Join(found.path, name))
		environment := strings.Trim(strings.Replace(strings.TrimSuffix(name, filepath.Ext(name)), "values", "", 1), "-_.")
		s.path, s.guessed, s.Name, s.Root = found.path, true, s.Name+" with "+name, filepath.Join(s.Root, environment)
		sources = append(sources, s)
	}
	return sources
}

// tellOfValues names those beside a chart that was judged without them.
func (r *reader) tellOfValues(s *source, used map[string]bool) {
	unused := slices.DeleteFunc(r.valuesBeside(s.path), func(name string) bool { return used[filepath.Join(s.path, name)] })
	if len(unused) > 0 && !s.named {
		s.skip(s.at, fmt.Sprintf("%s is not judged with %s, since nothing here says where that is deployed; add a target to headroom.yaml, such as {path: %s, values: [%s]}",
			s.Name, strings.Join(unused, ", "), filepath.ToSlash(s.Root), unused[0]))
	}
}
