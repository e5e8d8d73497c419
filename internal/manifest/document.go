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
)

// Document is one object, and its place in a file.
type Document struct {
	Object *object.Object
	File   *File

	chunk     chunk // its text is set only if the file's is kept
	root      int   // which document of the chunk
	item      object.Path
	converted *converted
	value     span       // the object within the converted JSON
	node      *yaml.Node // kept only where there are aliases
}

type span struct{ start, end int }

// Line returns the line of a field, or that of the nearest field around it that the file has.
// What was rendered has no lines of its own, and gets the first.
func (d *Document) Line(field string) int {
	path, _ := object.ParsePath(field)
	return d.lineOf(path)
}

func (d *Document) json() []byte { return d.converted.json[d.value.start:d.value.end] }

func (d *Document) lineOf(path object.Path) int {
	if d.File.rendered {
		return 1
	}
	return d.chunk.line + int(d.converted.find(d.value.start, path).line)
}

// reading is what one chunk holds.
type reading struct {
	*Options
	file            *File
	documents       []*Document
	others          int
	skipped, errors []Problem
}

func (o *Options) readChunk(f *File, c chunk) *reading {
	r := &reading{Options: o, file: f}
	if apiVersion, kind := plainKind(c.text); f.walked && kind != "" && !o.Reads(apiVersion, kind) {
		r.others++
		return r
	}
	roots, _, err := parse(c.text)
	place := c
	if !o.KeepText {
		place.text = nil
	}
	for i, root := range roots {
		result, failure := convert(root, len(c.text)/len(roots))
		if failure != nil {
			err = cmp.Or(err, failure)
			continue
		}
		d := Document{File: f, chunk: place, root: i, converted: result, value: span{0, len(result.json)}}
		if len(result.shared) > 0 {
			d.node = root
		}
		if line := secondKind(root); line > 0 {
			r.reportOrSkip(false, c.line+line, "kind is stated twice, so kubectl drops the first object; is a --- missing?")
		}
		r.readValue(d, outline{})
	}
	if failure, broken := errors.AsType[*syntaxError](err); broken {
		r.broken(c, failure)
	}
	return r
}

// outline is the top level of a value, which says what it is.
type outline struct {
	apiVersion, kind     string
	items                gjson.Result
	hasMetadata, hasSpec bool
}

func (o outline) filledFrom(raw []byte) outline {
	gjson.ParseBytes(raw).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "apiVersion":
			o.apiVersion = strings.Clone(value.Str)
		case "kind":
			o.kind = strings.Clone(value.Str)
		case "items":
			o.items = value
		case "metadata":
			o.hasMetadata = true
		case "spec":
			o.hasSpec = true
		}
		return true
	})
	return o
}

// readValue reads an object or a list of them. implied is what the list around it says, as a DeploymentList does.
func (r *reading) readValue(d Document, implied outline) {
	raw := d.json()
	switch top := implied.filledFrom(raw); {
	case raw[0] == '[' && gjson.GetBytes(raw, "#(apiVersion)").Exists() && gjson.GetBytes(raw, "#(metadata)").Exists():
		r.reportOrSkip(!r.file.walked, d.lineOf(nil), "this is a bare list of objects, which kubectl does not read; put them in a kind: List")
	case top.apiVersion != "" && strings.HasSuffix(top.kind, "List") && top.items.Exists():
		r.readItems(d, top)
	case top.kind == "" || top.apiVersion == "":
		// Other YAML, such as a chart's values, may have one of the two.
		if top.hasMetadata && top.hasSpec && (top.apiVersion != "" || object.KindNamed(top.kind) != nil) {
			r.reportOrSkip(!r.file.patch, d.lineOf(nil), "the object needs both apiVersion and kind")
		}
	case strings.HasPrefix(top.apiVersion, kustomizeGroup):
	case top.kind == "Template" && gjson.GetBytes(raw, "objects").Exists():
		r.reportOrSkip(false, d.lineOf(nil), "this is a template; check what `oc process` makes of it")
	case unknownKind(top.apiVersion, top.kind) != "":
		r.reportOrSkip(true, d.Line("kind"), unknownKind(top.apiVersion, top.kind))
	case !r.Reads(top.apiVersion, top.kind):
		r.others++
	case r.file.patch:
		r.reportOrSkip(false, d.lineOf(nil), top.kind+" is a Kustomize patch; check the folder of its kustomization to have it rendered")
	default:
		r.readObject(&d, top.apiVersion, top.kind)
	}
}

func (r *reading) readItems(list Document, top outline) {
	for i, item := range top.items.Array() {
		member := list
		member.item = slices.Concat(list.item, object.Path{"items", strconv.Itoa(i)})
		member.value = span{list.value.start + item.Index, list.value.start + item.Index + len(item.Raw)}
		if item.IsObject() {
			r.readValue(member, outline{apiVersion: top.apiVersion, kind: strings.TrimSuffix(top.kind, "List")})
		}
	}
}

func (r *reading) readObject(d *Document, apiVersion, kind string) {
	o, err := object.Decode(d.json(), apiVersion, kind, r.Namespace)
	if err != nil {
		r.invalid(d, kind, err)
		return
	}
	if reason := fragment(o, r.file.walked); reason != "" {
		r.reportOrSkip(false, d.lineOf(nil), fmt.Sprintf("%s %s is a fragment, such as a Kustomize patch: %s", kind, o.Name, reason))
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
	if holdsPlaceholder(d, err) {
		r.reportOrSkip(false, d.lineOf(path), fmt.Sprintf("%s is a template: %s holds a placeholder; check the rendered output", kind, path))
		return
	}
	message := kind + ": " + err.Error()
	value, _ := path.Follow(d.json())
	if word, converted := d.converted.words[d.value.start+value.Index]; converted && !slices.Contains(path, "env") {
		message += fmt.Sprintf("; kubectl reads an unquoted %s as %s, so put it in quotes", word, value.Raw)
	} else if strings.Contains(message, "must be text, not") && value.Type != gjson.JSON {
		message += "; kubectl reads it so because it is unquoted, so put it in quotes"
	}
	r.reportOrSkip(true, d.lineOf(path), message)
}

func (r *reading) reportOrSkip(isError bool, line int, message string) {
	if r.file.rendered {
		line = 1
	}
	if problem := (Problem{r.file.Name, line, message}); isError {
		r.errors = append(r.errors, problem)
	} else {
		r.skipped = append(r.skipped, problem)
	}
}
