package index

import (
	"iter"
	"slices"

	"headroom/internal/object"
)

// Owner returns the CronJob, ScaledJob or ScaledObject that made a Job or HPA, if it still exists.
func (x *Index) Owner(o *object.Object) *object.Object {
	owner, _ := x.owner(o)
	return owner
}

// SurelyOwned is false also while another of its owner's name is being created. It may then come to stand alone, so
// it counts both by itself and through its owner.
func (x *Index) SurelyOwned(o *object.Object) bool {
	owner, contested := x.owner(o)
	return owner != nil && !contested
}

func (x *Index) owner(o *object.Object) (owner *object.Object, contested bool) {
	if o.Controller == nil {
		return nil, false
	}
	for _, candidate := range x.objects[is].Of(o.Sibling(o.Controller.Kind, o.Controller.Name)) {
		if !candidate.Makes(o) || !o.Controller.Is(candidate) {
			contested = true
		} else if owner == nil {
			owner = candidate
		}
	}
	return owner, contested
}

// LeftToOwner reports a Job or HPA that its owner made, and that is judged through that owner.
func (x *Index) LeftToOwner(o *object.Object) bool { return !o.StartedByHand() && x.Owner(o) != nil }

// UnfinishedJobs returns those of a CronJob or ScaledJob, sorted.
func (x *Index) UnfinishedJobs(owner object.Key) []*object.Object {
	return slices.DeleteFunc(x.related(edge{madeBy, owner}), func(job *object.Object) bool { return job.Workload.Finished || x.Owner(job) == nil })
}

// Autoscaler returns the one that can take a workload furthest, or nil.
func (x *Index) Autoscaler(target object.Key) (furthest *object.Object) {
	for _, o := range x.having(edge{scales, target}) {
		if x.SurelyOwned(o) && x.Owner(o).Autoscaler.Target == target {
			continue
		}
		if furthest == nil || o.Autoscaler.Most() > furthest.Autoscaler.Most() || o.Autoscaler.Most() == furthest.Autoscaler.Most() && x.order(o, furthest) < 0 {
			furthest = o
		}
	}
	return furthest
}

// Templates returns the copies of the workload whose pod template o runs. That is o, unless it borrows one that is known.
func (x *Index) Templates(o *object.Object) []*object.Object {
	if from := o.Workload.TemplateFrom; from != nil {
		if sources := slices.DeleteFunc(x.Copies(*from), func(source *object.Object) bool { return source.Workload == nil }); len(sources) > 0 {
			return sources
		}
	}
	return []*object.Object{o}
}

// Pod returns the pod that a workload runs, as its namespace's defaults will make it. It is nil if that is not known.
func (x *Index) Pod(o *object.Object) *object.Pod {
	if o == nil || o.Workload == nil {
		return nil
	}
	pod := o.Pod()
	if pod == nil {
		pod = x.Templates(o)[0].Pod()
	}
	return pod.Under(x.InNamespace(object.KindLimitRange, o.Namespace))
}

// Borrowers returns the Rollouts that run a workload's pod template.
func (x *Index) Borrowers(key object.Key) []*object.Object {
	return x.related(edge{borrowsTemplate, key})
}

// Advisers returns the VPAs of a workload.
func (x *Index) Advisers(key object.Key) []*object.Object { return x.related(edge{advises, key}) }

// Poolers returns the budgets whose upstream is this one, with the copies of each together.
func (x *Index) Poolers(budget string) []*object.Object {
	return x.related(edge{poolsFor, BudgetKey(budget)})
}

// HasPoolers reports whether there are any.
func (x *Index) HasPoolers(budget string) bool {
	return x.count(edge{poolsFor, BudgetKey(budget)}, 1) > 0
}

// PoolersIn returns the budgets that name a workload as their pooler's.
func (x *Index) PoolersIn(key object.Key) []*object.Object { return x.related(edge{poolsIn, key}) }

// Orphans returns the Pods or ReplicaSets that a deleted workload of this name has left running.
func (x *Index) Orphans(key object.Key) []*object.Object { return x.related(edge{leftBy, key}) }

