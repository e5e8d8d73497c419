package admission

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"headroom/internal/budget"
	"headroom/internal/multimap"
	"headroom/internal/object"
)

const (
	// A replica vouches for a kind for this long after its watch last proved to be alive.
	longestSilence = 20 * time.Second
	// So many deleted objects are remembered at least. The reservation of one that is forgotten only ends later.
	mostDeleted = 2048
)

// Cache is one replica's knowledge of the cluster, and of how current that is. It is safe for concurrent use.
type Cache struct {
	now       func() time.Time
	published atomic.Pointer[budget.Ledger] // nil after a change

	mu     sync.Mutex
	ledger *budget.Ledger
	kinds  map[string]*kindState
	// The UIDs of deleted objects: the newer ones, and the older.
	deleted [2]map[string]bool
	past    past
	sources sources
}

type kindState struct {
	// The newest resource version that has been seen, and the newest that changed the ledger.
	seen, changed int64
	// The newest that other replicas have told of.
	wanted int64
	needed chan int64
	alive  time.Time
	// How often the tables have changed, and how often they had when the last whole list began.
	tables, listedBy int
	unwatched        bool
}

func (s *kindState) forgetNeeded() {
	select {
	case <-s.needed:
	default:
	}
}

// NewCache returns a cache that starts from a ledger. It vouches for no kind yet. now is its clock.
func NewCache(ledger *budget.Ledger, now func() time.Time) *Cache {
	c := &Cache{now: now, ledger: ledger, kinds: map[string]*kindState{}, deleted: [2]map[string]bool{{}, {}}}
	c.sources = sources{ahead: map[object.Key]int64{}, incomplete: map[object.Key]bool{}}
	for _, kind := range object.Kinds {
		c.kinds[kind.Name] = &kindState{needed: make(chan int64, 1), unwatched: kind.Is(object.Unlisted)}
	}
	return c
}

// Snapshot returns the ledger as it is now. It never changes.
func (c *Cache) Snapshot() *budget.Ledger {
	if ledger := c.published.Load(); ledger != nil {
		return ledger
	}
	defer c.lock()()
	c.published.Store(c.ledger)
	return c.ledger
}

// Keep returns the lean copy of an object that the cache takes.
func (c *Cache) Keep(o *object.Object) *object.Object { return c.keep(c.tables(), o, nil) }

// DoWithout says that nothing will feed a kind, which then casts no doubt on the sums.
func (c *Cache) DoWithout(kind string) {
	defer c.lock()()
	c.kinds[kind].unwatched = true
}

// Watched returns the kinds that the cache must be fed.
func (c *Cache) Watched() (kinds []*object.Kind) {
	defer c.lock()()
	for i := range object.Kinds {
		if !c.kinds[object.Kinds[i].Name].unwatched {
			kinds = append(kinds, &object.Kinds[i])
		}
	}
	return kinds
}

// Get returns an object, or nil. Unlike a snapshot, it does not make the next change copy anything.
func (c *Cache) Get(key object.Key) *object.Object {
	defer c.lock()()
	return c.ledger.Get(key)
}

func (c *Cache) lock() (unlock func()) {
	c.mu.Lock()
	return c.mu.Unlock
}

// writable returns the ledger, or a fork of it if it has been handed out.
func (c *Cache) writable() *budget.Ledger {
	if c.published.Swap(nil) != nil {
		c.ledger = c.ledger.Fork()
	}
	return c.ledger
}

func (c *Cache) noteDeleted(o *object.Object) {
	if len(c.deleted[0]) == mostDeleted {
		c.deleted = [2]map[string]bool{{}, c.deleted[0]}
	}
	// No reservation is for a ConfigMap, and many of those would push the others out.
	if o != nil && o.Data == nil {
		c.deleted[0][o.UID] = true
		c.past.note(o, nil, c.now())
	}
}

// Put adds or replaces some lean objects of one kind, as an event or a page of a list gives them.
func (c *Cache) Put(objects ...*object.Object) {
	defer c.lock()()
	objects = slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return c.sources.overtaken(o) || c.ledger.Holds(o) })
	for _, o := range objects {
		c.noteIncomplete(o)
		if stored := c.ledger.Get(o.Key); stored != nil && stored.UID != o.UID {
			c.noteDeleted(stored)
		} else if stored != nil {
			c.past.note(stored, o, c.now())
		}
		c.kinds[o.Kind].changed = max(c.kinds[o.Kind].changed, o.Version)
	}
	if len(objects) > 0 {
		c.writable().Put(objects...)
	}
}

