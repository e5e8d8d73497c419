package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"headroom/internal/object"
	"headroom/internal/parallel"
)

// Document is one object, and its place in a file.
type Document struct {
	Object *object.Object
	File   *File

	chunk     chunk // its text is set only if the file's is kept
	root      int   // which document of the chunk
	item      object.Path
	converted *converted
	mark      int        // the object within the converted JSON
	node      *yaml.Node // kept only where there are aliases
}

// Line returns the line of a field's Place.
func (d *Document) Line(field string) int { return d.Place(field).Line }

func (d *Document) json() []byte { return d.converted.raw(d.mark) }

func (d *Document) span() mark { return d.converted.marks[d.mark] }

// reading is what has been found in a file, or in a part of one.
type reading struct {
	*Options
	file            *File
	documents       []*Document
	others          int
	deployers       []Value
	skipped, errors []Problem
}

// readEach reads the chunks of a file or the items of a list side by side, and keeps their order.
func readEach[T any](r *reading, parts []T, read func(*reading, T)) {
	const together = 8 // fewer are not worth a goroutine
	for _, found := range parallel.Map(slices.Collect(slices.Chunk(parts, together)), func(some []T) *reading {
		found := &reading{Options: r.Options, file: r.file}
		for _, part := range some {
			read(found, part)
		}
		return found
	}) {
		r.documents, r.others, r.deployers = append(r.documents, found.documents...), r.others+found.others, append(r.deployers, found.deployers...)
		r.skipped, r.errors = append(r.skipped, found.skipped...), append(r.errors, found.errors...)
	}
}

func (r *reading) readChunk(c chunk) {
	f := r.file
	if (f.Walked || f.origin != nil) && r.onlyCounted(c.text) {
		r.others++
		return
	}
	roots, _, err := parse(c.text)
	place := c
	if !r.KeepText {
		place.text = nil
	}
	for i, root := range roots {
		result, failure := convert(root, len(c.text)/len(roots), f.aliases)
		if failure != nil {
			err = cmp.Or(err, failure)
			continue
		}
		d := Document{File: f, chunk: place, root: i, converted: result}
		if len(result.shared) > 0 {
			d.node = root
		}
		if line := secondKind(root); line > 0 {
			r.reportOrSkip(false, r.file.placeOfLine(c.line+line), "kind is stated twice, so kubectl drops the first object; is a --- missing?")
		}
		roots[i] = nil // those of a long list are many times its size
		r.readValue(&d, outline{})
	}
	if failure, broken := errors.AsType[*syntaxError](err); broken {
		r.broken(c, failure)
	}
}

// outline is the top level of a value, which says what it is.
type outline struct {
	apiVersion, kind               string
	hasItems, hasMetadata, hasSpec bool
}

func (o outline) filledFrom(d *Document) outline {
	c, at := d.converted, d.mark
	if version, found := c.member(at, "apiVersion"); found {
		o.apiVersion = gjson.ParseBytes(c.raw(version)).Str
	}
	if kind, found := c.member(at, "kind"); found {
		o.kind = gjson.ParseBytes(c.raw(kind)).Str
	}
	_, o.hasItems = c.member(at, "items")
	_, o.hasMetadata = c.member(at, "metadata")
	_, o.hasSpec = c.member(at, "spec")
	return o
}

// readValue reads an object or a list of them. implied is what the list around it says, as a DeploymentList does.
func (r *reading) readValue(d *Document, implied outline) {
	raw := d.json()
	switch top := implied.filledFrom(d); {
	case isBareList(raw):
		r.reportOrSkip(!r.file.Walked, d.placeOf(nil), "this is a bare list of objects, which kubectl does not read; put them in a kind: List")
	case top.apiVersion != "" && strings.HasSuffix(top.kind, "List") && top.hasItems:
		r.readItems(d, top)
	case top.kind == "" || top.apiVersion == "":
		// Other YAML, such as a chart's values, may have one of the two.
		if top.hasMetadata && top.hasSpec && (top.apiVersion != "" || object.KindNamed(top.kind) != nil) {
			r.reportOrSkip(!r.file.patch, d.placeOf(nil), "the object needs both apiVersion and kind")
		}
	case strings.HasPrefix(top.apiVersion, kustomizeGroup):
	case top.kind == "Template" && gjson.GetBytes(raw, "objects").Exists():
		r.reportOrSkip(false, d.placeOf(nil), "this is a template; check what `oc process` makes of it")
	case unknownKind(top.apiVersion, top.kind) != "":
		r.reportOrSkip(true, d.Place("kind"), unknownKind(top.apiVersion, top.kind))
	case !r.Reads(top.apiVersion, top.kind):
		r.others++
		r.notJudged(d, top)
	case r.file.patch:
		r.reportOrSkip(false, d.placeOf(nil), top.kind+" is a Kustomize patch; check the folder of its kustomization to have it rendered")
	default:
		r.readObject(d, top.apiVersion, top.kind)
		if kind := object.KindNamed(object.QualifiedKind(top.apiVersion, top.kind)); !kind.Is(object.Judged) && !kind.Is(object.RunsPods) {
			r.notJudged(d, top)
		}
	}
}

