package manifest

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"headroom/internal/object"
)

// Place is a line of a file on disk.
type Place struct {
	File string
	Line int
	// The key of a chart's values that feeds the field, where one can be shown to.
	Key string
	// The key gives only a part of the field's text.
	Partly bool
	// The field is text whose own lines follow this one.
	Block bool
	// The object is deployed as this file has it, so that an edit here is an edit to the object.
	Verbatim bool
	// The object as its base names it, if the place is in that base.
	Written object.Key
}

// Problem returns a problem at the place.
func (p Place) Problem(message string) Problem {
	return Problem{File: p.File, Line: max(p.Line, 1), Message: message}
}

// NotJudged returns the problem of a source that is left out.
func (p Place) NotJudged(message string) Problem {
	problem := p.Problem(message)
	problem.Source = true
	return problem
}

// Value is JSON that knows where its fields are written.
type Value struct {
	gjson.Result
	// Place returns where a field is written, or the nearest field around it.
	Place func(object.Path) Place
}

// Fixed returns JSON that is all written at one place.
func Fixed(json string, at Place) Value {
	return Value{gjson.Parse(json), func(object.Path) Place { return at }}
}

// At returns a member of the value, which need not exist.
func (v Value) At(path ...string) Value {
	member := v.Result
	for _, step := range path {
		member = member.Get(gjson.Escape(step))
	}
	return Value{member, func(rest object.Path) Place { return v.Place(slices.Concat(path, rest)) }}
}

// Key returns the kind, the namespace and the name that an object states.
func (v Value) Key() object.Key {
	return object.Key{Kind: v.Get("kind").Str, Namespace: v.Get("metadata.namespace").String(), Name: v.Get("metadata.name").String()}
}

// Items returns the members of a list.
func (v Value) Items() (items []Value) {
	if v.IsArray() {
		v.ForEach(func(index, item gjson.Result) bool {
			step := object.Path{index.String()}
			items = append(items, Value{item, func(rest object.Path) Place { return v.Place(slices.Concat(step, rest)) }})
			return true
		})
	}
	return items
}

// Parsed reads text as the YAML documents that it holds, as with a patch or values within a manifest.
func (v Value) Parsed() ([]Value, error) {
	documents, err := Values("", []byte(v.Str))
	for i, inner := range documents {
		documents[i].Place = func(path object.Path) Place {
			at := v.Place(path)
			if at.Block {
				within := inner.Place(path)
				at.Line, at.Block = at.Line+within.Line, within.Block
			}
			return at
		}
	}
	return documents, err
}

// Values reads the documents of any YAML or JSON file. Its error says the line, and quotes no value.
func Values(name string, content []byte) (values []Value, err error) {
	text, err := decode(content)
	if err != nil {
		return nil, err
	}
	aliases := new(atomic.Int64)
	for _, c := range split(text) {
		roots, _, err := parse(c.text)
		if err != nil {
			return values, atLine(c, err)
		}
		for _, root := range roots {
			result, err := convert(root, len(c.text)/len(roots), aliases)
			if err != nil {
				return values, atLine(c, err)
			}
			d := Document{File: &File{Name: name}, chunk: chunk{line: c.line}, converted: result}
			values = append(values, d.Value())
		}
	}
	return values, nil
}

// Value returns the document as JSON with its places.
func (d *Document) Value() Value { return Value{gjson.ParseBytes(d.json()), d.placeOf} }

// Place returns where a field is written, or the nearest field around it.
func (d *Document) Place(field string) Place {
	path, _ := object.ParsePath(field)
	return d.placeOf(path)
}

func (d *Document) placeOf(path object.Path) Place {
	if d.File.origin != nil {
		return d.File.origin(gjson.ParseBytes(d.json()), path)
	}
	found := d.converted.find(d.mark, path)
	return Place{File: d.File.Name, Line: d.chunk.line + int(found.line), Block: slices.Contains(d.converted.blocks, found.offset)}
}

// Origin finds where a field of a rendered object is written.
type Origin func(rendered gjson.Result, field object.Path) Place

// How the API group of each such kind ends.
var deployerGroups = map[string]string{
	"Application": "argoproj.io", "ApplicationSet": "argoproj.io",
	"HelmRelease": ".fluxcd.io", "Kustomization": ".fluxcd.io", "GitRepository": ".fluxcd.io", "HelmChart": ".fluxcd.io",
	"ArtifactGenerator": ".fluxcd.io",
}

// IsDeployer reports a kind of Argo CD or Flux that deploys other objects, or that says from where.
func IsDeployer(apiVersion, kind string) bool {
	group, known := deployerGroups[kind]
	return known && strings.HasSuffix(object.GroupOf(apiVersion), group)
}

// declaration returns the path of a headroom annotation anywhere in a value, or nil.
func declaration(value gjson.Result, annotations bool) (path object.Path) {
	value.ForEach(func(key, member gjson.Result) bool {
		if name, ours := strings.CutPrefix(key.Str, object.Prefix); annotations && ours && name != "filled" && name != "break-glass" {
			path = object.Path{key.Str}
		} else if member.Type == gjson.JSON {
			if below := declaration(member, strings.HasSuffix(strings.ToLower(key.Str), "annotations")); below != nil {
				path = append(object.Path{key.String()}, below...)
			}
		}
		return path == nil
	})
	return path
}
