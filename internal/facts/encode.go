package facts

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// encoder turns a Go value into what its JSON would parse to, without the JSON.
type encoder func(reflect.Value) *ast.Term

func lazyEncoder(t reflect.Type) encoder {
	build := sync.OnceValue(func() encoder { return encoderOf(t) })
	return func(v reflect.Value) *ast.Term { return build()(v) }
}

func encoderOf(t reflect.Type) encoder {
	switch t.Kind() {
	case reflect.String:
		if t == reflect.TypeFor[json.Number]() {
			return func(v reflect.Value) *ast.Term { return ast.NumberTerm(json.Number(v.String())) }
		}
		return func(v reflect.Value) *ast.Term { return ast.StringTerm(v.String()) }
	case reflect.Bool:
		return func(v reflect.Value) *ast.Term { return ast.InternedTerm(v.Bool()) }
	case reflect.Int64:
		return func(v reflect.Value) *ast.Term { return ast.InternedTerm(v.Int()) }
	case reflect.Pointer:
		element := encoderOf(t.Elem())
		return func(v reflect.Value) *ast.Term { return element(v.Elem()) }
	case reflect.Slice:
		element := encoderOf(t.Elem())
		return func(v reflect.Value) *ast.Term {
			terms := make([]*ast.Term, v.Len())
			for i := range terms {
				terms[i] = element(v.Index(i))
			}
			return ast.ArrayTerm(terms...)
		}
	case reflect.Map:
		element := encoderOf(t.Elem())
		return func(v reflect.Value) *ast.Term {
			items := make([][2]*ast.Term, 0, v.Len())
			for key, value := range v.Seq2() {
				items = append(items, ast.Item(ast.StringTerm(key.String()), element(value)))
			}
			return ast.ObjectTerm(items...)
		}
	case reflect.Struct:
		return structEncoder(t)
	default:
		panic("facts: no encoder for " + t.String())
	}
}

func structEncoder(t reflect.Type) encoder {
	type member struct {
		key      *ast.Term
		index    []int
		optional bool
		encode   encoder
	}
	var members []member
	for _, field := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			members = append(members, member{ast.StringTerm(name), field.Index, options == "omitempty", encoderOf(field.Type)})
		}
	}
	return func(v reflect.Value) *ast.Term {
		items := make([][2]*ast.Term, 0, 16)
		for _, m := range members {
			if value := v.FieldByIndex(m.index); !m.optional || !isEmpty(value) {
				items = append(items, ast.Item(m.key, m.encode(value)))
			}
		}
		return ast.ObjectTerm(items...)
	}
}

func isEmpty(v reflect.Value) bool {
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}
