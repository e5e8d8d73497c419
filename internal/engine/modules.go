package engine

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/parallel"
	"headroom/policies"
)

var rulesRoot = ast.MustParseRef("data.rules")

// Module is one Rego file.
type Module struct {
	policies.File
	Parsed *ast.Module
	Custom bool
	// Its package, and the places in data that it refers to, that package among them.
	offers string
	uses   []string
}

// Parse reads one Rego file under the sandbox's capabilities.
func Parse(file policies.File) (*Module, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(file.Text, "\ufeff"), "\r\n", "\n")
	parsed, err := ast.ParseModuleWithOpts(file.Name, text, ast.ParserOptions{ProcessAnnotation: true, Capabilities: Capabilities(), RegoVersion: ast.RegoV1})
	if err != nil {
		return nil, plain(err)
	}
	module := &Module{File: file, Parsed: parsed, offers: prefixOf(parsed.Package.Path)}
	module.uses = []string{module.offers}
	note := func(ref ast.Ref) bool {
		if ref.HasPrefix(ast.DefaultRootRef) {
			module.uses = append(module.uses, prefixOf(ref))
		}
		return false
	}
	for _, imported := range parsed.Imports {
		ast.WalkRefs(imported, note)
	}
	for _, rule := range parsed.Rules {
		ast.WalkRefs(rule, note)
	}
	return module, nil
}

// prefixOf spells the constant start of a reference so that one lies within another if its text starts with the other's.
func prefixOf(ref ast.Ref) (text string) {
	for _, step := range ref.GroundPrefix() {
		text += step.String() + "/"
	}
	return text
}

// plain drops OPA's count of errors, so that each starts with its file and line.
func plain(err error) error {
	list, ok := errors.AsType[ast.Errors](err)
	if !ok {
		return err
	}
	each := make([]error, len(list))
	for i := range list {
		each[i] = list[i]
	}
	return errors.Join(each...)
}

// parseAll parses both sets, and drops the built-in files that custom ones replace.
func parseAll(builtin, custom []policies.File) ([]*Module, error) {
	type result struct {
		module *Module
		err    error
	}
	var modules []*Module
	var failures []error
	replaced := map[string]bool{}
	for i, r := range parallel.Map(slices.Concat(builtin, custom), func(file policies.File) (r result) { r.module, r.err = Parse(file); return r }) {
		if r.err != nil {
			failures = append(failures, r.err)
			continue
		}
		r.module.Custom = i >= len(builtin)
		if r.module.Custom {
			replaced[r.module.identity()] = true
		}
		modules = append(modules, r.module)
	}
	return slices.DeleteFunc(modules, func(m *Module) bool { return !m.Custom && replaced[m.identity()] }), errors.Join(failures...)
}

// identity is what a custom file shares with the built-in one that it replaces. A library may span files, so one
// of those is replaced only from the same place, lib/NAME.rego.
func (m *Module) identity() string {
	if id, isRule := m.ruleID(); isRule {
		return id
	}
	folder, file := path.Split(strings.ReplaceAll(m.Name, `\`, "/"))
	return m.Parsed.Package.Path.String() + " " + path.Base(folder) + "/" + file
}

// ruleID returns memory-equal for the package rules.memory_equal.
func (m *Module) ruleID() (string, bool) {
	ref := m.Parsed.Package.Path
	if len(ref) != len(rulesRoot)+1 || !ref.HasPrefix(rulesRoot) {
		return "", false
	}
	return strings.ReplaceAll(string(ref[len(ref)-1].Value.(ast.String)), "_", "-"), true
}

// definitions returns the module's Rego rules of one name.
func (m *Module) definitions(name string) (rules []*ast.Rule) {
	for _, rule := range m.Parsed.Rules {
		if rule.Head.Ref()[0].Value.Compare(ast.Var(name)) == 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (m *Module) mentionsPatch() bool { return strings.Contains(m.Text, `"patch"`) }

// checkHelper refuses what looks like a rule but is in no rule's package, since it would silently never run.
func (m *Module) checkHelper() error {
	for _, name := range []string{findingsName, "deny", "violation"} {
		if found := m.definitions(name); len(found) > 0 {
			return fmt.Errorf("%s:%d: %s would never run; a rule is in a package such as rules.my_rule, and defines findings", m.Name, found[0].Location.Row, name)
		}
	}
	return nil
}

// Needed returns a module with all that it refers to, directly or not.
func (e *Engine) Needed(module *Module) []*Module {
	found := []*Module{module}
	for i := 0; i < len(found); i++ {
		for _, candidate := range e.modules {
			overlaps := func(use string) bool {
				return strings.HasPrefix(use, candidate.offers) || strings.HasPrefix(candidate.offers, use)
			}
			if slices.ContainsFunc(found[i].uses, overlaps) && !slices.Contains(found, candidate) {
				found = append(found, candidate)
			}
		}
	}
	return found
}

func (e *Engine) touchesCustom(module *Module) bool {
	return slices.ContainsFunc(e.Needed(module), func(m *Module) bool { return m.Custom })
}

// compileWith compiles a module and what it needs. Each rule has its own compiler, so that a run which needs few
// rules starts quickly. A schema for the input is checked if one is given.
func (e *Engine) compileWith(module *Module, schemas *ast.SchemaSet) (*ast.Compiler, error) {
	parsed := map[string]*ast.Module{}
	for _, m := range e.Needed(module) {
		parsed[m.Name] = m.Parsed
	}
	if _, isRule := module.ruleID(); isRule && module.mentionsPatch() {
		parsed[module.Name] = withOptionalPatches(module).Parsed
	}
	compiler := ast.NewCompiler().WithCapabilities(Capabilities()).WithSchemas(schemas).WithEnablePrintStatements(true)
	if compiler.Compile(parsed); compiler.Failed() {
		return nil, plain(compiler.Errors)
	}
	return compiler, nil
}
