package render

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/resource"

	"headroom/internal/manifest"
	"headroom/internal/object"
)

// baseOf returns the file that a built object started from. Its Origin is set if it has no document there.
func (d *disk) baseOf(origin *resource.Origin) Piece {
	if origin == nil || origin.Repo != "" || IsRemote(origin.Path) {
		top := cmp.Or(manifest.FirstPresent(d.build.Folder, manifest.KustomizationNames...), d.build.Folder)
		at := d.document(top).Place(nil)
		if d.build.Changes.Exists() {
			at = d.build.Changes.Place(nil)
		}
		return Piece{File: top, Origin: func(gjson.Result, object.Path) manifest.Place { return at }}
	}
	path := Resolve(d.build.Folder, cmp.Or(origin.Path, origin.ConfiguredIn))
	if piece, made := d.made[path]; made {
		return piece
	}
	if k := d.Kustomization(filepath.Dir(path)); k != nil && origin.Path == "" {
		return Piece{File: k.Path, Origin: func(rendered gjson.Result, field object.Path) manifest.Place { return d.generated(k, rendered, field) }}
	}
	return Piece{File: path}
}

// generated returns the file behind a key of a generated ConfigMap or Secret, or else the generator's entry.
func (r *Renderer) generated(k *Kustomization, rendered gjson.Result, field object.Path) manifest.Place {
	at, longest := k.Place(nil), 0
	for _, entry := range slices.Concat(k.At("configMapGenerator").Items(), k.At("secretGenerator").Items()) {
		name := entry.At("name").Str
		if len(name) <= longest || !strings.Contains(rendered.Get("metadata.name").Str, name) {
			continue
		}
		at, longest = entry.Place(nil), len(name)
		for _, file := range texts(entry, "files") {
			key, path, keyed := strings.Cut(file, "=")
			if !keyed {
				key, path = filepath.Base(file), file
			}
			if len(field) > 2 && field[1] == key {
				at = manifest.Place{File: r.Show(Resolve(k.Folder, path)), Block: true}
			}
		}
	}
	return at
}

// overlays is the patches of one build.
type overlays struct {
	*Renderer
	chain []*Kustomization

	once    sync.Once
	patches []patch // the strongest first
	// A replacement or a transformer may set any field.
	rewrites bool
}

// patch is a strategic merge patch, a list of JSON patch operations, or an entry of replicas.
type patch struct {
	manifest.Value
	target   gjson.Result
	replicas bool
}

func (o *overlays) load() {
	for _, k := range o.chain {
		o.rewrites = o.rewrites || k.At("replacements").Exists() || k.At("transformers").Exists()
		for _, entry := range k.At("replicas").Items() {
			o.patches = append(o.patches, patch{Value: entry, replicas: true})
		}
		for _, entry := range slices.Backward(slices.Concat(k.At("patchesStrategicMerge").Items(), k.At("patches").Items(), k.At("patchesJson6902").Items())) {
			var documents []manifest.Value
			switch path := cmp.Or(entry.At("path").Str, entry.Str); {
			case entry.At("patch").Exists():
				documents, _ = entry.At("patch").Parsed()
			case isInline(path):
				documents, _ = entry.Parsed()
			case path == "":
				documents = []manifest.Value{entry}
			default:
				documents = o.Documents(Resolve(k.Folder, path))
			}
			for _, document := range documents {
				o.patches = append(o.patches, patch{Value: document, target: entry.Get("target")})
			}
		}
	}
}

// over returns the origin of an object: the strongest patch that sets a field to what was built, or else its base.
// For a field that is absent, it is whichever has the most of the fields around it.
func (o *overlays) over(base Piece) manifest.Origin {
	return func(rendered gjson.Result, field object.Path) manifest.Place {
		o.once.Do(o.load)
		name, most := rendered.Get("metadata.name").Str, 0
		var at manifest.Place
		if base.Origin != nil {
			at = base.Origin(rendered, field)
		} else if document, found := o.documentOf(base.File, rendered); found {
			path := align(document.Result, rendered, field)
			name, at, most = document.Get("metadata.name").Str, document.Place(path), len(path)
			at.Verbatim, at.Written = !o.rewrites, document.Key()
		} else {
			at = manifest.Place{File: o.Show(base.File), Line: 1}
		}
		_, stated := follow(rendered, field)
		if base.Origin != nil {
			most = stated - 1
		}
		for _, p := range o.patches {
			if !p.appliesTo(rendered, name) {
				continue
			}
			at.Verbatim = at.Verbatim && p.replicas
			switch place, steps := p.sets(rendered, field); {
			case steps == len(field) && stated == steps && len(field) > 1:
				return place
			case steps > most && stated < len(field):
				at, most = place, steps
			}
		}
		return at
	}
}

