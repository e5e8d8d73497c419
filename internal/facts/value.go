package facts

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
)

// shape is how the values of a Go type look as JSON.
type shape struct {
	element *shape // of a pointer, list or map
	members []member
}

type member struct {
	*shape
	name     string
	key      *ast.Term
	index    []int
	optional bool
}

func shapeOf(t reflect.Type) *shape {
	s := &shape{}
	switch t.Kind() {
	case reflect.String, reflect.Bool, reflect.Int64:
	case reflect.Pointer, reflect.Slice, reflect.Map:
		s.element = shapeOf(t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				s.members = append(s.members, member{shapeOf(field.Type), name, ast.StringTerm(name), field.Index, options == "omitempty"})
			}
		}
	default:
		panic("facts: no shape for " + t.String())
	}
	return s
}

// Value is a fact or a part of one. It can be looked into without being built as OPA's values, which costs more
// than preparing it. It is a Go value, some JSON or a term. The zero value is undefined.
type Value struct {
	shape    *shape
	value    reflect.Value
	document *document
	term     *ast.Term
}

// Constant returns the value of a term, which may be nil.
func Constant(term *ast.Term) Value { return Value{term: term} }

func valueOf(s *shape, v reflect.Value) Value {
	for v.Kind() == reflect.Pointer {
		s, v = s.element, v.Elem()
	}
	if !v.IsValid() {
		return Value{}
	}
	return Value{shape: s, value: v}
}

// Defined reports whether there is a value.
func (v Value) Defined() bool { return v.shape != nil || v.document != nil || v.term != nil }

// Holds reports a value that is defined, and is not false.
func (v Value) Holds() bool {
	switch {
	case v.term != nil:
		return v.term.Value != ast.Boolean(false)
	case v.document != nil:
		return v.document.text != "false"
	}
	return v.shape != nil && (v.value.Kind() != reflect.Bool || v.value.Bool())
}

// IsMapping reports what Rego calls an object.
func (v Value) IsMapping() bool {
	if v.term != nil {
		_, isObject := v.term.Value.(ast.Object)
		return isObject
	}
	return v.document != nil && v.document.isMapping() || v.value.Kind() == reflect.Struct || v.value.Kind() == reflect.Map
}

// Get returns what is under a key.
func (v Value) Get(key string) Value {
	switch {
	case v.value.Kind() == reflect.Struct:
		for i := range v.shape.members {
			if m := &v.shape.members[i]; m.name == key {
				return v.member(m)
			}
		}
	case v.value.Kind() == reflect.Map:
		return valueOf(v.shape.element, v.value.MapIndex(reflect.ValueOf(key).Convert(v.value.Type().Key())))
	case v.term != nil:
		return Constant(v.term.Get(ast.InternedTerm(key)))
	}
	return Value{document: v.document.get(key)}
}

func (v Value) member(m *member) Value {
	if field := v.value.FieldByIndex(m.index); !m.optional || !isEmpty(field) {
		return valueOf(m.shape, field)
	}
	return Value{}
}

// Compare orders two whole numbers or two texts as OPA does, without building their terms. It knows no other pair.
func (v Value) Compare(other Value) (order int, known bool) {
	if a, isWhole := v.whole(); isWhole {
		b, known := other.whole()
		return cmp.Compare(a, b), known
	}
	a, isText := v.text()
	b, known := other.text()
	return strings.Compare(a, b), isText && known
}

func (v Value) whole() (int64, bool) {
	if v.value.Kind() == reflect.Int64 {
		return v.value.Int(), true
	} else if v.term == nil {
		return 0, false
	}
	number, isNumber := v.term.Value.(ast.Number)
	if !isNumber {
		return 0, false
	}
	return util.Atoi64(string(number))
}

func (v Value) text() (string, bool) {
	if v.value.Kind() == reflect.String {
		return v.value.String(), v.value.Type() != reflect.TypeFor[json.Number]()
	} else if v.term == nil {
		return "", false
	}
	text, isText := v.term.Value.(ast.String)
	return string(text), isText
}

// Len returns the length of a list, or -1 for any other value.
func (v Value) Len() int {
	switch {
	case v.value.Kind() == reflect.Slice:
		return v.value.Len()
	case v.document != nil && v.document.isList():
		return len(v.document.split())
	case v.term != nil:
		if list, isList := v.term.Value.(*ast.Array); isList {
			return list.Len()
		}
	}
	return -1
}

// Index returns an element of a list.
func (v Value) Index(i int) Value {
	switch {
	case v.term != nil:
		return Constant(v.term.Value.(*ast.Array).Elem(i))
	case v.document != nil:
		return Value{document: &v.document.split()[i]}
	}
	return valueOf(v.shape.element, v.value.Index(i))
}

// Term returns a part of what the value's JSON would parse to. It is nil if the value is undefined, or the part is nil.
func (v Value) Term(part *Part) *ast.Term {
	if part == nil {
		return nil
	} else if v.document != nil {
		return v.document.term(part)
	}
	switch v.value.Kind() {
	case reflect.String:
		if v.value.Type() == reflect.TypeFor[json.Number]() {
			return ast.NumberTerm(json.Number(v.value.String()))
		}
		return ast.StringTerm(v.value.String())
	case reflect.Bool:
		return ast.InternedTerm(v.value.Bool())
	case reflect.Int64:
		return ast.InternedTerm(v.value.Int())
	case reflect.Slice:
		var terms []*ast.Term
		for i := 0; part.elements() != nil && i < v.Len(); i++ {
			terms = append(terms, v.Index(i).Term(part.elements()))
		}
		return ast.ArrayTerm(terms...)
	case reflect.Map, reflect.Struct:
		return v.mappingTerm(part)
	}
	return v.term
}

func (v Value) mappingTerm(part *Part) *ast.Term {
	items := make([][2]*ast.Term, 0, 16)
	for i := range v.shape.members {
		m := &v.shape.members[i]
		if read := part.Under(m.name); read != nil {
			if term := v.member(m).Term(read); term != nil {
				items = append(items, ast.Item(m.key, term))
			}
		}
	}
	if v.value.Kind() == reflect.Map {
		for entry := v.value.MapRange(); entry.Next(); {
			key := entry.Key().String()
			if term := valueOf(v.shape.element, entry.Value()).Term(part.Under(key)); term != nil {
				items = append(items, ast.Item(ast.StringTerm(key), term))
			}
		}
	}
	return ast.ObjectTerm(items...)
}

func isEmpty(v reflect.Value) bool {
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}
