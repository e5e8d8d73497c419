package engine

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

var patchKey = ast.StringTerm("patch")

// optionalPatches is a stage of the compiler, and the one way in which a rule differs from plain Rego: a finding's
// patch that is undefined is null. In OPA it would take its finding with it, and a write that cannot be mended would pass.
// canPatch is told of each rule whose findings may have a patch.
func optionalPatches(canPatch func(rule ast.Ref)) ast.CompilerStageDefinition {
	return ast.CompilerStageDefinition{Name: "OptionalPatches", MetricName: "optional_patches", Stage: func(compiler *ast.Compiler) *ast.Error {
		var patches, beside []*ast.Term
		for _, module := range compiler.Modules {
			if path := module.Package.Path; ruleID(path) != "" {
				t := &tracing{compiler: compiler}
				t.follow(ast.NewTerm(path.Append(ast.StringTerm(findingsName))), []*ast.Term{nil}, &frame{})
				if patches, beside = append(patches, t.patches...), append(beside, t.beside...); t.lost || len(t.patches) > 0 {
					canPatch(path)
				}
			}
		}
		for i, patch := range patches {
			if mayBeUndefined(patch) && !slices.Contains(patches[:i], patch) {
				patch.Value = orNull(patch, ast.Var(fmt.Sprint(ast.WildcardPrefix, "patch", i)))
			}
		}
		// In {"message": list[i].name, "patch": f(list[i])}, i must be bound before the patch. A call is evaluated first.
		for _, term := range beside {
			if ref, isRef := term.Value.(ast.Ref); isRef && !ref.IsGround() && !slices.Contains(patches, term) {
				term.Value = ast.Max.Call(ast.ArrayTerm(ast.NewTerm(ref).SetLocation(term.Location)).SetLocation(term.Location)).Value
			}
		}
		return nil
	}}
}

// mayBeUndefined is false for a term of constants and variables alone, which may be a pattern that binds them.
func mayBeUndefined(term *ast.Term) (may bool) {
	ast.WalkRefs(term, func(ast.Ref) bool { may = true; return true }) // a call starts with one too
	return may
}

// orNull returns max([[VALUE | true], [null]])[index]: each value that the term has, or null if it has none, since only
// an empty list sorts before [null]. Its terms are new, since the compiler writes to them.
func orNull(term *ast.Term, index ast.Var) ast.Value {
	at := func(value ast.Value) *ast.Term { return ast.NewTerm(value).SetLocation(term.Location) }
	values := &ast.ArrayComprehension{Term: at(term.Value), Body: ast.NewBody(ast.NewExpr(at(ast.Boolean(true))).SetLocation(term.Location))}
	return ast.Ref{at(ast.Max.Call(at(ast.NewArray(at(values), at(ast.NewArray(at(ast.Null{})))))).Value), at(index)}
}

// tracing goes back from a rule's findings to where they are written, through variables, helpers and unions.
// It works on modules whose names have been resolved.
type tracing struct {
	compiler *ast.Compiler
	patches  []*ast.Term
	// The other members of the findings that have one, and the other arguments of the calls that build them.
	beside []*ast.Term
	// A finding comes from where it cannot be followed, such as a data file.
	lost  bool
	steps int
}

// frame is one rule, or one call of a function.
type frame struct {
	rule      *ast.Rule
	caller    *frame
	arguments []*ast.Term
	// The variables that are being followed.
	open []ast.Var
}

// origin returns what a call passes for a term that is an argument of its function, and otherwise the term.
func (f *frame) origin(term *ast.Term) *ast.Term {
	if i := slices.IndexFunc(f.rule.Head.Args, term.Equal); i >= 0 && i < len(f.arguments) && !term.IsGround() {
		return f.caller.origin(f.arguments[i])
	}
	return term
}

