package repository

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"headroom/internal/config"
	"headroom/internal/manifest"
	"headroom/internal/render"
)

// withTargets puts the targets that lie in the named folders in place of what was found there.
func (r *reader) withTargets(found []*source) []*source {
	if r.Config == nil || len(r.Config.Targets) == 0 {
		return found
	}
	from := cmp.Or(r.TargetsFrom, filepath.Dir(r.Config.File))
	var targets []*source
	replaced, plain := map[*source]bool{}, []config.Target{}
	for _, t := range r.Config.Targets {
		path := render.Resolve(from, t.Path)
		if r.TargetsFrom != "" && !exists(path) {
			continue // it is newer than that checkout
		}
		// Flags say more than the config.
		flagged := r.HasChartFlags() && slices.Contains(r.folders, path)
		if r.Chart(path) == nil && r.Kustomization(path) == nil && !isForChart(t) && exists(path) {
			plain = append(plain, t)
		} else if slices.ContainsFunc(r.folders, func(folder string) bool { return render.Within(folder, path) }) && !flagged && !r.Excludes(".", r.Show(path)) {
			targets = append(targets, r.target(t, from, path))
			for _, s := range found {
				replaced[s] = replaced[s] || s.path == path
			}
		}
	}
	// A plain folder or file passes its cluster and namespace on to all that is found in it.
	for _, t := range plain {
		path := render.Resolve(from, t.Path)
		inside := slices.DeleteFunc(slices.Clone(found), func(s *source) bool {
			return !render.Within(path, s.path) || slices.ContainsFunc(targets, func(target *source) bool { return target.path == "" && slices.Contains(target.uses, s.path) })
		})
		for _, s := range inside {
			targets, replaced[s] = append(targets, s.placed(t)), true
		}
	}
	return append(slices.DeleteFunc(found, func(s *source) bool { return replaced[s] }), targets...)
}

// placed returns a copy of the source in a target's cluster and namespace.
func (s *source) placed(t config.Target) *source {
	placed := *s
	placed.plain, placed.Cluster, placed.namespace = slices.Clone(s.plain), t.Cluster, cmp.Or(t.Namespace, s.namespace)
	if s.release != nil {
		placed.release = new(*s.release)
		placed.release.Namespace = placed.namespace
	}
	return &placed
}

func isForChart(t config.Target) bool { return t.Release != "" || len(t.Values)+len(t.Set) > 0 }

// Against returns the options for another checkout of some paths, in which the targets lie alike.
func (o Options) Against(paths, others []string) Options {
	if o.Config != nil && len(paths) > 0 {
		way, _ := filepath.Rel(render.Real(paths[0]), render.Real(filepath.Dir(o.Config.File)))
		o.TargetsFrom = filepath.Join(render.Real(others[0]), way)
	}
	return o
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// target returns the source of a target that is a chart or an overlay. The user wrote it, so a fault in it is an error.
func (r *reader) target(t config.Target, from, path string) *source {
	s, at := &source{}, manifest.Place{File: r.Config.File, Line: t.Line}
	var err error
	switch chart := r.Chart(path); {
	case !exists(path):
		err = fmt.Errorf("the target's path %s does not exist", t.Path)
	case chart != nil:
		s = r.newRelease(chart, t.Release, t.Namespace)
		err = r.setValues(s, t, from)
	case isForChart(t):
		err = errors.New("release, values and set are for a target that is a Helm chart, and " + t.Path + " has no " + render.ChartFile)
	default:
		s = r.overlay(path, false)
	}
	s.path, s.named, s.at, s.Cluster, s.namespace = "", true, at, t.Cluster, t.Namespace
	s.Root = filepath.Join(s.Root, strings.Join(t.Values, "+"))
	if err != nil {
		s.release = nil
		s.fail(err)
	}
	return s
}

// setValues looks for each file beside the config, and then in the chart.
func (r *reader) setValues(s *source, t config.Target, from string) error {
	for _, name := range t.Values {
		paths := []string{render.Resolve(from, name), render.Resolve(s.release.Chart.Folder, name)}
		i := slices.IndexFunc(paths, exists)
		if i < 0 {
			return fmt.Errorf("the values file %s is neither beside the config nor in the chart", name)
		}
		s.addValuesFile(paths[i])
	}
	for _, each := range t.Set {
		setting := render.Set(each.Key, each.Value, manifest.Place{File: r.Config.File, Line: each.Line})
		setting.String = each.Quoted
		s.release.Set = append(s.release.Set, setting)
	}
	if t.Release != "" {
		s.Name += " as " + t.Release
	}
	if len(t.Values) > 0 {
		s.Name += " with " + strings.Join(t.Values, ", ")
	}
	return nil
}
