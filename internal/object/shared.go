package object

import (
	"hash/maphash"
	"reflect"
	"sync/atomic"
	"unique"
)

// shared returns a text that the lean copies of many objects can hold as one.
func shared(text string) string { return unique.Make(text).Value() }

// common does the same for small values, which are never changed. It remembers a fixed number of them.
type common[K comparable, V any] [4096]atomic.Pointer[V]

var (
	commonQuantities  common[int64, Quantity]
	commonSizings     common[int64, Sizing]
	commonConnections common[Connections, []Connections]
)

// share returns a value that equals the given one. Equal values must have one key, and others should differ in it.
func (c *common[K, V]) share(key K, value *V) *V {
	slot := &c[maphash.Comparable(digestSeed, key)%uint64(len(c))]
	if known := slot.Load(); reflect.DeepEqual(known, value) {
		return known
	}
	slot.Store(value)
	return value
}

func (q *Quantity) lean() *Quantity {
	if q == nil {
		return nil
	}
	return commonQuantities.share(q.Value, q)
}

func (r Resource) lean() Resource { return Resource{r.Request.lean(), r.Limit.lean()} }

func leanConnections(all []Connections) []Connections {
	if len(all) == 0 {
		return all
	}
	return *commonConnections.share(all[0], new(all[:len(all):len(all)]))
}