// Workloads yields every workload, in no useful order. One with several copies comes as often.
func (x *Index) Workloads() iter.Seq[*object.Object] {
	return func(yield func(*object.Object) bool) {
		for i := range object.Kinds {
			if !object.Kinds[i].Is(object.RunsPods) {
				continue
			}
			for _, o := range x.having(kindEdge(object.Kinds[i].Name, "")) {
				if !yield(o) {
					return
				}
			}
		}
	}
}

// Remembering returns the budgets whose status lists earlier pods of a workload.
func (x *Index) Remembering(key object.Key) []*object.Object { return x.related(edge{remembers, key}) }

// Subject returns the workload that an object is, scales or advises.
func Subject(o *object.Object) object.Key {
	switch {
	case o.Autoscaler != nil:
		return o.Autoscaler.Target
	case o.VPA != nil:
		return o.VPA.Target
	}
	return o.Key
}

// Dependents returns the workloads whose claims depend on an object. A key may repeat.
func (x *Index) Dependents(o *object.Object) (keys []object.Key) {
	if revision := x.revisionRun(o.Instance); revision != nil && revision.Owner.Name != "" {
		keys = append(keys, o.Sibling(revision.Owner.Kind, revision.Owner.Name))
	}
	switch {
	case o.Revision != nil && o.Revision.Owner.Name == "":
		for id := range x.instances.byRevision.Of(o.Key) {
			keys = append(keys, x.instances.get(id).Key)
		}
		return keys
	case o.Data != nil:
		for _, reader := range x.having(edge{reads, o.Key}) {
			keys = append(keys, x.Dependents(reader)...)
		}
		return keys
	case o.Database != nil:
		return append(keys, o.Key)
	case o.Revision != nil:
		return append(keys, o.Sibling(o.Revision.Owner.Kind, o.Revision.Owner.Name))
	case o.Autoscaler != nil:
		return append(keys, o.Autoscaler.Target)
	case o.Node != nil:
		return appendKeys(keys, x.related(edge{relation: runsPerNode}))
	case o.Budget != nil:
		for _, earlier := range o.Budget.Status.Earlier {
			keys = append(keys, object.Key(earlier.Workload))
		}
		return keys
	case o.Workload == nil || o.Replica():
		return keys
	case o.Workload.Job == nil:
		return appendKeys(append(keys, o.Key), x.Borrowers(o.Key))
	case o.Controller != nil:
		keys = append(keys, o.Sibling(o.Controller.Kind, o.Controller.Name))
	}
	return appendKeys(append(keys, o.Key), x.related(edge{madeBy, o.Key}))
}

// Neighbours returns the objects whose findings may change when this one does, budgets aside.
func (x *Index) Neighbours(o *object.Object) []object.Key {
	centre := Subject(o)
	found := slices.Concat(x.Covered(o), x.related(edge{scales, centre}), x.Advisers(centre), x.DisruptionBudgets(o))
	if workload := x.Get(centre); workload != nil {
		found = append(append(found, workload), x.DisruptionBudgets(workload)...)
	}
	if o.Instance != nil && o.Instance.Killed != nil {
		if owner := x.TopOwner(o); owner != nil {
			found = append(found, owner)
		}
	}
	if o.Quota != nil || o.LimitRange != nil {
		found = x.related(labelEdge(podsLabelled, o.Namespace, "", ""))
	} else if o.Kind == object.KindNamespace {
		found = x.related(labelEdge(podsLabelled, o.Name, "", ""))
	}
	return Distinct(appendKeys(x.Dependents(o), found))
}

func appendKeys(keys []object.Key, objects []*object.Object) []object.Key {
	for _, o := range objects {
		keys = append(keys, o.Key)
	}
	return keys
}

// Distinct sorts keys in place, and keeps each once.
func Distinct(keys []object.Key) []object.Key {
	slices.SortFunc(keys, object.Key.Compare)
	return slices.Compact(keys)
}
