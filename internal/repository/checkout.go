package repository

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"headroom/internal/manifest"
	"headroom/internal/render"
)

// checkout is a repository on disk.
type checkout struct {
	top string
	// The last step of each remote's address, which a fork or a mirror keeps. Empty if none is known.
	names []string
}

// Top returns the folder of the Git checkout around a path. Without one it is the working directory, if that holds the
// path, or else the path's own folder.
func Top(path string) string {
	path = render.Real(path)
	if !render.IsFolder(path) {
		path = filepath.Dir(path)
	}
	for folder := path; filepath.Dir(folder) != folder; folder = filepath.Dir(folder) {
		if exists(filepath.Join(folder, ".git")) {
			return folder
		}
	}
	if here := render.Real("."); render.Within(here, path) && filepath.Dir(here) != here {
		return here
	}
	return path
}

func (r *reader) checkoutOf(file string) checkout {
	folder := filepath.Dir(render.Real(file))
	return r.checkouts.Value(folder, func() checkout { return r.checkoutAround(folder) })
}

func (r *reader) checkoutAround(folder string) checkout {
	c := checkout{top: Top(folder)}
	if !exists(filepath.Join(c.top, ".git")) {
		for _, named := range r.folders {
			if render.Within(named, c.top) {
				c.top = named
			}
		}
	}
	text, _ := os.ReadFile(filepath.Join(gitFolder(c.top), "config"))
	for line := range strings.Lines(string(text)) {
		if key, address, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "url" && render.IsRemote(strings.TrimSpace(address)) && !strings.Contains(address, "file:") {
			c.names = append(c.names, repositoryName(address))
		}
	}
	return c
}

// gitFolder returns the folder with a checkout's config. In a worktree or a submodule, files lead to it.
func gitFolder(top string) string {
	folder := filepath.Join(top, ".git")
	if text, err := manifest.ReadFile(folder); err == nil {
		folder = render.Resolve(top, strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:")))
	}
	if text, err := manifest.ReadFile(filepath.Join(folder, "commondir")); err == nil {
		folder = render.Resolve(folder, strings.TrimSpace(string(text)))
	}
	return folder
}

func repositoryName(address string) string {
	return strings.TrimSuffix(path.Base(strings.ToLower(strings.ReplaceAll(strings.TrimSpace(address), ":", "/"))), ".git")
}

const elsewhereRemedy = "render it yourself and pipe that to -, or use --cluster once it is deployed"

// locate finds a path of the repository at an address, which may be empty. It returns the top that the path counts from.
// Without Git, any folder around the deployer may be that.
func (t *tree) locate(d deployer, address, inside string) (top string, err error) {
	file := d.Place(nil).File
	c := t.checkoutOf(file)
	known := len(c.names) > 0 && render.IsRemote(address) && !strings.ContainsAny(address, "${")
	if known && !slices.Contains(c.names, repositoryName(address)) {
		return "", fmt.Errorf("its source %s is another repository, and headroom fetches nothing; check that one too", address)
	}
	tops := []string{c.top}
	for folder := filepath.Dir(render.Real(file)); folder != c.top && render.Within(c.top, folder); folder = filepath.Dir(folder) {
		tops = slices.Insert(tops, 1, folder)
	}
	for i, top := range tops {
		path := render.Real(top, inside)
		// Every repository has a top, so that alone does not show that this one is meant.
		plausible := path != top || i == 0 && (known || address == "" || t.Chart(top) != nil || t.Kustomization(top) != nil)
		if render.Within(c.top, path) && exists(path) && plausible {
			return top, nil
		}
	}
	if known {
		return "", fmt.Errorf("its source %s does not exist in this repository; mend the path, or check the branch that has it", inside)
	} else if address != "" {
		inside += " of " + address
	}
	return "", fmt.Errorf("its source %s is not in this repository, and headroom fetches nothing; check the repository that holds it", inside)
}
