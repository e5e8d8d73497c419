package engine

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/policies"
)

var rulesRoot = ast.Ref{ast.DefaultRootDocument, ast.StringTerm("rules")}

// Module is one Rego file.
type Module struct {
	policies.File
	Custom bool
	// Parsed returns its syntax tree, which must not be changed.
	Parsed func() *ast.Module
	outline
}

// outline is what is known of a module before it is compiled.
type outline struct {
	RuleID string `json:"rule,omitzero"`
	// Its package, and the places in data that it refers to, that package among them. prefixOf spells them.
	Offers string   `json:"offers"`
	Uses   []string `json:"uses"`
}

// Parse reads one Rego file under the sandbox's capabilities.
func Parse(file policies.File) (*Module, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(file.Text, "\ufeff"), "\r\n", "\n")
	parsed, err := ast.ParseModuleWithOpts(file.Name, text, ast.ParserOptions{ProcessAnnotation: true, Capabilities: Capabilities(), RegoVersion: ast.RegoV1})
	if err != nil {
		return nil, plain(err)
	}
	offers := prefixOf(parsed.Package.Path)
	module := &Module{File: file, Parsed: func() *ast.Module { return parsed }, outline: outline{ruleID(parsed.Package.Path), offers, []string{offers}}}
	if parsed.Package.Path.Equal(rulesRoot) {
		module.Uses = nil // or it would need every rule, and every rule all the others
		for _, rule := range parsed.Rules {
			module.Uses = append(module.Uses, prefixOf(rulesRoot.Extend(rule.Head.Ref()[:1])))
		}
	}
	note := func(ref ast.Ref) bool {
		if ref.HasPrefix(ast.DefaultRootRef) {
			module.Uses = append(module.Uses, prefixOf(ref))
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
	for _, step := range ref.ConstantPrefix() {
		text += step.String() + "/"
	}
	return text
}

// builtinModule parses a file only once it is needed, if its outline has been prepared.
func (p prepared) builtinModule(file policies.File) (*Module, error) {
	known, found := p.Modules[file.Name]
	if !found {
		return Parse(file)
	}
	return &Module{File: file, outline: known.Outline, Parsed: sync.OnceValue(func() *ast.Module {
		module, _ := Parse(file) // this very text has been parsed before
		return module.Parsed()
	})}, nil
}

// modules reads both sets, and drops the built-in files that custom ones replace.
func (p prepared) modules(builtin, custom []policies.File) (modules []*Module, err error) {
	for _, file := range builtin {
		module, failure := p.builtinModule(file)
		modules, err = append(modules, module), errors.Join(err, failure)
	}
	replaced := map[string]bool{}
	for _, file := range custom {
		module, failure := Parse(file)
		if err = errors.Join(err, failure); failure == nil {
			module.Custom, replaced[module.identity()] = true, true
			modules = append(modules, module)
		}
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(modules, func(m *Module) bool { return !m.Custom && replaced[m.identity()] }), nil
}

// identity is what a custom file shares with the built-in one that it replaces. A library may span files, so one
// of those is replaced only from the same place, lib/NAME.rego.
func (m *Module) identity() string {
	if m.RuleID != "" {
		return m.RuleID
	}
	folder, file := path.Split(policies.Unflatten(strings.ReplaceAll(m.Name, `\`, "/")))
	return m.Offers + " " + path.Base(folder) + "/" + file
}

// ruleID returns memory-equal for the package rules.memory_equal, and "" for a library.
func ruleID(pkg ast.Ref) string {
	if len(pkg) != len(rulesRoot)+1 || !pkg.HasPrefix(rulesRoot) {
		return ""
	}
	return strings.ReplaceAll(string(pkg[len(pkg)-1].Value.(ast.String)), "_", "-")
}

// AddsToTables reports a module of the package tables.
func (m *Module) AddsToTables() bool { return m.Offers == prefixOf(tablesRoot) }

// definitions returns the module's Rego rules of one name.
func (m *Module) definitions(name string) (rules []*ast.Rule) {
	for _, rule := range m.Parsed().Rules {
		if rule.Head.Ref()[0].Value.Compare(ast.Var(name)) == 0 {
			rules = append(rules, rule)
		}
	}
	return rules
}

// metadataBlock returns the METADATA above the package, or nil.
func (m *Module) metadataBlock() *ast.Annotations {
	for _, block := range m.Parsed().Annotations {
		if block.Scope == "package" {
			return block
		}
	}
	return nil
}

// Needed returns some modules with all that they refer to, directly or not.
func (e *Engine) Needed(modules ...*Module) []*Module {
	found := slices.Clone(modules)
	for i := 0; i < len(found); i++ {
		for _, candidate := range e.modules {
			overlaps := func(use string) bool {
				return strings.HasPrefix(use, candidate.Offers) || strings.HasPrefix(candidate.Offers, use)
			}
			if slices.ContainsFunc(found[i].Uses, overlaps) && !slices.Contains(found, candidate) {
				found = append(found, candidate)
			}
		}
	}
	return found
}

func (e *Engine) touchesCustom(module *Module) bool {
	return len(e.options.Custom) > 0 && slices.ContainsFunc(e.Needed(module), func(m *Module) bool { return m.Custom })
}