// Delete removes an object, as an event tells. Its version is that of the deletion.
func (c *Cache) Delete(o *object.Object) {
	defer c.lock()()
	if o.Kind == object.KindConfigMap {
		// At once, so that a copy which is being fetched cannot bring it back.
		c.kinds[o.Kind].seen = max(c.kinds[o.Kind].seen, o.Version)
	}
	if !c.sources.overtaken(o) && c.ledger.Stored(o.Key) != nil {
		c.noteDeleted(c.ledger.Get(o.Key))
		c.writable().Delete(o.Key)
		c.kinds[o.Kind].changed = max(c.kinds[o.Kind].changed, o.Version)
	}
}

// Saw notes that every event of a kind up to a version has been applied.
func (c *Cache) Saw(kind string, version int64) {
	defer c.lock()()
	c.kinds[kind].seen = max(c.kinds[kind].seen, version)
}

// Listing is a list of one kind that is under way.
type Listing struct {
	cache  *Cache
	kind   string
	wanted int64
	tables int
	keys   map[uint64]struct{} // as IDs, since there is one for each pod
}

// StartListing must be called before the list is asked for.
func (c *Cache) StartListing(kind string) *Listing {
	defer c.lock()()
	state := c.kinds[kind]
	if state.forgetNeeded(); kind == object.KindConfigMap {
		clear(c.sources.ahead) // the list will be at least as new
	}
	return &Listing{c, kind, state.wanted, state.tables, map[uint64]struct{}{}}
}

// Put adds a page.
func (l *Listing) Put(objects ...*object.Object) {
	for _, o := range objects {
		l.keys[multimap.ID(o.Key)] = struct{}{}
	}
	l.cache.Put(objects...)
}

// Finish removes what was not listed. version is the list's, or 0 for a kind whose CRD is not installed.
func (l *Listing) Finish(version int64) {
	c := l.cache
	defer c.lock()()
	state := c.kinds[l.kind]
	gone := slices.DeleteFunc(c.ledger.Keys(l.kind), func(key object.Key) bool {
		_, listed := l.keys[multimap.ID(key)]
		return listed || c.sources.ahead[key] > version
	})
	if l.kind == object.KindConfigMap {
		c.sources.listed(version)
	}
	for _, key := range gone {
		c.noteDeleted(c.ledger.Get(key))
	}
	if len(gone) > 0 {
		c.writable().Delete(gone...)
	}
	// A list does not tell when what it lacks was deleted.
	if len(gone) > 0 || state.seen == 0 {
		state.changed = version
	}
	// A list is consistent, so it holds whatever was told of before it began.
	state.seen, state.alive, state.listedBy = max(version, l.wanted), c.now(), l.tables
}

// Alive notes whether a kind's watch has just proved to be current, or has failed.
func (c *Cache) Alive(kind string, alive bool) {
	defer c.lock()()
	if c.kinds[kind].alive = (time.Time{}); alive {
		c.kinds[kind].alive = c.now()
	}
}

// Stale returns the kinds that sums depend on and that the replica cannot vouch for, sorted.
func (c *Cache) Stale() (kinds []string) {
	defer c.lock()()
	now := c.now()
	for kind, state := range c.kinds {
		if now.Sub(state.alive) > longestSilence && c.counts(kind) || state.listedBy != state.tables && c.counts(kind) && c.ledger.EnforcesRead() {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

// counts reports a kind that an enforced sum depends on.
func (c *Cache) counts(name string) bool {
	kind := object.KindNamed(name)
	return !c.kinds[name].unwatched && (kind.Is(object.Summed) || kind.Is(object.Informs) && c.ledger.EnforcesRead())
}

// Needed gives a version that a write waits for. It may be that of a list, which a watch need never reach.
func (c *Cache) Needed(kind string) <-chan int64 { return c.kinds[kind].needed }

// HasSeen reports whether every event of a kind up to a version has been applied.
func (c *Cache) HasSeen(kind string, version int64) bool {
	defer c.lock()()
	return c.kinds[kind].seen >= version
}

// behind returns the kinds of which the cache has not seen some versions yet, sorted. With needed it says so on Needed.
func (c *Cache) behind(versions Versions, needed bool) (kinds []string) {
	defer c.lock()()
	for kind, version := range versions {
		state := c.kinds[kind]
		if state == nil || state.seen >= version || !c.counts(kind) {
			continue
		}
		if kinds = append(kinds, kind); needed {
			select {
			case state.needed <- version:
			default:
			}
		}
		state.wanted = max(state.wanted, version)
	}
	slices.Sort(kinds)
	return kinds
}

// relied returns how far the events have come that have changed the sums.
func (c *Cache) relied() Versions {
	defer c.lock()()
	versions := Versions{}
	for kind, state := range c.kinds {
		if state.changed > 0 && object.KindNamed(kind).Is(object.Summed) {
			versions[kind] = state.changed
		}
	}
	return versions
}

func (c *Cache) wasDeleted(uid string) bool {
	defer c.lock()()
	return c.deleted[0][uid] || c.deleted[1][uid]
}
