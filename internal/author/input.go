package author

import (
	"encoding/json"
	"io"

	"github.com/open-policy-agent/opa/v1/ast"
)

var hidden = ast.StringTerm("(hidden)")

// WriteInput writes a rule's input as JSON, with env values and a Secret's data hidden.
func WriteInput(w io.Writer, input *ast.Term) error {
	isSecret := input.Get(ast.StringTerm("kind")).Equal(ast.StringTerm("Secret"))
	native, err := ast.JSON(hide(input, "", isSecret).Value)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(native)
}

// hide returns a copy of a value that stands under the given key.
func hide(term *ast.Term, under string, isSecret bool) *ast.Term {
	switch value := term.Value.(type) {
	case *ast.Array:
		var items []*ast.Term
		value.Foreach(func(item *ast.Term) { items = append(items, hide(item, under, isSecret)) })
		return ast.ArrayTerm(items...)
	case ast.Object:
		copied := ast.NewObject()
		value.Foreach(func(key, member *ast.Term) {
			name, _ := key.Value.(ast.String)
			if (under == "env" || under == "httpHeaders") && name == "value" || name == "kubectl.kubernetes.io/last-applied-configuration" ||
				isSecret && (under == "data" || under == "stringData") {
				member = hidden
			}
			copied.Insert(key, hide(member, string(name), isSecret))
		})
		return ast.NewTerm(copied)
	}
	return term
}
