// Package inventory holds the objects of one cluster in their lean shape, indexed, with a running sum of the claims
// on each budget. Files and watches feed it alike.
package inventory

import (
	"slices"
	"sync"
	"time"

	"headroom/internal/object"
)

// Inventory is safe for concurrent use.
type Inventory struct {
	mu sync.RWMutex
	// Files may hold an object more than once; a cluster never does.
	objects map[object.Key][]*object.Object
	shelves map[shelf]map[*object.Object]struct{}
	hosts   Hosts

	claims map[object.Key][]Claim // by the workload that holds them
	sums   map[string]sum         // by budget

	versions map[string]int64 // the newest resource version seen, by kind
	deleted  map[string]grave // by UID, for as long as a reservation could name it
	sweptAt  time.Time
}

// New returns an inventory of objects from files. Of an object that appears twice, the largest claim counts once.
func New(objects ...*object.Object) *Inventory {
	inv := &Inventory{
		objects: map[object.Key][]*object.Object{}, shelves: map[shelf]map[*object.Object]struct{}{},
		claims: map[object.Key][]Claim{}, sums: map[string]sum{},
		versions: map[string]int64{}, deleted: map[string]grave{},
	}
	for _, o := range objects {
		if kept(o) {
			inv.addCopy(o)
		}
	}
	inv.recountAll()
	return inv
}

// kept reports whether any sum or rule looks the object up.
func kept(o *object.Object) bool { return object.KindNamed(o.Kind) != nil && !o.Replica() }

func (inv *Inventory) addCopy(o *object.Object) {
	alone := view{inv: &Inventory{}}
	for _, earlier := range inv.objects[o.Key] {
		switch {
		case o.Workload != nil && !slices.Equal(o.Declared.Connections, earlier.Declared.Connections):
			continue
		case o.Workload != nil && alone.pods(o).exceeds(alone.pods(earlier)),
			o.Autoscaler != nil && o.Autoscaler.Target == earlier.Autoscaler.Target && o.Autoscaler.Most() > earlier.Autoscaler.Most(),
			o.Budget != nil && o.Budget.Capacity < earlier.Budget.Capacity:
			inv.remove(earlier)
			inv.add(o)
			return
		case o.Autoscaler == nil || o.Autoscaler.Target == earlier.Autoscaler.Target:
			return
		}
	}
	inv.add(o)
}

// Put adds or replaces an object, as a watch reports it. It returns what it replaced.
func (inv *Inventory) Put(o *object.Object) *object.Object {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.versions[o.Kind] = max(inv.versions[o.Kind], o.Version)
	if !kept(o) {
		return inv.swap(o.Key, nil)
	}
	return inv.swap(o.Key, o.Lean())
}

// Delete removes an object, as a watch reports it. It returns what it removed.
func (inv *Inventory) Delete(o *object.Object) *object.Object {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.versions[o.Kind] = max(inv.versions[o.Kind], o.Version)
	return inv.swap(o.Key, nil)
}

// Replace makes the objects the only ones of their kind, as a list at that resource version reports them.
func (inv *Inventory) Replace(kind string, objects []*object.Object, version int64) {
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.versions[kind] = version
	listed := make(map[string]bool, len(objects))
	for _, o := range objects {
		listed[o.UID] = true
	}
	for key, copies := range inv.objects {
		if key.Kind == kind {
			if !listed[copies[0].UID] {
				inv.bury(copies[0])
			}
			inv.remove(copies[0])
		}
	}
	for _, o := range objects {
		if kept(o) {
			inv.add(o.Lean())
		}
	}
	inv.recountAll()
}

func (inv *Inventory) swap(key object.Key, next *object.Object) *object.Object {
	stored := view{inv: inv}
	previous := stored.get(key)
	if previous == nil && next == nil {
		return nil
	}
	holders := stored.holders(previous)
	if previous != nil {
		inv.remove(previous)
		if next == nil || next.UID != previous.UID {
			inv.bury(previous)
		}
	}
	if next != nil {
		inv.add(next)
	}
	if key.Kind == object.KindNode && !sameNode(previous, next) {
		holders = keysOf(inv.shelves[shelf{relation: claimsPerNode}])
	}
	for _, holder := range append(holders, stored.holders(next)...) {
		inv.recount(holder)
	}
	if key.Kind == object.KindBudget {
		inv.indexHosts()
	}
	return previous
}

func (inv *Inventory) add(o *object.Object) {
	inv.objects[o.Key] = append(inv.objects[o.Key], o)
	inv.shelve(o)
}

func (inv *Inventory) remove(o *object.Object) {
	if inv.objects[o.Key] = slices.DeleteFunc(inv.objects[o.Key], func(c *object.Object) bool { return c == o }); len(inv.objects[o.Key]) == 0 {
		delete(inv.objects, o.Key)
	}
	inv.unshelve(o)
}

// recount replaces one workload's part in the running sums.
func (inv *Inventory) recount(holder object.Key) {
	claims := view{inv: inv}.heldBy(holder)
	addClaims(inv.sums, inv.claims[holder], -1)
	addClaims(inv.sums, claims, 1)
	if inv.claims[holder] = claims; len(claims) == 0 {
		delete(inv.claims, holder)
	}
}

func (inv *Inventory) recountAll() {
	clear(inv.claims)
	clear(inv.sums)
	for key, copies := range inv.objects {
		if copies[0].Workload != nil {
			inv.recount(key)
		}
	}
	inv.indexHosts()
}

// Get returns an object, or nil. From a cluster it is a lean copy.
func (inv *Inventory) Get(key object.Key) *object.Object {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return view{inv: inv}.get(key)
}

// OfKind returns the objects of one kind, sorted.
func (inv *Inventory) OfKind(kind string) []*object.Object {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	var found []*object.Object
	for key, copies := range inv.objects {
		if key.Kind == kind {
			found = append(found, copies[0])
		}
	}
	return sorted(found)
}

func sorted(objects []*object.Object) []*object.Object {
	slices.SortFunc(objects, func(a, b *object.Object) int { return a.Compare(b.Key) })
	return objects
}