// follow takes a term that has findings under a path. A step of the path that is nil or no constant is any key.
func (t *tracing) follow(term *ast.Term, path []*ast.Term, f *frame) {
	const mostSteps = 100_000 // the compiler has not yet refused recursion
	if t.steps++; t.steps > mostSteps {
		t.lost = true
		return
	}
	switch value := term.Value.(type) {
	case ast.Var:
		t.variable(value, path, f)
	case ast.Ref:
		if value.HasPrefix(ast.DefaultRootRef) {
			t.rules(slices.Concat(value, path), frame{})
		} else {
			t.follow(value[0], slices.Concat(value[1:], path), f)
		}
	case ast.Call:
		t.call(value, path, f)
	case ast.Object:
		value.Foreach(func(key, member *ast.Term) {
			if len(path) > 0 && mayEqual(key, path[0]) {
				t.follow(member, path[1:], f)
			} else if len(path) == 0 && key.Equal(patchKey) {
				t.patches, t.beside = append(t.patches, f.origin(member)), append(t.beside, f.arguments...)
				value.Foreach(func(_, other *ast.Term) { t.beside = append(t.beside, other) })
			}
			t.lost = t.lost || len(path) == 0 && mayEqual(key, patchKey) && !key.Equal(patchKey)
		})
	case *ast.ArrayComprehension:
		t.element(value.Term, path, f)
	case *ast.SetComprehension:
		t.element(value.Term, path, f)
	case *ast.ObjectComprehension:
		t.element(value.Value, path, f)
	default:
		eachElement(term, func(element *ast.Term) { t.element(element, path, f) })
	}
}

func mayEqual(a, b *ast.Term) bool {
	return b == nil || !ast.IsConstant(a.Value) || !ast.IsConstant(b.Value) || a.Equal(b)
}

func (t *tracing) element(term *ast.Term, path []*ast.Term, f *frame) {
	if t.lost = t.lost || len(path) == 0; len(path) > 0 {
		t.follow(term, path[1:], f)
	}
}

// rules follows the definitions of all that a reference into data can mean.
func (t *tracing) rules(ref ast.Ref, call frame) {
	known := ref
	if end := slices.IndexFunc(ref[1:], func(key *ast.Term) bool { return key == nil || !ast.IsScalar(key.Value) }); end >= 0 {
		known = ref[:end+1]
	}
	rules := t.compiler.GetRules(known)
	t.lost = t.lost || len(rules) == 0
	for _, first := range rules {
		for rule := first; rule != nil; rule = rule.Else {
			f := &frame{rule: rule, caller: call.caller, arguments: call.arguments}
			if depth := len(first.Ref()); depth > len(ref) {
				t.lost = true
			} else if rule.Head.RuleKind() == ast.MultiValue {
				t.element(rule.Head.Key, ref[depth:], f)
			} else if rule.Head.Value != nil {
				t.follow(rule.Head.Value, ref[depth:], f)
			}
		}
	}
}

func (t *tracing) call(call ast.Call, path []*ast.Term, f *frame) {
	switch operator, _ := call[0].Value.(ast.Ref); operator.String() {
	case ast.ObjectUnion.Name, ast.Or.Name, ast.ArrayConcat.Name:
		for _, argument := range call[1:] {
			t.follow(argument, path, f)
		}
	case ast.ObjectUnionN.Name, ast.Union.Name:
		for _, argument := range call[1:] {
			t.follow(argument, slices.Concat([]*ast.Term{nil}, path), f)
		}
	default:
		t.rules(slices.Concat(operator, path), frame{caller: f, arguments: call[1:]})
	}
}

func (t *tracing) variable(name ast.Var, path []*ast.Term, f *frame) {
	if slices.Contains(f.open, name) {
		return
	}
	f.open = append(f.open, name)
	defer func() { f.open = f.open[:len(f.open)-1] }()
	isIt, steps := ast.NewTerm(name).Equal, t.steps
	if i := slices.IndexFunc(f.rule.Head.Args, isIt); i >= 0 && i < len(f.arguments) {
		t.follow(f.arguments[i], path, f.caller)
	}
	visit := func(expr *ast.Expr) bool {
		terms := expr.Operands()
		if expr.Negated {
			return true // it binds nothing
		} else if term, isTerm := expr.Terms.(*ast.Term); isTerm {
			if ref, isRef := term.Value.(ast.Ref); isRef && len(ref) > 1 && isIt(ref[len(ref)-1]) {
				t.follow(term, path, f) // a member of a set
			}
		} else if expr.IsEquality() && len(terms) == 2 && slices.ContainsFunc(terms, isIt) {
			t.follow(terms[1-slices.IndexFunc(terms, isIt)], path, f)
		}
		return false
	}
	ast.WalkExprs(f.rule.Head, visit)
	ast.WalkExprs(f.rule.Body, visit)
	t.lost = t.lost || t.steps == steps
}
