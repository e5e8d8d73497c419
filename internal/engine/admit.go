package engine

import (
	"bytes"
	"slices"

	"headroom/internal/config"
	"headroom/internal/inventory"
	"headroom/internal/object"
)

// RemovalNotice stands as the rule of the warning about an update that removes a formula or a claim.
const RemovalNotice = "declaration-removed"

// Request is one write under admission.
type Request struct {
	Object *object.Object
	inventory.Write
	// The stored object's JSON; nil for a create, or a write to the scale subresource.
	OldRaw []byte
	User   User
	// Nothing denies the write, so the only patches are those that keep filled values current.
	GlassBroken bool
}

// Verdict is the answer to a request. It is allowed if there are no denials.
type Verdict struct {
	Denials []Finding
	// Among them, what would deny if it were new or worse, or if the mode were enforce.
	Warnings []Finding
	// The overrides that applied.
	Overrides []*config.Override
}

// Create returns the request that creates an object.
func Create(o *object.Object) Request {
	return Request{Object: o, Write: inventory.Write{Old: func() *object.Object { return nil }}}
}

// ratchet compares findings with those of the stored object, which it judges only when asked.
type ratchet struct {
	ev      evaluation
	inv     *inventory.Inventory
	request *Request
	old     *evaluation
	before  map[*Rule]map[string]float64 // how far over, by subject
}

func (r *ratchet) stored() *evaluation {
	if old := r.request.Old(); r.old == nil && old != nil {
		r.old = new(r.ev.begin(r.inv.Around(old, &r.request.Write), r.ev.settings, ""))
	}
	return r.old
}

// released reports an update that frees an object from its controller. The garbage collector does that when an
// owner is deleted with its dependents orphaned, and a refusal would leave that owner stuck.
func (r *ratchet) released() bool {
	o := r.request.Object
	if o.Controller != nil || !slices.Contains([]string{object.KindReplicaSet, object.KindJob, object.KindHPA}, o.Kind) {
		return false
	}
	old := r.request.Old()
	return old != nil && old.Controller != nil
}

func (r *ratchet) newOrWorse(rule *Rule, f *Finding) bool {
	switch {
	case f.Failed:
		return true
	case r.released():
		return false
	case f.Worse != nil:
		return *f.Worse
	case r.stored() == nil:
		return true
	}
	if r.before[rule] == nil {
		if r.before == nil {
			r.before = map[*Rule]map[string]float64{}
		}
		r.before[rule] = map[string]float64{}
		for _, earlier := range r.old.findings(rule) {
			if over, seen := r.before[rule][earlier.Subject]; !earlier.Failed && earlier.Severity >= f.Severity && (!seen || earlier.Over > over) {
				r.before[rule][earlier.Subject] = earlier.Over
			}
		}
	}
	over, seen := r.before[rule][f.Subject]
	return !seen || f.Over > over
}

// Admit judges a write. A finding denies only if it is new or worse.
func (e *Engine) Admit(inv *inventory.Inventory, request *Request) Verdict {
	ev := e.begin(inv.Around(request.Object, &request.Write), e.SettingsFor(request.Object, request.User), "")
	r, verdict, rules := ratchet{ev: ev, inv: inv, request: request}, Verdict{Overrides: ev.settings.Overrides}, ev.rules()
	// A write to scale is judged by the lean copy of its parent, so only what the new size changes is worth telling.
	scaling := request.Object.Raw == nil
	for _, rule := range rules {
		if ev.severity(rule) < config.Warn {
			continue
		}
		for _, f := range ev.findings(rule) {
			switch {
			case f.Severity < config.Warn || scaling && !r.newOrWorse(rule, &f):
			case f.Severity == config.Deny && ev.settings.Enforcing() && r.newOrWorse(rule, &f):
				verdict.Denials = append(verdict.Denials, f)
			default:
				verdict.Warnings = append(verdict.Warnings, f)
			}
		}
	}
	if len(rules) > 0 && request.Object.Workload != nil && mayHaveRemoved(request) {
		verdict.Warnings = append(verdict.Warnings, removals(request.Old(), request.Object)...)
	}
	return verdict
}

// mayHaveRemoved spares most updates the decoding of the stored object: if each of its declarations also stands in
// the new one, none was removed.
func mayHaveRemoved(request *Request) bool {
	opening := []byte(`"` + object.Prefix)
	for rest := request.OldRaw; ; rest = rest[len(opening):] {
		start := bytes.Index(rest, opening)
		if start < 0 {
			return false
		}
		rest = rest[start:]
		// "key":"value" has four quotes. Within last-applied they are escaped, and that copy does not count.
		parts := bytes.SplitAfterN(rest, []byte(`"`), 5)
		if entry := rest[:len(rest)-len(parts[len(parts)-1])]; len(parts) < 5 ||
			!bytes.HasSuffix(parts[1], []byte(`\"`)) && !bytes.Contains(request.Object.Raw, entry) {
			return true
		}
	}
}

func removals(old, updated *object.Object) (warnings []Finding) {
	if old == nil {
		return nil
	}
	warn := func(message string) {
		warnings = append(warnings, Finding{Rule: RemovalNotice, Severity: config.Warn, Message: OneLine(message)})
	}
	for _, claim := range old.Declared.Connections {
		if !slices.ContainsFunc(updated.Declared.Connections, func(c object.Connections) bool { return c.Budget == claim.Budget }) {
			warn(claim.Budget + ": this update removes the claim, so the workload's connections are no longer counted")
		}
	}
	if old.Pod() == nil || updated.Pod() == nil {
		return warnings
	}
	hasFormula := func(c *object.Container) bool { return c.Sizing != nil && c.Sizing.PerThreadField != "" }
	for i := range old.Pod().Containers {
		was := &old.Pod().Containers[i]
		if is := updated.Pod().Container(was.Name); is != nil && hasFormula(was) && !hasFormula(is) {
			warn(was.Name + ": this update removes the memory formula, so the limit is no longer checked against a need")
		}
	}
	return warnings
}
