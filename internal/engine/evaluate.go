package engine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/budget"
	"headroom/internal/config"
	"headroom/internal/facts"
	"headroom/internal/object"
)

// SystemNamespace is never reached by admission.
const SystemNamespace = "kube-system"

// BudgetRule is the rule that holds the budgets. What excuses a write from the other rules does not excuse it from
// this one, since the connections are taken from others.
const BudgetRule = "connection-budget"

// Evaluation is the judging of one object. It is not safe for concurrent use.
type Evaluation struct {
	engine   *Engine
	source   *facts.Source
	Settings config.Applied
	// The settings of the containers that an override singles out.
	byContainer map[string]config.Applied
	patches     string // the mutation mode whose patches are wanted, if any
	pace        *pace
}

// pace is shared by all the versions of an object that one review judges.
type pace struct {
	// Where evaluations take turns, none waits or goes on past this time.
	givesUp time.Time
	busy    bool
}

// A review may take this many times a rule's deadline, which is within the hooks' timeouts.
const patience = 3

// Busy reports that a rule which can deny got no turn, so that a denial would not be the write's fault.
func (ev *Evaluation) Busy() bool { return ev.pace.busy }

// Evaluate starts to judge an object. patches is the mutation mode whose patches are wanted, or "".
func (e *Engine) Evaluate(subject facts.Subject, user User, now time.Time, patches string) *Evaluation {
	who := subjectOf(subject.Object, user)
	ev := &Evaluation{engine: e, Settings: e.options.Config.For(who, now), patches: patches}
	ev.source, ev.pace = facts.Of(subject, e.knowledge, ev), &pace{givesUp: time.Now().Add(patience * e.options.Deadline)}
	if pod := subject.Object.Pod(); pod != nil && ev.Settings.VariesByContainer {
		ev.byContainer = map[string]config.Applied{}
		for i := range pod.Containers {
			who.Container = pod.Containers[i].Name
			if own := e.options.Config.For(who, now); len(own.Overrides) > len(ev.Settings.Overrides) {
				ev.byContainer[who.Container] = own
			}
		}
	}
	return ev
}

// Of starts to judge another version of the object, under the same settings.
func (ev *Evaluation) Of(subject facts.Subject, patches string) *Evaluation {
	other := *ev
	other.source, other.patches = facts.Of(subject, ev.engine.knowledge, ev), patches
	return &other
}

// Rules returns those that judge the object: none for what is left to its controller, tests a chart or is being deleted.
func (ev *Evaluation) Rules() []*Rule {
	o := ev.source.Object
	if o.Replica() || o.Deleting || o.ChartTest || ev.source.Ledger.LeftToOwner(o) {
		return nil
	}
	return ev.engine.rulesFor(o.APIVersion, o.Kind)
}

// SettingsOf returns the settings of a container, or for "" of the object.
func (ev *Evaluation) SettingsOf(container string) config.Applied {
	if own, found := ev.byContainer[container]; found {
		return own
	}
	return ev.Settings
}

// Overrides returns those that apply to the object or to one of its containers, in their order.
func (ev *Evaluation) Overrides() []*config.Override {
	all := ev.Settings.Overrides
	for _, own := range ev.byContainer {
		all = slices.Concat(all, own.Overrides)
	}
	slices.SortFunc(all, func(a, b *config.Override) int { return a.Index - b.Index })
	return slices.Compact(all)
}

// Mutation returns the boldest mutation mode that any part of the object has.
func (ev *Evaluation) Mutation() string {
	boldest := ev.Settings.Mutation()
	for _, own := range ev.byContainer {
		if boldest == config.MutationOff || own.Mutation() == config.MutationOverwrite {
			boldest = own.Mutation()
		}
	}
	return boldest
}

// Severity returns the highest that the rule has for any part of the object.
func (ev *Evaluation) Severity(rule *Rule) config.Severity {
	highest := ev.severity(rule, ev.Settings, rule.Severity)
	for _, own := range ev.byContainer {
		highest = max(highest, ev.severity(rule, own, rule.Severity))
	}
	return highest
}

func (ev *Evaluation) severity(rule *Rule, settings config.Applied, fallback config.Severity) config.Severity {
	severity, o := settings.Severity(rule.ID, fallback), ev.source.Object
	if severity < config.Deny {
		return severity
	}
	// Nobody can act on the refusal of what an operator makes.
	operated := o.Controller != nil && rule.ID != BudgetRule && ev.source.Ledger.Owner(o) == nil && !settings.EnforcesOwned(rule.ID)
	if operated || o.Is(object.Advised) || o.Namespace == SystemNamespace {
		return config.Warn
	}
	return severity
}

func (ev *Evaluation) inputOf(rule *Rule, settings config.Applied) input {
	return input{ev.source, ev.engine.parametersOf(rule, settings), ev.patches}
}

// ask evaluates one of a rule's sets, and hands over its members.
func (ev *Evaluation) ask(rule *Rule, in input, pick func(*program) query, visit func(*ast.Term) error) error {
	compiled, err := rule.compiled()
	if err != nil {
		return err
	}
	result, err := ev.engine.run(pick(compiled), in.term(rule.plan.Reads), rule.turns, ev.pace.givesUp)
	if err == nil && result != nil && !eachElement(result, func(member *ast.Term) { err = cmp.Or(err, visit(member)) }) {
		return errors.New("its result is not a set; write `findings contains finding if { ... }`")
	}
	return err
}

