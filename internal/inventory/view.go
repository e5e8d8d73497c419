package inventory

import (
	"slices"

	"headroom/internal/object"
)

// view is the inventory with a few objects laid over it: the cluster as it would be after a write.
// Its methods expect the lock to be held.
type view struct {
	inv  *Inventory
	over []overlay // the last for a key wins
}

type overlay struct {
	key    object.Key
	object *object.Object // nil hides what is stored
}

func (v view) with(key object.Key, o *object.Object) view {
	return view{v.inv, append(slices.Clip(v.over), overlay{key, o})}
}

func (v view) laidOver(key object.Key) (*object.Object, bool) {
	for _, entry := range slices.Backward(v.over) {
		if entry.key == key {
			return entry.object, true
		}
	}
	return nil, false
}

func (v view) get(key object.Key) *object.Object {
	if o, found := v.laidOver(key); found {
		return o
	}
	if copies := v.inv.objects[key]; len(copies) > 0 {
		return copies[0]
	}
	return nil
}

// linked returns the objects that point to another, sorted.
func (v view) linked(r relation, to object.Key) (found []*object.Object) {
	s := shelf{r, to}
	for o := range v.inv.shelves[s] {
		if _, hidden := v.laidOver(o.Key); !hidden {
			found = append(found, o)
		}
	}
	for _, entry := range v.over {
		if o := entry.object; o != nil && linkOf(o) == s && v.get(o.Key) == o && !slices.Contains(found, o) {
			found = append(found, o)
		}
	}
	return sorted(found)
}

// owner returns the CronJob, ScaledJob or ScaledObject that made a Job or HPA, if it still exists.
func (v view) owner(o *object.Object) *object.Object {
	if o.Controller == nil {
		return nil
	}
	owner := v.get(o.Sibling(o.Controller.Kind, o.Controller.Name))
	if owner == nil || owner.UID != "" && o.Controller.UID != "" && owner.UID != o.Controller.UID {
		return nil
	}
	if o.Kind == object.KindJob && (owner.Kind == object.KindCronJob || owner.Kind == object.KindScaledJob) ||
		o.Kind == object.KindHPA && owner.Kind == object.KindScaledObject {
		return owner
	}
	return nil
}

// autoscaler returns the one that can take a workload furthest, or nil.
func (v view) autoscaler(target object.Key) (furthest *object.Object) {
	for _, o := range v.linked(scales, target) {
		if owner := v.owner(o); owner != nil && owner.Autoscaler.Target == target {
			continue
		}
		if furthest == nil || o.Autoscaler.Most() > furthest.Autoscaler.Most() {
			furthest = o
		}
	}
	return furthest
}

// template returns the workload whose pod template o runs.
func (v view) template(o *object.Object) *object.Object {
	if from := o.Workload.TemplateFrom; from != nil {
		if source := v.get(*from); source != nil && source.Pod() != nil {
			return source
		}
	}
	return o
}

// holders returns the workloads whose claims depend on an object.
func (v view) holders(o *object.Object) []object.Key {
	switch {
	case o == nil:
		return nil
	case o.Autoscaler != nil:
		return []object.Key{o.Autoscaler.Target}
	case o.Workload == nil:
		return nil
	}
	keys := []object.Key{o.Key}
	if link := linkOf(o); link.relation == madeBy {
		keys = append(keys, link.to)
	}
	for _, dependent := range slices.Concat(v.linked(borrowsTemplate, o.Key), v.linked(madeBy, o.Key)) {
		keys = append(keys, dependent.Key)
	}
	return keys
}
