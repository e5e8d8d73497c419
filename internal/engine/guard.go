package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/facts"
)

// guard says when a rule cannot have findings, so that it need not be evaluated or even compiled.
//
// A Rego body fails if any reference outside a negation or a comprehension is undefined. So for each definition of
// findings, the guard lists the input paths that it reads in such places. If one of those is absent for every
// definition, the rule yields nothing. Most rules are about something that most objects lack.
type guard [][]requirement

// requirement is a path into one fact. A nil step stands for any element.
type requirement struct {
	fact  int
	steps []*ast.Term
}

func factIndex(key *ast.Term) int {
	return slices.IndexFunc(facts.All, func(f facts.Fact) bool { return f.Key.Equal(key) })
}

func guardOf(definitions []*ast.Rule) (g guard) {
	for _, definition := range definitions {
		var reader bodyReader
		// Only a set with no members is known to mean no findings.
		if definition.Head.RuleKind() == ast.MultiValue {
			for _, expr := range definition.Body {
				reader.read(expr)
			}
		}
		g = append(g, reader.required)
	}
	return g
}

type bodyReader struct {
	aliases  map[ast.Var]requirement // variables that are bound to a part of the input
	required []requirement
}

func (b *bodyReader) read(expr *ast.Expr) {
	if expr.Negated || len(expr.With) > 0 {
		return
	}
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		b.require(terms)
	case []*ast.Term:
		for _, operand := range terms[1:] {
			b.require(operand)
		}
		if expr.IsAssignment() {
			b.alias(terms[1], terms[2], false)
		}
	case *ast.SomeDecl:
		// some value in collection, or some key, value in collection
		if call, iterates := terms.Symbols[0].Value.(ast.Call); iterates {
			b.require(call[len(call)-1])
			b.alias(call[len(call)-2], call[len(call)-1], true)
		}
	}
}

func (b *bodyReader) alias(name, value *ast.Term, element bool) {
	variable, isVariable := name.Value.(ast.Var)
	path, known := b.resolve(value)
	if !isVariable || !known {
		return
	}
	if element {
		path.steps = append(slices.Clip(path.steps), nil)
	}
	if b.aliases == nil {
		b.aliases = map[ast.Var]requirement{}
	}
	b.aliases[variable] = path
}

func (b *bodyReader) require(term *ast.Term) {
	if call, isCall := term.Value.(ast.Call); isCall {
		for _, operand := range call[1:] {
			b.require(operand)
		}
	} else if path, known := b.resolve(term); known {
		b.required = append(b.required, path)
	}
}

func (b *bodyReader) resolve(term *ast.Term) (path requirement, known bool) {
	ref, isRef := term.Value.(ast.Ref)
	if !isRef {
		return path, false
	}
	rest := ref[1:]
	if head, isVariable := ref[0].Value.(ast.Var); ref[0].Equal(ast.InputRootDocument) && len(rest) > 0 {
		path.fact, rest = factIndex(rest[0]), rest[1:]
		known = path.fact >= 0
	} else if isVariable {
		path, known = b.aliases[head]
	}
	path.steps = slices.Clip(path.steps)
	for _, step := range rest {
		if _, isKey := step.Value.(ast.String); !isKey {
			step = nil
		}
		path.steps = append(path.steps, step)
	}
	return path, known
}

// passes reports whether the rule may have findings. It runs for every rule and object, and allocates nothing.
func (g guard) passes(source *facts.Source) bool {
definitions:
	for _, required := range g {
		for _, r := range required {
			// A fact that cannot be prepared is reported by the evaluation.
			if term, err := source.Get(r.fact); err == nil && !exists(term, r.steps) {
				continue definitions
			}
		}
		return true
	}
	return false
}

func exists(term *ast.Term, steps []*ast.Term) bool {
	if term == nil || len(steps) == 0 {
		return term != nil
	}
	switch value := term.Value.(type) {
	case *ast.Array:
		for i := 0; steps[0] == nil && i < value.Len(); i++ {
			if exists(value.Elem(i), steps[1:]) {
				return true
			}
		}
	case ast.Object:
		if steps[0] != nil {
			return exists(value.Get(steps[0]), steps[1:])
		}
		// Any member may have the rest of the path.
		return value.Len() > 0
	}
	return false
}