// Findings evaluates one rule. A rule that fails is a finding at its own severity.
func (ev *Evaluation) Findings(rule *Rule) []Finding {
	found := ev.findingsUnder(rule, ev.Settings)
	if len(ev.byContainer) == 0 {
		return found
	}
	found = slices.DeleteFunc(found, func(f Finding) bool { _, apart := ev.byContainer[f.Container]; return apart })
	for _, c := range ev.source.Object.Pod().Containers {
		if own, apart := ev.byContainer[c.Name]; apart {
			found = append(found, slices.DeleteFunc(ev.findingsUnder(rule, own), func(f Finding) bool { return f.Container != c.Name })...)
		}
	}
	return found
}

func (ev *Evaluation) findingsUnder(rule *Rule, settings config.Applied) (found []Finding) {
	severity := ev.severity(rule, settings, rule.Severity)
	fail := func(reason string) []Finding {
		return []Finding{{Rule: rule.ID, Severity: severity, Failed: true, Message: OneLine("rule " + rule.ID + " failed: " + reason)}}
	}
	// A fault in a parser must cost one finding, not the whole audit or the process.
	defer func() {
		if value := recover(); value != nil {
			ev.engine.options.Log.Error("a rule panicked", "rule", rule.ID, "object", ev.source.Object.String(), "panic", fmt.Sprint(value), "stack", string(debug.Stack()))
			found = fail("headroom has a fault, which its log describes")
		}
	}()
	if severity == config.Off || !rule.plan.Guard.passes(ev.inputOf(rule, settings)) {
		return nil
	}
	found, err := ev.askFindings(rule, settings)
	if err != nil {
		ev.pace.busy = ev.pace.busy || severity == config.Deny && errors.Is(err, errBusy)
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return fail(reason)
	}
	return found
}

func (ev *Evaluation) askFindings(rule *Rule, settings config.Applied) (found []Finding, err error) {
	err = ev.ask(rule, ev.inputOf(rule, settings), func(p *program) query { return p.findings }, func(term *ast.Term) error {
		f, err := readFinding(term, ev.source.Object)
		most := ev.severity(rule, settings, cmp.Or(f.defaultSeverity, rule.Severity))
		f.Rule, f.Severity = rule.ID, min(most, cmp.Or(f.Severity, most))
		if f.Severity != config.Deny || ev.patches == "" || !ev.mayPatch(f.Patch) {
			f.Patch = nil
		}
		if f.Severity > config.Off {
			found = append(found, f)
		}
		return err
	})
	return found, err
}

// mayPatch is false for what a controller writes, since the patch would be undone and made again.
func (ev *Evaluation) mayPatch(patch *Patch) bool {
	o := ev.source.Object
	return patch != nil && (o.Controller == nil || o.Is(object.Immutable)) && ev.WithinLimitRange(patch.Edits)
}

// WithinLimitRange reports whether edits leave the pod's memory at or below the maximums of its namespace.
func (ev *Evaluation) WithinLimitRange(edits []object.Edit) bool {
	o := ev.source.Object
	ranges := ev.source.Ledger.InNamespace(object.KindLimitRange, o.Namespace)
	if len(ranges) == 0 || o.Pod() == nil {
		return true
	}
	edited, err := o.Edited(edits)
	// An edit that cannot be made is reported by whoever makes it.
	return err != nil || !slices.ContainsFunc(ranges, func(r *object.Object) bool {
		return edited.Pod().Under(ranges).Exceeds(r.LimitRange) && !o.Pod().Exceeds(r.LimitRange)
	})
}

// Follows returns the patches that keep what a rule has filled current.
func (ev *Evaluation) Follows(rule *Rule) (patches []*Patch, err error) {
	if !rule.plan.HasFollows {
		return nil, nil
	}
	err = ev.ask(rule, ev.inputOf(rule, ev.Settings), func(p *program) query { return p.follows }, func(term *ast.Term) error {
		patch, err := readPatch(term, ev.source.Object)
		if ev.mayPatch(patch) {
			patches = append(patches, patch)
		}
		return err
	})
	return patches, err
}

// EvaluateAsWritten starts to judge an object that nobody is writing, with every patch.
func (e *Engine) EvaluateAsWritten(ledger *budget.Ledger, o *object.Object) *Evaluation {
	return e.asWritten(facts.Subject{Ledger: ledger, Object: o})
}

func (e *Engine) asWritten(subject facts.Subject) *Evaluation {
	return e.Evaluate(subject, User{}, time.Now(), config.MutationOverwrite)
}

// Audit returns all that the rules find in an object as it is written, down to a severity.
func (e *Engine) Audit(ledger *budget.Ledger, o *object.Object, least config.Severity) []Finding {
	return e.AuditSubject(facts.Subject{Ledger: ledger, Object: o}, least)
}

// AuditSubject is Audit for a caller that has worked out the object's sums.
func (e *Engine) AuditSubject(subject facts.Subject, least config.Severity) (found []Finding) {
	ev := e.asWritten(subject)
	for _, rule := range ev.Rules() {
		if ev.Severity(rule) >= least {
			found = append(found, ev.Findings(rule)...)
		}
	}
	for i := range found {
		if !ev.SettingsOf(found[i].Container).Enforcing() {
			found[i].Severity = min(found[i].Severity, config.Warn)
		}
	}
	return found
}

// Input returns every fact of an object, with the parameters of a rule if one is given.
func (e *Engine) Input(ledger *budget.Ledger, o *object.Object, rule *Rule) *ast.Term {
	ev := e.EvaluateAsWritten(ledger, o)
	return ev.inputOf(cmp.Or(rule, &Rule{defaults: ast.ObjectTerm()}), ev.Settings).term(facts.Everything)
}
