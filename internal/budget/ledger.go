// Package budget keeps the sums: each workload's claims, each budget's demand and limits, and what a write changes.
// It is pure: it has no clock or I/O.
package budget

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"headroom/internal/directory"
	"headroom/internal/index"
	"headroom/internal/multimap"
	"headroom/internal/object"
	"headroom/internal/parallel"
)

// Ledger is an index with a running sum of the claims on each budget. Like an index, it may be read concurrently
// while nobody changes it.
type Ledger struct {
	index.Index
	reader    directory.Reader
	directory *directory.Directory
	// The directory is out of date, until the next recount.
	relinks  bool
	runners  multimap.Map[object.Key, *directory.Runner]
	accounts multimap.Map[object.Key, *account]
	sums     multimap.Map[string, tally] // by budget
	pools    pools
	// The ledger without the writes in flight, where this one has some.
	stored  *Ledger
	answers *answers
}

// answers are slow to work out, and are asked for again with many objects. Every change to a ledger starts them anew.
type answers struct {
	demands  parallel.Memo[question, sum]
	coverage parallel.Memo[selection, Coverage]
}

// Copies of a workload that differ only in their pods are kept up to this number.
const mostCopies = 8

// New returns a ledger that holds declared claims alone.
func New(objects ...*object.Object) *Ledger { return Read(nil, objects...) }

// Read returns the ledger of some files or of a listing, with the clients and servers that some tables find there.
// Of an object that appears twice, the largest claim counts once.
func Read(tables directory.Tables, objects ...*object.Object) *Ledger {
	l := &Ledger{reader: directory.Reader{Tables: tables}}
	l.newDirectory()
	var holders []*object.Object
	for _, o := range objects {
		if o.Replica() {
			l.Add(l.Keep(o))
			continue
		}
		copies := l.Copies(o.Key)
		covers := func(a, b *object.Object) bool {
			return l.factorsOf(a).covers(l.factorsOf(b)) && (tables == nil || a.Pod() == nil || len(copies) >= mostCopies || a.Template() == b.Template())
		}
		if !slices.ContainsFunc(copies, func(c *object.Object) bool { return covers(c, o) }) {
			if !slices.ContainsFunc(copies, func(c *object.Object) bool { return !covers(o, c) }) {
				l.Remove(o.Key)
			}
			if l.Add(o); o.Workload != nil || o.Database != nil {
				holders = append(holders, o)
			}
		}
	}
	l.readAll(holders)
	return l
}

func (l *Ledger) readAll(holders []*object.Object) {
	keys := parallel.Map(holders, func(o *object.Object) object.Key { l.reader.Read(&l.Index, o); return o.Key })
	for _, key := range keys {
		l.findServers(key)
	}
	l.newDirectory()
	l.replaceAccounts(index.Distinct(keys))
}

// Tables returns those that it reads by.
func (l *Ledger) Tables() directory.Tables { return l.reader.Tables }

// SetTables reads every object again. One that was kept under other tables may lack what these ask about.
func (l *Ledger) SetTables(tables directory.Tables) {
	l.reader.Tables = tables
	holders := slices.Collect(l.Workloads())
	for runner := range l.runners.Values() {
		holders = append(holders, l.Get(runner.Key))
	}
	l.readAll(holders)
}

// Keep returns a lean copy of an object, with only the settings that the tables ask about.
func (l *Ledger) Keep(o *object.Object) *object.Object { return l.reader.Keep(o) }

// Fork returns a ledger that can be changed. The origin must not be changed while the fork is in use.
func (l *Ledger) Fork() *Ledger { return l.over(l.Index.Fork()) }

func (l *Ledger) forkForSums() *Ledger { return l.over(l.ForkForSums()) }

func (l *Ledger) over(x index.Index) *Ledger {
	return &Ledger{x, l.reader, l.directory, false, l.runners.Fork(), l.accounts.Fork(), l.sums.Fork(), pools{l.pools.Fork()}, l.stored, new(answers)}
}

// Put adds or replaces objects.
func (l *Ledger) Put(objects ...*object.Object) {
	var affected []object.Key
	for _, o := range objects {
		affected = append(affected, l.swap(o.Key, o)...)
	}
	l.recount(affected)
}

// Delete removes objects.
func (l *Ledger) Delete(keys ...object.Key) {
	var affected []object.Key
	for _, key := range keys {
		affected = append(affected, l.swap(key, nil)...)
	}
	l.recount(affected)
}

