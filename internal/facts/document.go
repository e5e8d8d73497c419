package facts

import (
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/tidwall/gjson"

	"headroom/internal/object"
)

// document is valid JSON that is decoded one level at a time, and only where it is looked into.
type document struct {
	key      string // in the mapping that holds it
	text     string // which may have marks within it, or be one
	of       *object.Abridged
	children []document
	whole    *ast.Term // kept for the next rule
}

func documentOf(o *object.Object) *document {
	if o.Raw == nil {
		return nil
	}
	abridged := o.Abridged()
	return &document{text: abridged.Text, of: &abridged}
}

// restored must come before any look at the text.
func (d *document) restored() *document {
	d.text = d.of.Restored(d.text)
	return d
}

func (d *document) isMapping() bool { return d.text[0] == '{' }
func (d *document) isList() bool    { return d.text[0] == '[' }

// split returns the members of a mapping, or the elements of a list.
func (d *document) split() []document {
	if d.children == nil {
		d.children = make([]document, 0, 8)
		gjson.Result{Type: gjson.JSON, Raw: d.text}.ForEach(func(key, value gjson.Result) bool {
			d.children = append(d.children, document{key: key.Str, text: value.Raw, of: d.of})
			return true
		})
	}
	return d.children
}

// get returns the last member of that key, as the API server would take it, or nil.
func (d *document) get(key string) *document {
	if d != nil && d.isMapping() {
		for i := range slices.Backward(d.split()) {
			if d.children[i].key == key {
				return d.children[i].restored()
			}
		}
	}
	return nil
}

func (d *document) term(part *Part) *ast.Term {
	if !part.Whole {
		return d.build(part)
	}
	if d.whole == nil {
		d.whole = d.build(part)
	}
	return d.whole
}

func (d *document) build(part *Part) *ast.Term {
	switch d.text[0] {
	case '{':
		members := ast.NewObject()
		for i := range d.split() {
			if child := &d.children[i]; part.Under(child.key) != nil {
				// The conversion replaces bad UTF-8.
				members.Insert(ast.StringTerm(string([]rune(child.key))), child.restored().term(part.Under(child.key)))
			}
		}
		return ast.NewTerm(members)
	case '[':
		var elements []*ast.Term
		for i := 0; part.elements() != nil && i < len(d.split()); i++ {
			elements = append(elements, d.children[i].term(part.elements()))
		}
		return ast.ArrayTerm(elements...)
	case '"':
		return ast.StringTerm(unquoted(d.text))
	case 't', 'f':
		return ast.InternedTerm(d.text[0] == 't')
	case 'n':
		return ast.NullTerm()
	}
	return ast.NumberTerm(json.Number(d.text))
}

func unquoted(quoted string) string {
	var short [64]byte
	text, _ := jsontext.AppendUnquote(short[:0], quoted) // it replaces bad UTF-8, as the API server does
	return string(text)
}
