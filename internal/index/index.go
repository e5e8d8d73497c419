// Package index holds the objects of one cluster and their relations. Files and watches feed it alike.
//
// An index that nobody changes may be read concurrently. So a writer changes a fork, and one verdict sees one snapshot.
package index

import (
	"iter"
	"slices"

	"headroom/internal/multimap"
	"headroom/internal/object"
)

// Index may hold several copies of an object: files can repeat it, and a write to it can be in flight. The zero
// value is empty.
type Index struct {
	// Most relations are rare, and looking into a small map of its own is quick however large the others are.
	objects [relations]multimap.Map[object.Key, *object.Object]
	hosts   Hosts
	// Pods and revisions far outnumber the rest, so they are kept in smaller shapes.
	instances instances
	// By their own key, and by their owner's.
	revisions, histories multimap.Map[object.Key, *object.Revision]
	// Only the relations that sums follow are kept current.
	forSums bool
}

// Fork returns an index that can be changed. The origin must not be changed while the fork is in use.
func (x *Index) Fork() Index {
	fork := Index{hosts: x.hosts, instances: x.instances.fork(), revisions: x.revisions.Fork(), histories: x.histories.Fork(), forSums: x.forSums}
	for r := range x.objects {
		fork.objects[r] = x.objects[r].Fork()
	}
	return fork
}

// ForkForSums returns a fork for trying a write out. It takes no Pod or revision, and does not keep up labels.
func (x *Index) ForkForSums() Index {
	fork := x.Fork()
	fork.forSums = true
	return fork
}

// Add adds a copy of an object, after any that are there.
func (x *Index) Add(o *object.Object) {
	if !x.forSums && o.Instance != nil {
		x.instances.add(o.Instance)
	}
	if !x.forSums && o.Revision != nil {
		x.addRevision(o.Revision)
	}
	if o.Replica() || o.Outlined || object.KindNamed(o.Kind) == nil {
		return
	}
	var number uint64
	for last := range x.objects[is].Of(o.Key) {
		number = last + 1
	}
	x.objects[is].Set(o.Key, number, o)
	for _, e := range x.edgesOf(o, x.narrowest) {
		x.objects[e.relation].Set(e.to, multimap.ID(o), o)
	}
	if o.Budget != nil && len(o.Budget.Hosts) > 0 {
		x.indexHosts()
	}
}

// Remove removes every copy of an object.
func (x *Index) Remove(key object.Key) {
	if i := x.Instance(key); !x.forSums && i != nil {
		x.instances.remove(i)
	}
	if r := x.Revision(key); !x.forSums && r != nil {
		x.removeRevision(r)
	}
	for number, o := range x.Copies(key) {
		x.objects[is].Delete(key, uint64(number))
		for _, e := range x.edgesOf(o, func(choices [][]edge) []edge { return slices.Concat(choices...) }) {
			x.objects[e.relation].Delete(e.to, multimap.ID(o))
		}
		if o.Budget != nil && len(o.Budget.Hosts) > 0 {
			x.indexHosts()
		}
	}
}

// having yields the objects with an edge, in no useful order.
func (x *Index) having(e edge) iter.Seq2[uint64, *object.Object] {
	return x.objects[e.relation].Of(e.to)
}

// count returns how many objects have an edge, but at most a limit.
func (x *Index) count(e edge, limit int) int { return x.objects[e.relation].Count(e.to, limit) }

// Get returns the first copy of an object, or nil.
func (x *Index) Get(key object.Key) *object.Object { return x.objects[is].Get(key, 0) }

// Copies returns every copy of an object.
func (x *Index) Copies(key object.Key) (copies []*object.Object) {
	for _, o := range x.objects[is].Of(key) {
		copies = append(copies, o)
	}
	return copies
}

// OfKind returns the objects of one kind, sorted.
func (x *Index) OfKind(kind string) []*object.Object { return distinct(x.related(kindEdge(kind, ""))) }

// Budgets returns every copy of every ConnectionBudget, sorted.
func (x *Index) Budgets() []*object.Object { return x.related(kindEdge(object.KindBudget, "")) }

// HasAny reports whether there is an object of a kind.
func (x *Index) HasAny(kind string) bool { return x.count(kindEdge(kind, ""), 1) > 0 }

// InNamespace returns a namespace's Services, or its objects of a kind that applies to all its pods, sorted.
func (x *Index) InNamespace(kind, namespace string) []*object.Object {
	if namespace == "" {
		return nil
	}
	return x.related(kindEdge(kind, namespace))
}

// Keys returns the key of everything of one kind, in whatever shape it is kept. A key may repeat.
func (x *Index) Keys(kind string) (keys []object.Key) {
	for _, o := range x.having(kindEdge(kind, "")) {
		keys = append(keys, o.Key)
	}
	if mayBeRevision(kind) {
		for revision := range x.revisions.Values() {
			if revision.Key.Kind == kind {
				keys = append(keys, revision.Key)
			}
		}
	}
	if kind == object.KindPod {
		for text := range x.instances.texts.Values() {
			keys = append(keys, instanceIn(text).Key)
		}
	}
	return keys
}

// related returns the objects with an edge, sorted. The copies of one are in their order.
func (x *Index) related(e edge) (found []*object.Object) {
	for _, o := range x.having(e) {
		found = append(found, o)
	}
	return x.sorted(found)
}

func (x *Index) sorted(objects []*object.Object) []*object.Object {
	slices.SortFunc(objects, x.order)
	return objects
}

func (x *Index) order(a, b *object.Object) int {
	if a.Key != b.Key {
		return a.Compare(b.Key)
	}
	copies := x.Copies(a.Key)
	return slices.Index(copies, a) - slices.Index(copies, b)
}

// distinct keeps the first copy of each object in a sorted list.
func distinct(objects []*object.Object) []*object.Object {
	return slices.CompactFunc(objects, func(a, b *object.Object) bool { return a.Key == b.Key })
}
