package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"headroom/internal/manifest"
)

// disk is the files as one build sees them. Kustomize has no switch against the network, so each kustomization is
// handed to it without what it would fetch or run.
type disk struct {
	filesys.FileSystem
	*Renderer
	build     *Build
	ownSchema bool

	made    map[string]Piece // files that are not on disk
	depth   int              // of builds within the build
	skipped []manifest.Problem
	refusal error // the library would hide it behind a missing file
}

// ReadFile is how Kustomize reads everything.
func (d *disk) ReadFile(path string) ([]byte, error) {
	if piece, made := d.made[path]; made {
		return piece.Text, nil
	}
	if !slices.Contains(manifest.KustomizationNames, filepath.Base(path)) {
		content, err := d.read(Real(path))
		return withoutMark(content), err
	}
	folder := Real(filepath.Dir(path))
	k, top := d.Kustomization(folder), folder == d.build.Folder
	if k == nil && top || top && d.build.Input != nil {
		k = &Kustomization{Value: manifest.Fixed("", manifest.Place{}), Folder: folder}
	}
	switch {
	case k == nil:
		// Flux's object of this name. The library would also take it for the folder's kustomization, and refuses its spec.
		return d.read(path)
	case filepath.Base(path) != filepath.Base(cmp.Or(k.Path, manifest.KustomizationNames[0])):
		return nil, fs.ErrNotExist
	}
	content, err := d.rewrite(k, top)
	d.refusal = cmp.Or(d.refusal, err)
	return content, err
}

func (d *disk) rewrite(k *Kustomization, top bool) ([]byte, error) {
	var parsed types.Kustomization
	if k.Path != "" {
		content, err := d.read(k.Path)
		if err == nil {
			_, err = manifest.Values("", content)
		}
		if err = cmp.Or(err, parsed.Unmarshal([]byte(cmp.Or(k.Raw, "{}")))); err != nil {
			return nil, fmt.Errorf("%s: %s", d.Show(k.Path), d.brief(err.Error()))
		}
	}
	parsed.FixKustomization()
	if top {
		if err := d.change(&parsed, k); err != nil {
			return nil, err
		}
	}
	if !d.ownSchema {
		parsed.OpenAPI = nil
	}
	if err := d.inflate(&parsed, k); err != nil {
		return nil, err
	}
	for i, entries := range []*[]string{&parsed.Generators, &parsed.Transformers, &parsed.Validators} {
		var err error
		if *entries, err = d.builtIn(k, pluginFields[i], *entries); err != nil {
			return nil, err
		}
	}
	if parsed.BuildMetadata = []string{types.OriginAnnotations}; d.build.Named {
		return json.Marshal(parsed)
	}
	parsed.Resources, parsed.Components = d.local(k, parsed.Resources), d.local(k, parsed.Components)
	if len(d.local(k, []string{parsed.OpenAPI["path"]})) == 0 {
		parsed.OpenAPI = nil
	}
	// Read back, since the library takes keys in any case.
	content, err := json.Marshal(parsed)
	return content, cmp.Or(err, d.refuseRemote(manifest.Fixed(string(content), manifest.Place{})))
}

const fetchRemedy = "headroom fetches nothing that it merely found; name the kustomization's folder as a PATH, or copy that into the repository"

func (d *disk) refuseRemote(config manifest.Value) error {
	if i := slices.IndexFunc(loads(config), IsRemote); i >= 0 && !d.build.Named {
		return fmt.Errorf("it needs %s, and %s", WithoutLogin(loads(config)[i]), fetchRemedy)
	}
	return nil
}

// local leaves out the references that are addresses.
func (d *disk) local(k *Kustomization, references []string) []string {
	return slices.DeleteFunc(references, func(reference string) bool {
		if IsRemote(reference) {
			d.skip(k, reference, WithoutLogin(reference)+" is left out, since "+fetchRemedy)
		}
		return IsRemote(reference)
	})
}

