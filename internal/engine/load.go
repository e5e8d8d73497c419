package engine

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"headroom/internal/config"
	"headroom/internal/parallel"
	"headroom/policies"
)

// New compiles the built-in and custom rules, and checks the config against them.
func New(options Options) (*Engine, error) {
	builtin := policies.Rego()
	return newEngine(options, builtin, preparedFor(builtin))
}

func newEngine(options Options, builtin []policies.File, known prepared) (e *Engine, err error) {
	options.Config, options.Deadline = cmp.Or(options.Config, &config.Config{}), cmp.Or(options.Deadline, DefaultDeadline)
	options.Log = cmp.Or(options.Log, slog.Default())
	e = &Engine{options: options, data: sync.OnceValues(func() (*documents, error) { return readData(options.Data) })}
	if e.modules, err = known.modules(builtin, options.Custom); err != nil {
		return nil, err
	}
	for _, module := range e.modules {
		if err := e.add(module, known.Modules[module.Name]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(e.rules, func(a, b *Rule) int { return strings.Compare(a.ID, b.ID) })
	e.route(e.rules)
	if err := cmp.Or(e.Rule(bufferRule).inheritBuffer(builtin), e.compileUnprepared(known)); err != nil {
		return nil, err
	}
	return e, e.applyConfig()
}

// compileUnprepared reads the tables, and compiles now whatever a custom file could have changed or broken.
func (e *Engine) compileUnprepared(known prepared) error {
	steps := []func() error{func() error { return e.readTables(known.Tables) }}
	for _, module := range e.modules {
		if module.Custom && module.RuleID == "" {
			steps = append(steps, func() error { return e.checkLibrary(module) })
		}
	}
	for _, rule := range e.rules {
		if rule.plan == nil {
			steps = append(steps, rule.makePlan)
		}
	}
	failures := map[string]error{}
	for _, err := range parallel.Map(steps, func(step func() error) error { return step() }) {
		if err != nil {
			failures[err.Error()] = err
		}
	}
	var distinct []error
	for _, text := range slices.Sorted(maps.Keys(failures)) {
		distinct = append(distinct, failures[text])
	}
	return errors.Join(distinct...)
}

// checkLibrary refuses one that does not compile, or that holds what looks like a rule but would silently never run.
func (e *Engine) checkLibrary(library *Module) error {
	var callers []*program
	for _, rule := range e.rules {
		if slices.Contains(e.Needed(rule.Module), library) {
			compiled, err := rule.compiled()
			if err != nil {
				return err
			}
			callers = append(callers, compiled)
		}
	}
	for _, name := range []string{findingsName, "deny", "violation"} {
		for _, definition := range library.definitions(name) {
			calls := func(p *program) bool { return p.reached(nil)[p.ruleAt(definition.Location)] }
			if !slices.ContainsFunc(callers, calls) {
				return fmt.Errorf("%s: %s would never run, since no rule calls it; a rule is in a package such as rules.my_rule, and defines findings", definition.Location, name)
			}
		}
	}
	if len(callers) > 0 {
		return nil
	}
	_, err := e.compile(library, nil)
	return err
}

// add makes a rule of a module that is one. A package may span files, of which the one with the METADATA counts.
func (e *Engine) add(module *Module, known preparedModule) error {
	declares := func(m *Module) bool { return m.Offers == module.Offers && m.metadataBlock() != nil }
	switch earlier := e.Rule(module.RuleID); {
	case module.RuleID == "" || module.Custom && !declares(module) && slices.ContainsFunc(e.modules, declares):
		return nil
	case earlier != nil:
		return fmt.Errorf("%s: rule %s is also in %s; of the files of one rule, only one has METADATA above its package", module.Name, earlier.ID, earlier.Module.Name)
	}
	rule, err := e.newRule(module, known)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", module.Name, module.Parsed().Package.Location.Row, err)
	}
	e.rules = append(e.rules, rule)
	return nil
}
