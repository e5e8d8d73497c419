package engine

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"
)

// NewCompiler returns a compiler that takes rules just as the engine does.
func NewCompiler() *ast.Compiler { return newCompiler(func(ast.Ref) {}) }

func newCompiler(canPatch func(rule ast.Ref)) *ast.Compiler {
	return ast.NewCompiler().WithCapabilities(Capabilities()).WithEnablePrintStatements(true).
		WithStageAfterID(ast.StageRewriteLocalVars, optionalPatches(canPatch))
}

// compile also checks the input against a schema, if one is given.
func (e *Engine) compile(module *Module, schemas *ast.SchemaSet) (p *program, err error) {
	p = e.link(module, schemas)
	faults := p.compiler.Errors
	if len(faults) > 0 && schemas != nil {
		if p = e.link(module, nil); p.compiler.Failed() {
			faults = p.compiler.Errors
		} else {
			faults = p.underOwnInput(faults)
		}
	}
	if len(faults) > 0 {
		return nil, plain(faults)
	}
	if p.data, err = e.dataFor(p); err != nil || module.RuleID == "" {
		return p, err
	}
	if err = p.checkFindings(module); err == nil {
		p.findings, err = p.prepare(p.ref(findingsName))
	}
	if err == nil && len(p.definitions(followsName)) > 0 {
		p.follows, err = p.prepare(p.ref(followsName))
	}
	return p, err
}

// link runs OPA's compiler on a module and all that it needs.
func (e *Engine) link(module *Module, schemas *ast.SchemaSet) *program {
	parsed := map[string]*ast.Module{}
	for _, m := range e.Needed(module) {
		parsed[m.Name] = m.Parsed()
	}
	p := &program{path: module.Parsed().Package.Path, custom: e.touchesCustom(module)}
	p.compiler = newCompiler(func(rule ast.Ref) { p.canPatch = p.canPatch || rule.Equal(p.path) }).WithSchemas(schemas)
	if schemas != nil {
		p.compiler.SetErrorLimit(0) // the first ten may be ones that do not count
	}
	p.compiler.Compile(parsed)
	return p
}

// definitions returns the compiled Rego rules under one name of the package, from whichever file.
func (p *program) definitions(name string) []*ast.Rule {
	rules := p.compiler.GetRules(p.ref(name))
	slices.SortFunc(rules, func(a, b *ast.Rule) int { return a.Location.Compare(b.Location) })
	return rules
}

func (p *program) checkFindings(module *Module) error {
	const usual = "write `findings contains {\"message\": ...} if { ... }`"
	definitions := p.definitions(findingsName)
	if len(definitions) == 0 {
		return fmt.Errorf("%s: the rule defines no findings; %s", module.Parsed().Package.Location, usual)
	}
	for _, rule := range definitions {
		if len(rule.Ref()) > len(p.ref(findingsName)) {
			return fmt.Errorf("%s: findings must be a set, and this makes it a mapping; %s", rule.Location, usual)
		}
	}
	return nil
}

// underOwnInput keeps the schema's faults in what runs on the rule's own input. The schema says nothing of a helper
// that only other rules call, which have other parameters, or of one that is called `with input as` something else.
func (p *program) underOwnInput(faults ast.Errors) ast.Errors {
	reached := p.reached(ast.InputRootRef)
	return slices.DeleteFunc(faults, func(fault *ast.Error) bool {
		rule := p.ruleAt(fault.Location)
		return rule != nil && !reached[rule] || comparesLikeCollections(fault)
	})
}

// comparesLikeCollections reports a fault such as that of container.cpu == {}: OPA takes a schema's every key as required.
func comparesLikeCollections(fault *ast.Error) bool {
	sides, isMismatch := fault.Details.(*ast.UnificationErrDetail)
	if !isMismatch {
		return false
	}
	switch sides.Left.(type) {
	case *types.Object, *types.Array:
		return reflect.TypeOf(sides.Left) == reflect.TypeOf(sides.Right)
	}
	return false
}

// reached returns the Rego rules and the terms that findings and follows lead to. If a place in input or data is given,
// it leaves out what they reach only under a `with` that replaces some of that.
func (p *program) reached(unreplaced ast.Ref) map[ast.Node]bool {
	seen := map[ast.Node]bool{}
	var visitor *ast.GenericVisitor
	visitor = ast.NewGenericVisitor(func(node any) (done bool) {
		switch node := node.(type) {
		case *ast.Rule:
			done, seen[node] = seen[node], true
		case *ast.Term:
			seen[node] = true
		case *ast.Expr:
			done = unreplaced != nil && replaces(node.With, unreplaced)
		case ast.Ref:
			if node.HasPrefix(ast.DefaultRootRef) {
				for _, rule := range p.compiler.GetRulesDynamicWithOpts(node, ast.RulesOptions{IncludeHiddenModules: true}) {
					visitor.Walk(rule)
				}
			}
		}
		return done
	})
	visitor.Walk(p.ref(findingsName))
	visitor.Walk(p.ref(followsName))
	return seen
}

func replaces(withs []*ast.With, place ast.Ref) bool {
	return slices.ContainsFunc(withs, func(with *ast.With) bool {
		target, isRef := with.Target.Value.(ast.Ref)
		return isRef && (place.HasPrefix(target) || target.HasPrefix(place))
	})
}

// ruleAt returns the compiled Rego rule that holds a place in the source, or nil.
func (p *program) ruleAt(place *ast.Location) (found *ast.Rule) {
	if place == nil || p.compiler.Modules[place.File] == nil {
		return nil
	}
	for _, rule := range p.compiler.Modules[place.File].Rules {
		if rule.Location.Compare(place) <= 0 {
			found = rule
		}
	}
	return found
}

// plain drops OPA's count of errors, so that each starts with its file and line.
func plain(err error) error {
	list, ok := errors.AsType[ast.Errors](err)
	if !ok {
		return err
	}
	each := make([]error, len(list))
	for i, fault := range list {
		hinted := *fault
		hinted.Message += hintFor(fault.Message)
		each[i] = &hinted
	}
	return errors.Join(each...)
}

// hintFor returns a clause for what goes wrong when a rule is brought from OPA, conftest or Gatekeeper.
func hintFor(message string) string {
	function, undefined := strings.CutPrefix(message, "undefined function ")
	fact, _, _ := strings.Cut(strings.TrimPrefix(message, "undefined ref: input."), ".")
	switch {
	case undefined && ast.BuiltinMap[function] != nil:
		return "; headroom leaves this builtin out, and docs/writing-rules.md says why"
	case slices.Contains([]string{"review", "request", "apiVersion", "metadata", "spec"}, fact):
		return "; the object is input.object"
	case strings.Contains(message, "`if` keyword is required"):
		return "; `opa fmt --v0-v1 --write` converts a file of Rego v0"
	}
	return ""
}
