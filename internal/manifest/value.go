package manifest

import (
	"slices"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"headroom/internal/object"
)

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
