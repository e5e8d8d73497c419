package engine

import (
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"headroom/internal/facts"
)

// Nested loops are left to the evaluator, which has a deadline.
const mostElements = 2000

// passes reports whether the rule may have findings.
func (g guard) passes(in input) bool {
	t := trial{input: in}
	for _, steps := range g {
		if t.holds(steps) {
			return true
		}
	}
	return false
}

// trial is the run of a guard on one input. Whatever it cannot tell, an error too, is left to OPA.
type trial struct {
	input
	variables [mostVariables]facts.Value
	elements  int
}

func (t *trial) holds(steps []step) bool {
	for i := range steps {
		s := &steps[i]
		switch result, known := t.result(s); {
		case !known:
			return true
		case s.Binds == 0:
			if result.Holds() == s.Negated {
				return false
			}
		case !result.Defined():
			return false
		case s.Each:
			return t.holdsForSome(result, s.Binds, steps[i+1:])
		default:
			t.variables[s.Binds] = result
		}
	}
	return true
}

func (t *trial) holdsForSome(list facts.Value, variable int, rest []step) bool {
	for i := range list.Len() {
		t.variables[variable], t.elements = list.Index(i), t.elements+1
		if t.elements > mostElements || t.holds(rest) {
			return true
		}
	}
	return list.Len() < 0
}

func (t *trial) value(o *operand) (value facts.Value) {
	switch {
	case o.Constant != nil:
		value = facts.Constant(o.Constant)
	case o.Variable > 0:
		value = t.variables[o.Variable]
	default:
		value = t.input.value(o.Input)
	}
	for _, key := range o.Keys {
		value = value.Get(key)
	}
	return value
}

func (t *trial) result(s *step) (result facts.Value, known bool) {
	if s.Builtin == "" {
		return t.value(&s.Operands[0]), true
	}
	return t.call(s)
}

// Whether each comparison holds of less, equal and greater.
var comparisons = map[string][3]bool{
	"lt": {true, false, false}, "lte": {true, true, false}, "equal": {false, true, false},
	"gt": {false, false, true}, "gte": {false, true, true}, "neq": {true, false, true},
}

func (t *trial) call(s *step) (result facts.Value, known bool) {
	var values [3]facts.Value
	for i := range s.Operands {
		if values[i] = t.value(&s.Operands[i]); !values[i].Defined() {
			return result, true
		}
	}
	if s.Builtin == ast.ObjectGet.Name {
		return objectGet(values[0], values[1].Term(facts.Everything), values[2])
	}
	if holdsAt, isComparison := comparisons[s.Builtin]; isComparison {
		if order, known := values[0].Compare(values[1]); known {
			return facts.Constant(ast.InternedTerm(holdsAt[order+1])), true
		}
	}
	operands := make([]*ast.Term, len(s.Operands))
	for i := range operands {
		operands[i] = values[i].Term(facts.Everything)
	}
	var output *ast.Term
	err := topdown.GetBuiltin(s.Builtin)(topdown.BuiltinContext{}, operands, func(term *ast.Term) error { output = term; return nil })
	return facts.Constant(output), err == nil
}

// objectGet is the builtin, but builds nothing of the mapping.
func objectGet(mapping facts.Value, path *ast.Term, fallback facts.Value) (result facts.Value, known bool) {
	keys, known := textKeys(path)
	if !known || !mapping.IsMapping() {
		return result, false
	}
	for _, key := range keys {
		mapping = mapping.Get(key)
	}
	if !mapping.Defined() {
		return fallback, true
	}
	return mapping, true
}

// textKeys reads the second argument of object.get, if it is a text or a list of them.
func textKeys(path *ast.Term) (keys []string, allText bool) {
	list, isList := path.Value.(*ast.Array)
	if !isList {
		text, isText := path.Value.(ast.String)
		return []string{string(text)}, isText
	}
	for i := range list.Len() {
		text, isText := list.Elem(i).Value.(ast.String)
		if !isText {
			return nil, false
		}
		keys = append(keys, string(text))
	}
	return keys, true
}
