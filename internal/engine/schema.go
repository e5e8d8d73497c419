package engine

import (
	"encoding/json"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/policies"
)

// shape is the part of JSON Schema that OPA's type checker needs of a fact.
type shape struct {
	Type       string           `json:"type,omitzero"`
	Properties map[string]shape `json:"properties,omitzero"`
	Items      *shape           `json:"items,omitzero"`
	// false, or the schema of a mapping's values.
	Additional json.RawMessage `json:"additionalProperties,omitzero"`
}

var inputShape = sync.OnceValue(func() (input shape) {
	_ = json.Unmarshal(policies.InputSchema, &input) // a misspelt fact would load if this failed, which is tested
	return input
})

// schemaFor returns the input's schema for a rule and the modules that it needs. It has the rule's own parameters, so
// that a misspelt one fails at load too. Since OPA takes longer over the whole schema than over a rule, only the facts
// that the modules name are described.
func schemaFor(rule *Rule, modules []*Module) *ast.SchemaSet {
	described, input := inputShape().Properties, closed(nil)
	for name := range described {
		input.Properties[name] = shape{}
	}
	for _, module := range modules {
		ast.WalkTerms(module.Parsed(), func(term *ast.Term) bool {
			text, _ := term.Value.(ast.String)
			if fact, isFact := described[string(text)]; isFact {
				input.Properties[string(text)] = fact
			}
			return false
		})
	}
	names := rule.ParameterNames()
	if len(names) == 0 {
		// To OPA, a mapping with no known key may have any.
		names = []string{"none; declare it in METADATA, under custom.parameters"}
	}
	input.Properties["parameters"] = closed(names)
	set := ast.NewSchemaSet()
	set.Put(ast.SchemaRootRef, input)
	return set
}

// closed returns the shape of a mapping that has only these keys.
func closed(keys []string) shape {
	mapping := shape{Type: "object", Properties: map[string]shape{}, Additional: json.RawMessage("false")}
	for _, key := range keys {
		mapping.Properties[key] = shape{}
	}
	return mapping
}