// skip tells of something at the entry of a kustomization that refers to it.
func (d *disk) skip(k *Kustomization, entry, message string) {
	at := k.Place(nil)
	for _, field := range append([]string{"resources", "bases", "components", "helmCharts"}, pluginFields...) {
		for _, item := range k.At(field).Items() {
			if item.Str == entry || item.At("name").Str == entry {
				at = item.Place(nil)
			}
		}
	}
	if at.File == "" && d.build.Changes.Exists() {
		at = d.build.Changes.Place(nil)
	}
	d.skipped = append(d.skipped, at.Problem(message))
}

// builtIn returns the configs of Kustomize's own plugins, inline, and leaves out those of others.
func (d *disk) builtIn(k *Kustomization, field string, entries []string) (inline []string, err error) {
	for _, entry := range entries {
		if !isInline(entry) && IsRemote(entry) {
			if d.build.Named {
				inline = append(inline, entry)
			} else {
				d.local(k, []string{entry})
			}
			continue
		}
		configs, err := d.configs(k, entry)
		if err != nil {
			return nil, fmt.Errorf("%s: an entry of %s cannot be read: %s", d.Show(k.Path), field, d.brief(err.Error()))
		}
		for _, config := range configs {
			if kind := config.At("kind").Str; config.At("apiVersion").Str != "builtin" || kind == "HelmChartInflationGenerator" {
				d.skip(k, entry, fmt.Sprintf("the plugin %s is left out, since headroom runs none; pipe the output of kustomize build to - instead", kind))
			} else if err := d.refuseRemote(manifest.Fixed(strings.ReplaceAll(strings.ToLower(strings.ToUpper(config.Raw)), `"targetfilepath"`, `"path"`), manifest.Place{})); err != nil {
				return nil, err
			} else {
				inline = append(inline, config.Raw)
			}
		}
	}
	return inline, nil
}

func (d *disk) configs(k *Kustomization, entry string) ([]manifest.Value, error) {
	const deepest = 4
	content, path := []byte(entry), Resolve(k.Folder, entry)
	var err error
	switch {
	case isInline(entry):
	case !IsFolder(path):
		content, err = d.read(path)
	case d.depth >= deepest:
		err = errors.New("its folders form a cycle")
	default:
		d.depth++
		defer func() { d.depth-- }()
		built, failure := d.run(path)
		if failure != nil {
			return nil, failure
		}
		content, err = built.AsYaml()
	}
	if err != nil {
		return nil, err
	}
	return manifest.Values("", content)
}

// add makes rendered documents resources of a kustomization.
func (d *disk) add(parsed *types.Kustomization, folder string, pieces []Piece) {
	for _, piece := range pieces {
		name := fmt.Sprintf(".headroom-%d.yaml", len(d.made))
		d.made[filepath.Join(folder, name)], parsed.Resources = piece, append(parsed.Resources, name)
	}
}

// inflate renders the entries of helmCharts that are on disk.
func (d *disk) inflate(parsed *types.Kustomization, k *Kustomization) error {
	for i, listed := range parsed.HelmCharts {
		entry := k.At("helmCharts", fmt.Sprint(i))
		chart := d.listedChart(k, entry)
		if chart == nil || !entry.Exists() || IsRemote(listed.ValuesFile) {
			d.skip(k, listed.Name, fmt.Sprintf("the chart %s is left out, since it is not in the repository; pipe the output of kustomize build --enable-helm to - instead", listed.Name))
			continue
		}
		release := &Release{Chart: chart, Name: cmp.Or(listed.ReleaseName, chart.Name), Namespace: cmp.Or(listed.Namespace, parsed.Namespace, "default")}
		if listed.ValuesFile != "" {
			release.Values = []Values{{Path: Resolve(k.Folder, listed.ValuesFile)}}
		}
		if inline := entry.At("valuesInline"); inline.IsObject() {
			release.Values = append(release.Values, Values{Inline: inline})
		}
		for _, file := range listed.AdditionalValuesFiles {
			release.Values = append(release.Values, Values{Path: Resolve(k.Folder, file)})
		}
		output, err := d.Helm(release)
		if err != nil {
			return fmt.Errorf("chart %s: %w", chart.Name, err)
		}
		d.add(parsed, k.Folder, output.Pieces)
	}
	parsed.HelmCharts, parsed.HelmGlobals = nil, nil
	return nil
}
