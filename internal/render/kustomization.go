package render

import (
	"cmp"
	"slices"
	"strings"

	"headroom/internal/manifest"
)

// Kustomization is the kustomization file of a folder.
type Kustomization struct {
	manifest.Value
	Folder, Path string
}

// Kustomization returns that of a folder, or nil. Flux's objects of that kind are often kept in a file of that name.
func (r *Renderer) Kustomization(folder string) *Kustomization {
	return r.kustomizations.Value(folder, func() *Kustomization {
		path := manifest.FirstPresent(folder, manifest.KustomizationNames...)
		if path == "" {
			return nil
		}
		k := &Kustomization{r.document(path), folder, path}
		if version := k.At("apiVersion").Str; version != "" && !strings.HasPrefix(version, "kustomize.config.k8s.io/") && k.At("spec").Exists() {
			return nil
		}
		return k
	})
}

// IsComponent reports one that is only built within another.
func (k *Kustomization) IsComponent() bool { return k.At("kind").Str == "Component" }

// texts returns the text at each of some gjson paths, whatever lists lie on the way.
func texts(v manifest.Value, paths ...string) (all []string) {
	for _, path := range paths {
		for _, item := range v.Get("[" + path + "]|@flatten:{\"deep\":true}").Array() {
			if item.Str != "" {
				all = append(all, item.Str)
			}
		}
	}
	return all
}

// The fields that hold the configs of plugins: inline, or as paths.
var pluginFields = []string{"generators", "transformers", "validators"}

// includes returns the references that may be folders.
func includes(v manifest.Value) []string {
	return slices.DeleteFunc(texts(v, append([]string{"resources", "bases", "components"}, pluginFields...)...), isInline)
}

// loads returns the files that a kustomization, or the config of a built-in plugin, has Kustomize load.
func loads(v manifest.Value) []string {
	paths := texts(v, "patches.#.path", "patchesJson6902.#.path", "patchesStrategicMerge", "replacements.#.path", "crds", "configurations",
		"path", "paths", "targetFilePath", "envs", "env", "configMapGenerator.#.envs", "configMapGenerator.#.env", "secretGenerator.#.envs", "secretGenerator.#.env")
	for _, file := range texts(v, "files", "configMapGenerator.#.files", "secretGenerator.#.files") {
		key, path, keyed := strings.Cut(file, "=")
		if paths = append(paths, key); keyed {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, isInline)
}

// isInline tells a patch or a config from a reference to one.
func isInline(entry string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(entry), ":")
	return scheme != "http" && scheme != "https" && (strings.Contains(entry, "\n") || strings.Contains(entry, ": "))
}

// chain returns a kustomization and all that it includes, the outermost first, which is the order in which they win.
func (r *Renderer) chain(top *Kustomization) []*Kustomization {
	chain, seen := []*Kustomization{top}, map[string]bool{top.Folder: true}
	for i := 0; i < len(chain); i++ {
		for _, reference := range slices.Backward(includes(chain[i].Value)) {
			folder := Resolve(chain[i].Folder, reference)
			if k := r.Kustomization(folder); k != nil && !seen[folder] {
				chain, seen[folder] = append(chain, k), true
			}
		}
	}
	return chain
}

// Uses returns the folders, charts and files that a build is made from.
func (r *Renderer) Uses(b *Build) (paths []string) {
	for _, k := range r.chains(b) {
		if k.Path != "" {
			paths = append(paths, k.Folder)
		}
		for _, reference := range slices.Concat(includes(k.Value), loads(k.Value), texts(k.Value, "openapi.path", "helmCharts.#.valuesFile")) {
			paths = append(paths, Resolve(k.Folder, reference))
		}
		for _, listed := range k.At("helmCharts").Items() {
			if chart := r.listedChart(k, listed); chart != nil {
				paths = append(paths, r.ChartFolders(chart)...)
			}
		}
	}
	return paths
}

// chains returns the chain of a build, with its own changes first.
func (r *Renderer) chains(b *Build) (chain []*Kustomization) {
	if b.Changes.Exists() || len(b.Resources) > 0 {
		chain = r.chain(&Kustomization{Value: b.Changes, Folder: b.Folder})
	}
	for _, resource := range b.Resources {
		if k := r.Kustomization(resource); k != nil {
			chain = append(chain, r.chain(k)...)
		}
	}
	if k := r.Kustomization(b.Folder); k != nil && b.Input == nil {
		chain = append(chain, r.chain(k)...)
	}
	return chain
}

// listedChart returns the chart of an entry of helmCharts, if it is on disk.
func (r *Renderer) listedChart(k *Kustomization, listed manifest.Value) *Chart {
	home, name := Resolve(k.Folder, cmp.Or(k.At("helmGlobals", "chartHome").Str, "charts")), listed.At("name").Str
	return cmp.Or(r.Chart(Real(home, name+"-"+listed.At("version").String(), name)), r.Chart(Real(home, name)))
}
