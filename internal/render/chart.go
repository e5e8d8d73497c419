package render

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"headroom/internal/manifest"
)

// ChartFile marks a folder as a chart.
const ChartFile = "Chart.yaml"

// Chart is a Helm chart on disk.
type Chart struct {
	Folder, Name string
	// A library renders nothing by itself.
	Library bool

	dependencies []dependency
}

type dependency struct {
	name, alias string
	folder      string // empty for an archive, and for one that is missing
	vendored    bool   // it is in charts/
}

// Chart returns the chart in a folder, or nil.
func (r *Renderer) Chart(folder string) *Chart {
	return r.charts.Value(folder, func() *Chart {
		if manifest.FirstPresent(folder, ChartFile) == "" {
			return nil
		}
		about := r.document(filepath.Join(folder, ChartFile))
		c := &Chart{Folder: folder, Name: cmp.Or(about.At("name").String(), filepath.Base(folder)), Library: about.At("type").Str == "library"}
		vendored := r.vendored(folder)
		for _, listed := range slices.Concat(about.At("dependencies").Items(), r.document(filepath.Join(folder, "requirements.yaml")).At("dependencies").Items()) {
			d := dependency{name: listed.At("name").Str, alias: listed.At("alias").Str}
			d.folder, d.vendored = vendored[d.name]
			if local, isLocal := strings.CutPrefix(listed.At("repository").Str, "file://"); isLocal && d.folder == "" && manifest.FirstPresent(Resolve(folder, local), ChartFile) != "" {
				d.folder = Resolve(folder, local)
			}
			c.dependencies = append(c.dependencies, d)
		}
		for name, subchart := range vendored {
			if !slices.ContainsFunc(c.dependencies, func(d dependency) bool { return d.name == name }) {
				c.dependencies = append(c.dependencies, dependency{name: name, folder: subchart, vendored: true})
			}
		}
		return c
	})
}

// vendored returns the folder of each chart in charts/ by name, or "" for an archive.
func (r *Renderer) vendored(folder string) map[string]string {
	found := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(folder, "charts"))
	for _, entry := range entries {
		path := Real(folder, "charts", entry.Name())
		if name, isArchive := strings.CutSuffix(entry.Name(), ".tgz"); isArchive {
			found[name] = ""
			// The version starts after one of the dashes.
			for i := range len(name) - 1 {
				if name[i] == '-' && strings.ContainsRune("v0123456789", rune(name[i+1])) {
					found[name[:i]] += ""
				}
			}
		} else if manifest.FirstPresent(path, ChartFile) != "" {
			found[r.document(filepath.Join(path, ChartFile)).At("name").Str] = path
		}
	}
	return found
}

// ChartFolders returns the folder of a chart, and those of all the charts on disk that it is built from.
func (r *Renderer) ChartFolders(c *Chart) []string {
	folders := []string{c.Folder}
	for i := 0; i < len(folders); i++ {
		for _, d := range r.Chart(folders[i]).dependencies {
			if d.folder != "" && !slices.Contains(folders, d.folder) {
				folders = append(folders, d.folder)
			}
		}
	}
	return folders
}

// Deploys reports whether a chart's templates may hold objects of Argo CD or Flux, as an app of apps does.
func (r *Renderer) Deploys(c *Chart) (deploys bool) {
	for _, folder := range r.ChartFolders(c) {
		_ = filepath.WalkDir(filepath.Join(folder, "templates"), func(path string, _ fs.DirEntry, _ error) error {
			text, _ := manifest.ReadFile(path)
			deploys = deploys || bytes.Contains(text, []byte(".fluxcd.io/")) || bytes.Contains(text, []byte("argoproj.io/")) && bytes.Contains(text, []byte("Application"))
			return nil
		})
	}
	return deploys
}

// assemble returns a folder in which helm finds the chart with its dependencies. Those that are elsewhere on disk are
// linked into scratch, where `helm dependency build` would write to the repository.
func (r *Renderer) assemble(c *Chart, scratch string, depth int) (string, error) {
	const deepest = 8
	if depth > deepest {
		return "", fmt.Errorf("the dependencies of chart %s form a cycle", c.Name)
	}
	links := map[string]string{}
	for _, d := range c.dependencies {
		switch {
		case d.vendored:
		case d.folder == "":
			return "", fmt.Errorf("its dependency %s is not in charts/, and headroom fetches nothing; run `helm dependency build %s` first", d.name, r.Show(c.Folder))
		default:
			folder, err := r.assemble(r.Chart(d.folder), scratch, depth+1)
			if err != nil {
				return "", err
			}
			links[filepath.Join("charts", filepath.Base(d.name))] = folder
		}
	}
	if len(links) == 0 && !r.holdsEdit(c.Folder) {
		return c.Folder, nil
	}
	folder, err := os.MkdirTemp(scratch, "chart")
	if err != nil {
		return "", err
	}
	err = cmp.Or(os.Mkdir(filepath.Join(folder, "charts"), 0o700), r.mirror(c.Folder, folder))
	for name, target := range links {
		err = cmp.Or(err, os.Symlink(target, filepath.Join(folder, name)))
	}
	return folder, err
}

func (r *Renderer) holdsEdit(folder string) bool {
	for path := range r.Edited {
		if Within(folder, path) {
			return true
		}
	}
	return false
}

// mirror fills a folder with links to the entries of another, but with the edited files as they would be.
func (r *Renderer) mirror(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		original, copied := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if content, edited := r.Edited[Real(original)]; edited {
			err = cmp.Or(err, os.WriteFile(copied, content, 0o600))
		} else if IsFolder(copied) || r.holdsEdit(original) {
			err = cmp.Or(err, os.MkdirAll(copied, 0o700), r.mirror(original, copied))
		} else {
			err = cmp.Or(err, os.Symlink(original, copied))
		}
	}
	return err
}