func isBareList(raw []byte) bool {
	return raw[0] == '[' && gjson.GetBytes(raw, "#(apiVersion)").Exists() && gjson.GetBytes(raw, "#(metadata)").Exists()
}

func (r *reading) readItems(list *Document, top outline) {
	items, _ := list.converted.member(list.mark, "items")
	each := list.converted.members(items)
	if list.converted.raw(items)[0] == '{' { // one item, whose dash was forgotten
		each = slices.All([]int{items})
	}
	var members []*Document
	for i, item := range each {
		member := *list
		member.item, member.mark = slices.Concat(list.item, object.Path{"items", strconv.Itoa(i)}), item
		if member.json()[0] == '{' {
			members = append(members, &member)
		}
	}
	implied := outline{apiVersion: top.apiVersion, kind: strings.TrimSuffix(top.kind, "List")}
	readEach(r, members, func(r *reading, member *Document) { r.readValue(member, implied) })
}

func (r *reading) readObject(d *Document, apiVersion, kind string) {
	o, err := object.Decode(d.json(), apiVersion, kind, r.Namespace)
	if err != nil {
		r.invalid(d, kind, err)
		return
	}
	if reason := fragment(o, r.file.Walked); reason != "" {
		r.reportOrSkip(false, d.placeOf(nil), fmt.Sprintf("%s %s is a fragment, such as a Kustomize patch: %s", kind, o.Name, reason))
		return
	}
	if o.Name == "" {
		r.invalid(d, kind, &object.FieldError{Path: object.Path{"metadata", "name"}, Problem: "is missing"})
		return
	}
	// A fault in a field that no rule reads does not keep the object from being judged.
	if err := o.Validate(); err != nil && !holdsPlaceholder(d, err) {
		r.invalid(d, kind, err)
	}
	d.Object, r.documents = o, append(r.documents, d)
}

// invalid reports a value that the API server would refuse.
func (r *reading) invalid(d *Document, kind string, err error) {
	var path object.Path
	if field, ok := errors.AsType[*object.FieldError](err); ok {
		path = field.Path
	}
	if holdsPlaceholder(d, err) && r.file.origin != nil {
		r.skipped = append(r.skipped, d.placeOf(path).NotJudged(fmt.Sprintf(
			"%s is not judged: %s holds a variable that nothing here sets; give it a default, or put its ConfigMap in the repository", kind, path)))
		return
	}
	if holdsPlaceholder(d, err) {
		r.reportOrSkip(false, d.placeOf(path), fmt.Sprintf("%s is a template: %s holds a placeholder; check the rendered output", kind, path))
		return
	}
	message := kind + ": " + err.Error()
	value, _ := path.Follow(d.json())
	if word, converted := d.converted.words[int(d.span().offset)+value.Index]; converted && !slices.Contains(path, "env") {
		message += fmt.Sprintf("; kubectl reads an unquoted %s as %s, so put it in quotes", word, value.Raw)
	} else if strings.Contains(message, "must be text, not") && value.Type != gjson.JSON {
		message += "; kubectl reads it so because it is unquoted, so put it in quotes"
	}
	r.reportOrSkip(true, d.placeOf(path), message)
}

func (r *reading) reportOrSkip(isError bool, at Place, message string) {
	if problem := at.Problem(message); isError {
		r.errors = append(r.errors, problem)
	} else {
		r.skipped = append(r.skipped, problem)
	}
}
