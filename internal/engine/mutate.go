package engine

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"headroom/internal/config"
	"headroom/internal/inventory"
	"headroom/internal/object"
)

// Mutation is the patches for one object, joined.
type Mutation struct {
	Edits []object.Edit
	// What each patch changed.
	Notes  []Note
	record map[string]string
}

// Note tells of one patch.
type Note struct{ Rule, Field, Message string }

// add takes a patch, unless an earlier one sets a field of it. Rules that mend the same thing agree on the value.
func (m *Mutation) add(rule string, patch *Patch) {
	for _, edit := range patch.Edits {
		if slices.ContainsFunc(m.Edits, func(taken object.Edit) bool {
			shared := min(len(taken.Path), len(edit.Path))
			return slices.Equal(taken.Path[:shared], edit.Path[:shared])
		}) {
			return
		}
	}
	m.Edits, m.Notes = append(m.Edits, patch.Edits...), append(m.Notes, Note{rule, patch.Edits[0].Path.String(), patch.Says})
	if m.record == nil {
		m.record = map[string]string{}
	}
	maps.Copy(m.record, patch.Record)
}

// Join returns the patches of findings that each have one.
func Join(findings []Finding) (m Mutation) {
	for _, f := range findings {
		m.add(f.Rule, f.Patch)
	}
	return m
}

// Mutate returns the patches for a write: for the findings that would deny it, and for what was filled before.
func (e *Engine) Mutate(inv *inventory.Inventory, request *Request) (Mutation, error) {
	o, settings := request.Object, e.SettingsFor(request.Object, request.User)
	if settings.Mutation() == config.MutationOff || o.Kind == object.KindJob && request.OldRaw != nil {
		return Mutation{}, nil
	}
	r := ratchet{ev: e.begin(inv.Around(o, &request.Write), settings, settings.Mutation()), inv: inv, request: request}
	rules := slices.DeleteFunc(slices.Clone(r.ev.rules()), func(rule *Rule) bool { return !rule.canPatch || r.ev.severity(rule) != config.Deny })
	followed, err := r.follow(rules)
	if err != nil {
		return Mutation{}, err
	}
	ev := r.ev
	if len(followed.Edits) > 0 {
		current, err := o.Edited(followed.Edits)
		if err != nil {
			return Mutation{}, err
		}
		ev = e.begin(inv.Around(current, &request.Write), settings, settings.Mutation())
	}
	var m Mutation
	if request.GlassBroken {
		rules = nil
	}
	for _, rule := range rules {
		for _, f := range ev.findings(rule) {
			if f.Patch != nil && (settings.Mutation() == config.MutationOverwrite || !f.Patch.Overwrites) && r.newOrWorse(rule, &f) {
				m.add(rule.ID, f.Patch)
			}
		}
	}
	m = followed.then(m)
	if len(m.Edits) == 0 || deletesRunningJobs(request) {
		return Mutation{}, nil
	}
	m.recordIn(o)
	return m, nil
}

// follow returns the patches that keep filled values current. One that the stored object lacked too is not
// caused by this write, and would start a rollout on an unrelated update.
func (r *ratchet) follow(rules []*Rule) (m Mutation, err error) {
	if o := r.request.Object; len(o.Declared.Filled) == 0 || o.Controller != nil {
		return m, nil
	}
	for _, rule := range rules {
		var patches, overdue []*Patch
		if patches, err = r.ev.follows(rule); len(patches) > 0 && r.stored() != nil {
			overdue, err = r.old.follows(rule)
		}
		if err != nil {
			return m, err
		}
		for _, patch := range patches {
			if !slices.ContainsFunc(overdue, func(earlier *Patch) bool { return reflect.DeepEqual(earlier.Edits, patch.Edits) }) &&
				!slices.ContainsFunc(patch.Edits, func(edit object.Edit) bool { return r.request.Object.Applied(edit.Path) }) {
				m.add(rule.ID, patch)
			}
		}
	}
	return m, nil
}

func (ev evaluation) follows(rule *Rule) (patches []*Patch, err error) {
	if !rule.hasFollows {
		return nil, nil
	}
	err = ev.ask(rule, func(p *program) query { return p.follows }, func(term *ast.Term) error {
		patch, err := readPatch(term, ev.source.Object)
		if patch != nil {
			patches = append(patches, patch)
		}
		return err
	})
	return patches, err
}

// then returns both mutations, with the later one's values where both set a field.
func (m Mutation) then(later Mutation) Mutation {
	if len(m.Edits) == 0 {
		return later
	}
	m.Edits = slices.DeleteFunc(m.Edits, func(edit object.Edit) bool {
		return slices.ContainsFunc(later.Edits, func(other object.Edit) bool { return slices.Equal(edit.Path, other.Path) })
	})
	m.Edits, m.Notes = append(m.Edits, later.Edits...), append(m.Notes, later.Notes...)
	maps.Copy(m.record, later.record)
	return m
}

// deletesRunningJobs reports an update to a ScaledJob that leaves its spec alone: KEDA deletes the running Jobs at
// any change to the spec.
func deletesRunningJobs(request *Request) bool {
	if request.Object.Kind != object.KindScaledJob || request.OldRaw == nil {
		return false
	}
	before, _ := object.Path{"spec"}.Follow(request.OldRaw)
	after, _ := object.Path{"spec"}.Follow(request.Object.Raw)
	return reflect.DeepEqual(before.Value(), after.Value())
}

// recordIn adds the edit that notes what was filled. It goes on the object, so it never changes a pod template.
func (m *Mutation) recordIn(o *object.Object) {
	if len(m.record) == 0 {
		return
	}
	record := map[string]string{}
	maps.Copy(record, o.Declared.Filled)
	maps.Copy(record, m.record)
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(record)) {
		entries = append(entries, name+"="+record[name])
	}
	value, _ := json.Marshal(strings.Join(entries, ", ")) // a string always encodes
	m.Edits = append(m.Edits, object.Edit{Path: object.Path{"metadata", "annotations", object.Prefix + object.FilledName}, Value: value})
}
