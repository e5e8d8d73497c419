package engine

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/facts"
)

// inputKeys are those of facts.All, and then the two that the engine adds.
var inputKeys = func() (keys []*ast.Term) {
	for _, fact := range facts.All {
		keys = append(keys, fact.Key)
	}
	return append(keys, ast.StringTerm("parameters"), ast.StringTerm("patches"))
}()

// input is what one rule sees of one object.
type input struct {
	source     *facts.Source
	parameters *ast.Term
	patches    string // fill or overwrite where patches are wanted
}

// value returns what is under one of inputKeys.
func (in input) value(index int) facts.Value {
	switch {
	case index < len(facts.All):
		return in.source.Value(index)
	case index == len(facts.All):
		return facts.Constant(in.parameters)
	case in.patches == "":
		return facts.Value{}
	}
	return facts.Constant(ast.InternedTerm(in.patches))
}

// term builds a part of the input. No other fact is prepared.
func (in input) term(read *facts.Part) *ast.Term {
	items := make([][2]*ast.Term, 0, 8)
	for i, key := range inputKeys {
		if part := read.Under(string(key.Value.(ast.String))); part != nil {
			if term := in.value(i).Term(part); term != nil {
				items = append(items, ast.Item(key, term))
			}
		}
	}
	return ast.ObjectTerm(items...)
}
