// Package engine compiles the rules, routes an object to those that judge it, and turns their findings into a
// verdict or a patch.
package engine

import (
	"log/slog"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"headroom/internal/config"
	"headroom/internal/insight"
	"headroom/internal/object"
	"headroom/policies"
)

// DefaultDeadline is how much CPU time one rule may take over one object.
const DefaultDeadline = time.Second

// Options are what an engine is made from. The zero value gives the built-in rules and the default settings.
type Options struct {
	Custom   []policies.File // Rego, without tests
	Data     []DataFile
	Config   *config.Config
	Deadline time.Duration
	// MostMemory, if set, is how much a rule may hold. In a second, a loop over millions of items can take more
	// memory than a pod has.
	MostMemory uint64
	// Print receives what a rule prints, after the file and line.
	Print func(line string)
	// Log is told of a panic. By default that goes to standard error.
	Log *slog.Logger
}

// Engine is one set of rules and settings. It is safe for concurrent use.
type Engine struct {
	options   Options
	tracer    topdown.QueryTracer
	modules   []*Module
	rules     []*Rule // sorted by ID
	byKind    map[string][]*Rule
	knowledge *insight.Knowledge
	data      func() (*documents, error)
	// What each layer of the config sets, by rule.
	parameters map[*config.Rule]ast.Object
	// The share of the buffer that each sets, and under nil the default.
	buffers map[*config.Rule]*big.Rat
}

// Rules returns every rule, sorted by ID.
func (e *Engine) Rules() []*Rule { return e.rules }

// Rule returns the rule of that ID, or nil.
func (e *Engine) Rule(id string) *Rule {
	if i := slices.IndexFunc(e.rules, func(r *Rule) bool { return r.ID == id }); i >= 0 {
		return e.rules[i]
	}
	return nil
}

// Only returns an engine that runs just some of the rules.
func (e *Engine) Only(ids []string) *Engine {
	narrow := *e
	narrow.route(slices.DeleteFunc(slices.Clone(e.rules), func(r *Rule) bool { return !slices.Contains(ids, r.ID) }))
	return &narrow
}

// Traced returns an engine that tells a tracer of each step, and prints nothing. Rules take about twice as long under it.
func (e *Engine) Traced(tracer topdown.QueryTracer) *Engine {
	traced := *e
	traced.tracer, traced.options.Print = tracer, nil
	return &traced
}

func (e *Engine) route(rules []*Rule) {
	e.byKind = map[string][]*Rule{}
	for _, rule := range rules {
		for _, kind := range rule.judgedKinds() {
			e.byKind[kind] = append(e.byKind[kind], rule)
		}
	}
}

// RuleIDs returns the ID of every rule.
func (e *Engine) RuleIDs() []string {
	ids := make([]string, len(e.rules))
	for i, rule := range e.rules {
		ids[i] = rule.ID
	}
	return ids
}

// Modules returns all the Rego that is loaded.
func (e *Engine) Modules() []*Module { return e.modules }

// Config returns the settings.
func (e *Engine) Config() *config.Config { return e.options.Config }

// Reads reports whether objects of a kind matter: a rule judges them, or looks them up.
func (e *Engine) Reads(apiVersion, kind string) bool {
	kind = object.QualifiedKind(apiVersion, kind)
	return object.KindNamed(kind) != nil && (kind != object.KindNamespace || e.ReadsNamespaceLabels()) || len(e.rulesFor(apiVersion, kind)) > 0
}

// ReadsNamespaceLabels reports whether any rule does.
func (e *Engine) ReadsNamespaceLabels() bool {
	return slices.ContainsFunc(e.rules, (*Rule).readsNamespaceLabels)
}

// ReadsNamespaceLabelsOf reports whether a rule for the object's kind does.
func (e *Engine) ReadsNamespaceLabelsOf(o *object.Object) bool {
	return slices.ContainsFunc(e.rulesFor(o.APIVersion, o.Kind), (*Rule).readsNamespaceLabels)
}

// JudgesOtherKinds reports a rule for a kind that headroom does not read by itself.
func (e *Engine) JudgesOtherKinds() bool {
	for kind := range e.byKind {
		if object.KindNamed(kind) == nil && kind != workloadsAlias {
			return true
		}
	}
	return false
}

func (e *Engine) rulesFor(apiVersion, kind string) []*Rule {
	if object.KindNamed(kind) != nil {
		return e.byKind[kind]
	}
	// Names such as Cluster and Service belong to many projects, so a rule for one is for all of them.
	if name, _, _ := strings.Cut(kind, "."); name != kind && object.KindNamed(name).Is(object.Common) {
		return slices.Concat(slices.DeleteFunc(slices.Clone(e.byKind[name]), func(r *Rule) bool { return !r.Module.Custom }), e.byKind[kind])
	}
	return slices.Concat(e.byKind[kind], e.byKind[kind+"."+object.GroupOf(apiVersion)])
}
