package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"gopkg.in/yaml.v3"

	"headroom/internal/config"
	"headroom/internal/object"
	"headroom/internal/spelling"
)

// applyConfig checks that the config names only rules and parameters that exist, and converts the parameters.
func (e *Engine) applyConfig() error {
	c := e.options.Config
	e.parameters = map[*config.Rule]ast.Object{}
	for layer := range e.layers {
		for _, id := range slices.Sorted(maps.Keys(layer.Rules)) {
			setting, rule := layer.Rules[id], e.Rule(id)
			if rule == nil {
				return fmt.Errorf("%s: line %d: unknown rule %q%s", c.File, setting.Line, id, spelling.Hint(id, e.RuleIDs()))
			}
			e.parameters[setting] = ast.NewObject()
			for _, name := range slices.Sorted(maps.Keys(setting.Parameters)) {
				value, err := rule.parameterValue(name, setting.Parameters[name])
				if err != nil {
					return fmt.Errorf("%s: line %d: %w", c.File, setting.Parameters[name].Line, err)
				}
				e.parameters[setting].Insert(ast.StringTerm(name), ast.NewTerm(value))
			}
		}
	}
	return e.readBuffers()
}

// layers yields the settings of the whole cluster, and then those of each override.
func (e *Engine) layers(yield func(*config.Settings) bool) {
	c := e.options.Config
	for i, more := 0, yield(&c.Settings); more && i < len(c.Overrides); i++ {
		more = yield(&c.Overrides[i].Settings)
	}
}

func (r *Rule) parameterValue(name string, node *yaml.Node) (ast.Value, error) {
	fallback := r.Parameters.Get(ast.StringTerm(name))
	if fallback == nil {
		return nil, fmt.Errorf("rule %s has no parameter %q%s", r.ID, name, spelling.Hint(name, r.ParameterNames()))
	}
	var decoded any
	if err := node.Decode(&decoded); err != nil {
		return nil, err
	}
	value, err := ast.InterfaceToValue(decoded)
	// Rego compares across types without complaint: the text "5" is above every number.
	if wanted := ast.ValueName(fallback.Value); err != nil || wanted != "null" && ast.ValueName(value) != wanted {
		return nil, fmt.Errorf("parameter %s of rule %s must be of type %s, like its default %s", name, r.ID, wanted, fallback)
	}
	return value, nil
}

// parametersOf returns a rule's parameters under the settings.
func (e *Engine) parametersOf(rule *Rule, settings config.Applied) *ast.Term {
	merged := rule.defaults
	for _, layer := range settings.Layers {
		if set := e.parameters[layer.Rules[rule.ID]]; set != nil && set.Len() > 0 {
			merged = merged.Copy()
			set.Foreach(merged.Value.(ast.Object).Insert)
		}
	}
	return merged
}

// User is who writes an object.
type User struct {
	Name   string   `json:"username"`
	UID    string   `json:"uid"`
	Groups []string `json:"groups"`
	// What the authenticator added, which an authorizer may need.
	Extra map[string][]string `json:"extra"`
}

func subjectOf(o *object.Object, user User) config.Subject {
	subject := config.Subject{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Labels: &o.Labels, User: user.Name, Groups: user.Groups}
	if o.Controller != nil {
		subject.OwnerKind, subject.OwnerName = o.Controller.Kind, o.Controller.Name
	}
	return subject
}

// Enforces reports whether a denial of an object, written by a user, refuses the write.
func (e *Engine) Enforces(o *object.Object, user User, now time.Time) bool {
	return e.options.Config.For(subjectOf(o, user), now).Enforcing()
}
