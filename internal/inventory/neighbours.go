package inventory

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"headroom/internal/object"
)

// LeftToOwner reports a Job or HPA that its existing CronJob or KEDA owner made, and so is judged through that owner.
func (s Scope) LeftToOwner() bool {
	if s.Object.Controller == nil || s.Object.Kind == object.KindJob && s.Object.Workload.Job.Manual {
		return false
	}
	defer s.lock()()
	return s.after.owner(s.Object) != nil
}

// Pods returns how many pods a workload can have. It is nil for any other kind.
func (s Scope) Pods() *Pods {
	if s.Object.Workload == nil {
		return nil
	}
	defer s.lock()()
	return new(s.after.pods(s.Object))
}

// Template returns the pod that a workload runs, which a Rollout may borrow. It is nil if that is not known.
func (s Scope) Template() *object.Pod {
	if s.Object.Workload == nil {
		return nil
	}
	defer s.lock()()
	return s.after.template(s.Object).Pod()
}

// subject is the workload that an object is, scales or advises.
func subject(o *object.Object) object.Key {
	if link := linkOf(o); link.relation == scales || link.relation == advises {
		return link.to
	}
	return o.Key
}

// Target returns the pod of the workload that an autoscaler or VPA points to, or nil.
func (s Scope) Target() *object.Pod {
	defer s.lock()()
	if target := s.after.get(subject(s.Object)); target != nil && target != s.Object && target.Workload != nil {
		return s.after.template(target).Pod()
	}
	return nil
}

// Autoscaler returns the object if it is an autoscaler, or else the one that scales it or its target.
func (s Scope) Autoscaler() *object.Object {
	if s.Object.Autoscaler != nil {
		return s.Object
	}
	defer s.lock()()
	return s.after.autoscaler(subject(s.Object))
}

// Advisers returns the VPAs of a workload.
func (s Scope) Advisers() []*object.Object {
	defer s.lock()()
	return s.after.linked(advises, s.Object.Key)
}

// Quotas returns the ResourceQuotas of the object's namespace.
func (s Scope) Quotas() []*object.Object {
	defer s.lock()()
	quotas := s.after.inv.shelves[kindShelf(object.KindQuota, s.Object.Namespace)]
	if len(quotas) == 0 {
		return nil
	}
	return sorted(slices.Collect(maps.Keys(quotas)))
}

// Guards returns the names of the PodDisruptionBudgets that cover a workload.
func (s Scope) Guards() (names []string) {
	defer s.lock()()
	for _, pdb := range s.after.guardsOf(s.Object) {
		names = append(names, pdb.Name)
	}
	return names
}

func (v view) guardsOf(o *object.Object) (guards []*object.Object) {
	if o.Pod() == nil {
		return nil
	}
	collect := func(key, value string) {
		for pdb := range v.inv.shelves[labelShelf(guardsLabel, o.Namespace, key, value)] {
			if pdb.DisruptionBudget.Selector.Matches(labels.Set(o.Pod().Labels)) {
				guards = append(guards, pdb)
			}
		}
	}
	collect("", "")
	for key, value := range o.Pod().Labels {
		collect(key, value)
	}
	return slices.Compact(sorted(guards))
}

// Guarded is a workload that a PodDisruptionBudget covers.
type Guarded struct {
	object.Key
	Pods Pods
}

// Guarded returns the workloads that a PodDisruptionBudget covers, sorted.
func (s Scope) Guarded() (guarded []Guarded) {
	defer s.lock()()
	for _, o := range s.after.guardedBy(s.Object) {
		guarded = append(guarded, Guarded{o.Key, s.after.pods(o)})
	}
	return guarded
}

func (v view) guardedBy(o *object.Object) (covered []*object.Object) {
	if o.DisruptionBudget == nil {
		return nil
	}
	selector := o.DisruptionBudget.Selector
	for _, s := range v.inv.narrowest(narrowings(podsLabelled, o.Namespace, selector)) {
		for w := range v.inv.shelves[s] {
			if isReplicated(w) && w.Pod() != nil && selector.Matches(labels.Set(w.Pod().Labels)) {
				covered = append(append(covered, w), v.linked(borrowsTemplate, w.Key)...)
			}
		}
	}
	return slices.CompactFunc(sorted(covered), func(a, b *object.Object) bool { return a.Key == b.Key })
}

// Neighbours returns the objects whose findings may change when this one does, budgets aside.
func (inv *Inventory) Neighbours(o *object.Object) []object.Key {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	v, centre := view{inv: inv}, subject(o)
	found := slices.Concat(v.guardedBy(o), v.linked(scales, centre), v.linked(advises, centre), v.guardsOf(o))
	if workload := v.get(centre); workload != nil {
		found = append(append(found, workload), v.guardsOf(workload)...)
	}
	keys := v.holders(o)
	if o.Quota != nil {
		keys = keysOf(inv.shelves[labelShelf(podsLabelled, o.Namespace, "", "")])
	}
	for _, neighbour := range found {
		keys = append(keys, neighbour.Key)
	}
	return distinct(keys)
}
