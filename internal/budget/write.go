package budget

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"headroom/internal/object"
)

// Write is an object and the stored version that it replaces, in the form in which their sums are compared.
type Write struct {
	Object *object.Object
	Old    *object.Object // nil for a create
	// Old, with the claims that the write adds for pods that it leaves as they are. They were opened all along.
	truth *object.Object
	// The budgets of those claims.
	added []string
	// The orphans that a new workload takes over.
	adopts []object.Key
}

// NewWrite prepares a write. old is nil for a create.
func (l *Ledger) NewWrite(o, old *object.Object) Write {
	// The object carries the version that it replaces, and must not be taken for it.
	next := *o
	next.Version = 0
	w := Write{Object: &next, Old: old, truth: old}
	var running []object.Earlier
	switch {
	case o.Workload == nil:
	case old == nil:
		running = l.adopt(&w)
	case old.Workload != nil:
		// The stored version's pod has been read already.
		if stored := l.Get(old.Key); stored != nil && stored.Pod() != nil && l.Tables() != nil && same(stored, old) {
			w.Old = old.WithWorkload(func(workload *object.Workload) { workload.Pod = stored.Pod() })
			w.truth = w.Old
		}
		w.findTruth(o)
		// Whatever the watches have seen so far, the write finds the pods of the stored version running.
		if was := l.opens(w.truth, w.truth); old.Workload.Job == nil && len(was.connections) > 0 && (old.Workload.Replicas > 0 || old.Is(object.PerNode)) {
			running = []object.Earlier{was.earlier(0)}
		}
	}
	if len(running) > 0 {
		w.Object = next.WithWorkload(func(workload *object.Workload) { workload.Earlier = running })
	}
	return w
}

func (w *Write) findTruth(o *object.Object) {
	was := w.Old.Declared
	isNew := func(budget string) bool {
		_, sized := perPodOn(was.Connections, budget)
		return !sized
	}
	added := slices.DeleteFunc(slices.Clone(o.Declared.Connections), func(c object.Connections) bool { return !isNew(c.Budget) })
	named := slices.DeleteFunc(slices.Clone(o.Declared.Named), func(budget string) bool { return !isNew(budget) || slices.Contains(was.Named, budget) })
	if len(added)+len(named) == 0 || !o.SamePods(w.Old) {
		return
	}
	truth := *w.Old
	truth.Version, truth.Declared.Connections, truth.Declared.Named = 0, slices.Concat(was.Connections, added), slices.Concat(was.Named, named)
	if truth.Declared.ConnectionsField = o.Declared.ConnectionsField; len(was.Connections) == 0 {
		truth.Declared.Features = o.Declared.Features
	}
	w.truth, w.added = &truth, named
	for _, c := range added {
		w.added = append(w.added, c.Budget)
	}
}

// adopt notes the orphans that a new workload's selector is sure to match, and returns what their pods open.
func (l *Ledger) adopt(w *Write) (running []object.Earlier) {
	pod := w.Object.Pod()
	for _, orphan := range l.Orphans(w.Object.Key) {
		if pod == nil || !labels.SelectorFromValidatedSet(pod.Labels.Map()).Matches(orphan.Labels) {
			continue
		}
		w.adopts = append(w.adopts, orphan.Key)
		if opens := l.account(orphan.Key).present; orphan.Workload.Replicas > 0 && len(opens.Connections) > 0 {
			if len(running) == 0 {
				running = make([]object.Earlier, 1)
			}
			running[0].Connections, running[0].Stateful = larger(running[0].Connections, opens.Connections), running[0].Stateful || opens.Stateful
		}
	}
	return running
}

// Lean returns the write without the JSON that it came from.
func (c *Change) Lean() Write {
	w, keep := c.Write, c.after.Keep
	if w.Object = keep(w.Object); w.Old != nil {
		w.Old, w.truth = keep(w.Old), keep(w.truth)
	}
	return w
}