// documentOf finds an object in its file, though a prefix or a suffix may have been added to its name.
func (o *overlays) documentOf(path string, rendered gjson.Result) (best manifest.Value, found bool) {
	kind, name, most := rendered.Get("kind").Str, rendered.Get("metadata.name").Str, -1
	for _, document := range o.Documents(path) {
		for _, item := range append(document.At("items").Items(), document) {
			if item.Get("kind").Str != kind {
				continue
			}
			points := 0
			if own := item.Get("metadata.name").Str; strings.Contains(name, own) {
				points = 2 * len(own)
			}
			if item.Get("metadata.namespace").Str == rendered.Get("metadata.namespace").Str {
				points++
			}
			if points > most {
				best, most, found = item, points, true
			}
		}
	}
	return best, found
}

// align returns as much of a built object's field as a document has, with the items of lists matched by name.
func align(document, rendered gjson.Result, field object.Path) (path object.Path) {
	for _, step := range field {
		if rendered = rendered.Get(gjson.Escape(step)); document.IsArray() && rendered.Get("name").Exists() {
			step = strconv.Itoa(slices.IndexFunc(document.Array(), func(item gjson.Result) bool { return item.Get("name").Str == rendered.Get("name").Str }))
		}
		if document.Type == gjson.String {
			return append(path, field[len(path):]...)
		}
		if document = document.Get(gjson.Escape(step)); !document.Exists() {
			break
		}
		path = append(path, step)
	}
	return path
}

func (p patch) appliesTo(rendered gjson.Result, baseName string) bool {
	kind, name := rendered.Get("kind").Str, rendered.Get("metadata.name").Str
	// A name between the base's and the last has some of the prefixes and suffixes.
	named := func(stated string) bool { return strings.Contains(name, stated) && strings.Contains(stated, baseName) }
	if p.replicas {
		return named(p.Get("name").Str)
	}
	if !p.target.Exists() {
		return p.Get("kind").Str == kind && named(p.Get("metadata.name").Str)
	}
	matches := func(key string, texts ...string) bool {
		pattern, err := regexp.Compile("^(?:" + cmp.Or(p.target.Get(key).Str, ".*") + ")$")
		return err == nil && slices.ContainsFunc(texts, pattern.MatchString)
	}
	return matches("kind", kind) && (named(p.target.Get("name").Str) || matches("name", name, baseName))
}

// sets returns how many steps of a field the patch has, and where. One that holds another value than was built has none.
func (p patch) sets(rendered gjson.Result, field object.Path) (at manifest.Place, steps int) {
	within := func(value manifest.Value, above int) (manifest.Place, int) {
		built, _ := follow(rendered, field[:above])
		path := align(value.Result, built, field[above:])
		own, _ := follow(value.Result, path)
		// Flux may yet substitute a variable, in either.
		if built, _ = follow(built, field[above:]); own.Type != gjson.JSON && own.String() != built.String() && !strings.Contains(own.Str, "${") {
			return manifest.Place{}, 0
		}
		at := value.Place(path)
		at.Verbatim = false
		return at, above + len(path)
	}
	switch {
	case p.replicas && slices.Equal(field, object.Path{"spec", "replicas"}):
		return within(p.At("count"), len(field))
	case p.replicas:
	case p.IsArray():
		for _, operation := range p.Items() {
			for above := range len(field) + 1 {
				if operation.Get("path").Str == field[:above].Pointer() && operation.Get("value").Exists() {
					at, steps = within(operation.At("value"), above)
				}
			}
		}
	default:
		return within(p.Value, 0)
	}
	return at, steps
}
