// Package multimap is a map from a key to a set of values, which can be forked in constant time. A fork shares with
// its origin all that it does not change.
package multimap

import (
	"hash/maphash"
	"iter"
	"math"

	"github.com/tidwall/btree"
)

var seed = maphash.MakeSeed()

// ID returns a number that tells one value of a key from the others.
func ID[T comparable](identity T) uint64 { return maphash.Comparable(seed, identity) }

// place is where a value stands. A key is held as its 64-bit hash, which keeps rows small and comparisons quick.
type place struct{ key, id uint64 }

func (p place) before(other place) bool {
	return p.key < other.key || p.key == other.key && p.id < other.id
}

type row[V any] struct {
	value V
	place
}

// change sets or deletes one row.
type change[V any] struct {
	row[V]
	deletes bool
}

// Map holds the values of each key in the order of their IDs. It may be read concurrently. The zero value is empty.
type Map[K comparable, V any] struct {
	tree *btree.BTreeG[row[V]]
	// The tree is not the origin's, so it may be changed.
	own bool
	// Until then, one change stands beside it. Most forks try out one write, and so copy nothing of a large tree.
	beside *change[V]
}

// Fork returns a map that can be changed. The origin must not be changed while the fork is in use.
func (m *Map[K, V]) Fork() Map[K, V] { return Map[K, V]{tree: m.tree, beside: m.beside} }

// Set adds or replaces a value.
func (m *Map[K, V]) Set(key K, id uint64, value V) {
	m.apply(change[V]{row: row[V]{value, place{ID(key), id}}})
}

// Delete removes a value.
func (m *Map[K, V]) Delete(key K, id uint64) {
	m.apply(change[V]{row[V]{place: place{ID(key), id}}, true})
}

func (m *Map[K, V]) apply(c change[V]) {
	if !m.own && (m.beside == nil || m.beside.place == c.place) {
		m.beside = new(c)
		return
	}
	if !m.own {
		m.takeTree()
	}
	if c.deletes {
		m.tree.Delete(c.row)
	} else {
		m.tree.Set(c.row)
	}
}

func (m *Map[K, V]) takeTree() {
	if m.tree == nil {
		// At this degree, a node that was split grows to just its full size, and wastes no room.
		m.tree = btree.NewBTreeGOptions(func(a, b row[V]) bool { return a.before(b.place) }, btree.Options{Degree: 12, NoLocks: true})
	} else {
		origin := *m.tree // Copy writes to its receiver, which others may be reading
		m.tree = origin.Copy()
	}
	first := *m.beside
	m.own, m.beside = true, nil
	m.apply(first)
}

// Get returns one value, or the zero value.
func (m *Map[K, V]) Get(key K, id uint64) (value V) {
	if m.tree == nil && m.beside == nil {
		return value
	}
	wanted := row[V]{place: place{ID(key), id}}
	if m.beside != nil && m.beside.place == wanted.place {
		return m.beside.value
	} else if m.tree != nil {
		wanted, _ = m.tree.Get(wanted)
	}
	return wanted.value
}

// Of yields the values of a key, with their IDs.
func (m *Map[K, V]) Of(key K) iter.Seq2[uint64, V] {
	return func(yield func(uint64, V) bool) {
		if m.tree != nil || m.beside != nil {
			hash := ID(key)
			m.between(hash, hash, yield)
		}
	}
}

// Values yields every value, in no useful order.
func (m *Map[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		m.between(0, math.MaxUint64, func(_ uint64, value V) bool { return yield(value) })
	}
}

// between yields the rows of a range of keys, with the change that stands beside them in its place.
func (m *Map[K, V]) between(first, last uint64, yield func(uint64, V) bool) {
	due, more := m.beside, true
	if due != nil && (due.deletes || due.key < first || due.key > last) {
		due = nil
	}
	if m.tree != nil {
		m.tree.Ascend(row[V]{place: place{key: first}}, func(r row[V]) bool {
			if due != nil && due.before(r.place) {
				more, due = yield(due.id, due.value), nil
			}
			if more && r.key <= last && (m.beside == nil || m.beside.place != r.place) {
				more = yield(r.id, r.value)
			}
			return more && r.key <= last
		})
	}
	if more && due != nil {
		yield(due.id, due.value)
	}
}

// Count returns how many values a key has, but at most a limit.
func (m *Map[K, V]) Count(key K, limit int) (count int) {
	for range m.Of(key) {
		if count++; count == limit {
			break
		}
	}
	return count
}

// Empty reports a map with no value.
func (m *Map[K, V]) Empty() bool {
	for range m.Values() {
		return false
	}
	return true
}
