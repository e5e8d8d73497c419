package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// guard says when a rule cannot have findings, so that it need not be evaluated.
//
// OPA works through a body from the top, and gives it up at the first expression that does not hold. For each
// definition of findings, the guard has the opening expressions of the compiled body, as far as they are plain enough
// to try straight on the facts. If these fail for every definition, OPA would get no further. A guard never decides
// that there is a finding.
type guard [][]step

// step is one expression. Without a builtin, its result is its one operand.
type step struct {
	Builtin  string    `json:"builtin,omitzero"`
	Operands []operand `json:"operands"`
	// If above 0, the result goes in this variable. Otherwise it must hold.
	Binds int `json:"binds,omitzero"`
	// The variable takes each element of the result in turn.
	Each    bool `json:"each,omitzero"`
	Negated bool `json:"negated,omitzero"`
}

// operand is a constant, or what is under some keys of a variable or of the input.
type operand struct {
	Constant *ast.Term `json:"constant,omitzero"`
	Variable int       `json:"variable,omitzero"`
	// With neither of those: an index of the input's keys.
	Input int      `json:"input,omitzero"`
	Keys  []string `json:"keys,omitzero"`
}

const mostVariables = 16

// A guard has no deadline, so it calls only the builtins that are quick whatever they are given.
var quickBuiltins = []string{
	"equal", "neq", "lt", "lte", "gt", "gte", "plus", "minus", "mul", "div", "count", "internal.member_2", "object.get",
	"startswith", "endswith", "contains", "lower", "to_number", "headroom.quantity", "headroom.worst_gain",
}

// guardOf takes the compiled definitions of findings.
func guardOf(definitions []*ast.Rule) (g guard) {
	for _, definition := range definitions {
		reader := bodyReader{variables: map[ast.Var]int{}}
		// Only a set with no members is known to mean no findings.
		if definition.Head.RuleKind() == ast.MultiValue && len(definition.Head.Ref()) == 1 {
			for _, expr := range definition.Body {
				if !reader.read(expr) {
					break
				}
			}
		}
		g = append(g, reader.steps)
	}
	return g
}

type bodyReader struct {
	// The variables that are bound so far. One that the guard has no value for is 0.
	variables map[ast.Var]int
	used      int
	negated   bool // the expression that is being read
	steps     []step
}

// read adds the steps of an expression, and reports whether they say all that it does.
func (b *bodyReader) read(expr *ast.Expr) bool {
	if b.negated = expr.Negated; len(expr.With) > 0 {
		return false
	}
	if term, isTerm := expr.Terms.(*ast.Term); isTerm {
		return b.add("", []*ast.Term{term}, nil)
	} else if !expr.IsCall() {
		return false
	}
	name, terms := expr.Operator().String(), expr.Operands()
	switch {
	case expr.IsEquality() && b.isFree(terms[0]):
		return b.add("", terms[1:], terms[0])
	case expr.IsEquality() && b.isFree(terms[1]):
		return b.add("", terms[:1], terms[1])
	case expr.IsEquality():
		return b.add(ast.Equal.Name, terms, nil)
	case !slices.Contains(quickBuiltins, name):
		return false
	case len(terms) == ast.BuiltinMap[name].Decl.Arity():
		return b.add(name, terms, nil)
	}
	return b.add(name, terms[:len(terms)-1], terms[len(terms)-1])
}

func (b *bodyReader) isFree(term *ast.Term) bool {
	name, isVariable := term.Value.(ast.Var)
	_, bound := b.variables[name]
	return isVariable && !bound
}

// add appends a step. output is the variable that takes its result, or nil.
func (b *bodyReader) add(builtin string, terms []*ast.Term, output *ast.Term) bool {
	s := step{Builtin: builtin, Negated: b.negated}
	for _, term := range terms {
		o, known := b.resolve(term)
		if !known {
			return false
		}
		s.Operands = append(s.Operands, o)
	}
	if output == nil {
		b.steps = append(b.steps, s)
		return true
	}
	if !b.isFree(output) {
		return false
	}
	// A second name for a variable takes no step.
	variable := s.Operands[0].Variable
	if builtin != "" || variable == 0 || len(s.Operands[0].Keys) > 0 || b.negated {
		if !b.bind(s) {
			return false
		}
		variable = b.used
	}
	b.variables[output.Value.(ast.Var)] = variable
	return true
}

func (b *bodyReader) bind(s step) bool {
	if b.negated || b.used+1 == mostVariables {
		return false
	}
	b.used++
	s.Binds = b.used
	b.steps = append(b.steps, s)
	return true
}

// resolve also adds a step for each list that a reference goes through.
func (b *bodyReader) resolve(term *ast.Term) (o operand, known bool) {
	ref, isRef := term.Value.(ast.Ref)
	if ast.IsConstant(term.Value) {
		return operand{Constant: term}, true
	} else if !isRef {
		ref = ast.Ref{term}
	}
	name, _ := ref[0].Value.(ast.Var)
	if len(ref) > 1 && ref[0].Equal(ast.InputRootDocument) {
		if o.Input, ref = slices.IndexFunc(inputKeys, ref[1].Equal), ref[1:]; o.Input < 0 {
			return o, false
		}
	} else if o.Variable = b.variables[name]; o.Variable == 0 {
		return o, false
	}
	for _, key := range ref[1:] {
		if text, isText := key.Value.(ast.String); isText {
			o.Keys = append(o.Keys, string(text))
		} else if b.isFree(key) && b.bind(step{Operands: []operand{o}, Each: true}) {
			o, b.variables[key.Value.(ast.Var)] = operand{Variable: b.used}, 0
		} else {
			return o, false
		}
	}
	return o, true
}