// swap makes an object the only copy under a key, or removes them all. It returns the workloads to recount.
func (l *Ledger) swap(key object.Key, next *object.Object) (affected []object.Key) {
	previous := l.Copies(key)
	if stored := l.Stored(key); len(previous) == 0 && stored != nil {
		previous = append(previous, stored)
	}
	for _, o := range previous {
		affected = append(affected, l.Dependents(o)...)
	}
	if len(previous) > 0 {
		l.relinks = l.relinks || l.changesLinks(previous[0], next)
		l.Remove(key)
	} else {
		l.relinks = l.relinks || l.changesLinks(nil, next)
	}
	if next == nil {
		return affected
	}
	if l.Add(next); len(previous) > 0 && sameNode(previous[0], next) {
		return nil
	}
	return append(affected, l.Dependents(next)...)
}

// Holds reports whether putting an object would change nothing. That is so for most events, which are of the status
// of a Pod.
func (l *Ledger) Holds(o *object.Object) bool {
	if stored := l.Get(o.Key); stored != nil && (o.Service != nil || o.Database != nil) {
		return reflect.DeepEqual(stored.Service, o.Service) && reflect.DeepEqual(stored.Database, o.Database)
	}
	return o.Replica() && o.Revision == nil && o.Instance.Equal(l.Instance(o.Key)) && l.Get(o.Key) == nil
}

func sameNode(a, b *object.Object) bool {
	return a.Node != nil && slices.Equal(a.Labels, b.Labels) &&
		slices.EqualFunc(a.Node.Taints, b.Node.Taints, func(x, y corev1.Taint) bool { return x.MatchTaint(&y) && x.Value == y.Value })
}

// with returns the ledger in which o, which may be nil, takes the place of an object. Of the writes in flight, those
// that create another object of that name stay: one can still be stored after this one has been deleted.
func (l *Ledger) with(of, o *object.Object) *Ledger {
	var replaced, others []*object.Object
	for _, c := range l.Copies(of.Key) {
		if c.InFlight && c.UID != of.UID {
			others = append(others, c)
		} else {
			replaced = append(replaced, c)
		}
	}
	if len(replaced) == 0 && o == nil || len(replaced) == 1 && o != nil && same(replaced[0], o) {
		return l
	}
	fork := l.forkForSums()
	affected := fork.swap(of.Key, o)
	for _, other := range others {
		fork.Add(other)
	}
	fork.recount(affected)
	return fork
}

// same reports two shapes of one stored version.
func same(a, b *object.Object) bool {
	return a == b || a.Version != 0 && a.Version == b.Version && a.UID == b.UID
}

// recount brings the directory and the running sums up to date after a change to some objects.
func (l *Ledger) recount(holders []object.Key) {
	if holders = index.Distinct(holders); l.reader.Tables != nil {
		for _, holder := range holders {
			l.findServers(holder)
		}
	}
	if l.relinks {
		holders = index.Distinct(append(holders, l.relink()...))
	}
	l.replaceAccounts(holders)
}

func (l *Ledger) replaceAccounts(holders []object.Key) {
	l.answers = new(answers)
	for _, holder := range holders {
		before := l.account(holder)
		after := l.newAccount(holder, before)
		if before == after {
			continue
		}
		if !slices.EqualFunc(before.clients, after.clients, sameLogins) {
			l.pools.addClients(l.directory, before.clients, -1)
			l.pools.addClients(l.directory, after.clients, 1)
		}
		l.addAccount(before, -1)
		if l.addAccount(after, 1); after == noAccount {
			l.accounts.Delete(holder, 0)
		} else {
			l.accounts.Set(holder, 0, after)
		}
	}
}

func (l *Ledger) addAccount(a *account, sign int64) {
	add := func(budget string, part tally) {
		if total := l.sums.Get(budget, 0).plus(part, sign); total == (tally{}) {
			l.sums.Delete(budget, 0)
		} else {
			l.sums.Set(budget, 0, total)
		}
	}
	for _, widest := range a.claims[assumedTier] {
		var part tally
		for t, claims := range a.claims {
			part.sums[t] = claimOn(claims, widest.Budget).sum()
		}
		add(widest.Budget, part)
	}
	for i := range a.clients {
		if c := &a.clients[i]; c.Budget != "" && !sized(c, a.pods) {
			add(c.Budget, tally{unsized: 1})
		}
	}
}

// ClaimsOf returns a workload's claims, whatever their basis.
func (l *Ledger) ClaimsOf(holder object.Key) []Claim { return l.account(holder).claims[assumedTier] }

// Claims returns every declared claim, sorted by holder.
func (l *Ledger) Claims() (claims []Claim) {
	for a := range l.accounts.Values() {
		claims = append(claims, a.claims[declaredTier]...)
	}
	slices.SortStableFunc(claims, func(a, b Claim) int { return a.Holder.Compare(b.Holder) })
	return claims
}

// HasClaims reports whether any workload claims anything, or is a client.
func (l *Ledger) HasClaims() bool { return !l.accounts.Empty() }
