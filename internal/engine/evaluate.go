package engine

import (
	"cmp"
	"errors"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/config"
	"headroom/internal/facts"
	"headroom/internal/inventory"
	"headroom/internal/object"
)

// SystemNamespace is never reached by admission.
const SystemNamespace = "kube-system"

// evaluation is the judging of one object under one set of settings.
type evaluation struct {
	*Engine
	source   *facts.Source
	settings config.Applied
	patches  string // the mutation mode whose patches are wanted, if any
}

func (e *Engine) begin(scope inventory.Scope, settings config.Applied, patches string) evaluation {
	return evaluation{e, facts.Of(scope, e.knowledge), settings, patches}
}

// rules returns those that judge the object: none for what is left to its controller or is being deleted.
func (ev evaluation) rules() []*Rule {
	o := ev.source.Object
	if o.Replica() || o.Deleting || ev.source.LeftToOwner() {
		return nil
	}
	return ev.rulesFor(o.APIVersion, o.Kind)
}

func (ev evaluation) severity(rule *Rule) config.Severity {
	severity, o := ev.settings.Severity(rule.ID, rule.Severity), ev.source.Object
	if o.Kind == object.KindPod || o.Namespace == SystemNamespace {
		return min(severity, config.Warn)
	}
	return severity
}

// ask evaluates one of a rule's sets, and hands over its members.
func (ev evaluation) ask(rule *Rule, pick func(*program) query, visit func(*ast.Term) error) error {
	compiled, err := rule.compiled()
	if err != nil {
		return err
	}
	input, err := inputOf(ev.source, compiled.reads, ev.parametersOf(rule, ev.settings), ev.patches)
	if err != nil {
		return err
	}
	result, err := ev.run(pick(compiled), input, rule.slots)
	if err == nil && !eachElement(result, func(member *ast.Term) { err = cmp.Or(err, visit(member)) }) {
		return errors.New("its result is not a set; write `findings contains finding if { ... }`")
	}
	return err
}

// findings evaluates one rule. A rule that fails is a finding at its own severity.
func (ev evaluation) findings(rule *Rule) (found []Finding) {
	// A fault in a parser must cost one finding, not the whole audit or the process.
	defer func() {
		if recover() != nil {
			found = ev.failure(rule, "headroom could not prepare its input")
		}
	}()
	if !rule.guard.passes(ev.source) {
		return nil
	}
	o, severity := ev.source.Object, ev.severity(rule)
	err := ev.ask(rule, func(p *program) query { return p.findings }, func(term *ast.Term) error {
		f, err := readFinding(term, o)
		f.Rule, f.Severity = rule.ID, min(severity, cmp.Or(f.Severity, severity))
		// A patch to what a controller writes would be undone, and made again.
		if f.Severity != config.Deny || o.Controller != nil && o.Kind != object.KindJob {
			f.Patch = nil
		}
		if f.Severity > config.Off {
			found = append(found, f)
		}
		return err
	})
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return ev.failure(rule, reason)
	}
	return found
}

func (ev evaluation) failure(rule *Rule, reason string) []Finding {
	return []Finding{{Rule: rule.ID, Severity: ev.severity(rule), Failed: true, Message: OneLine("rule " + rule.ID + " failed: " + reason)}}
}

// Audit returns all that the rules find in an object as it is written, down to a severity.
func (e *Engine) Audit(inv *inventory.Inventory, o *object.Object, least config.Severity) (found []Finding) {
	ev := e.begin(inv.Around(o, nil), e.SettingsFor(o, User{}), config.MutationOverwrite)
	for _, rule := range ev.rules() {
		if ev.severity(rule) >= least {
			found = append(found, ev.findings(rule)...)
		}
	}
	if !ev.settings.Enforcing() {
		for i := range found {
			found[i].Severity = min(found[i].Severity, config.Warn)
		}
	}
	return found
}

// Input returns every fact of an object, with the parameters of a rule if one is given.
func (e *Engine) Input(inv *inventory.Inventory, o *object.Object, rule *Rule) (*ast.Term, error) {
	all, parameters := make([]int, len(facts.All)), ast.NewObject()
	for i := range all {
		all[i] = i
	}
	if rule != nil {
		parameters = e.parametersOf(rule, e.SettingsFor(o, User{}))
	}
	return inputOf(facts.Of(inv.Around(o, nil), e.knowledge), all, parameters, config.MutationOverwrite)
}
