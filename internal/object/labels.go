package object

import (
	"slices"
	"strings"
)

// Labels are sorted by key. Every watched object keeps its own, and a map of two would take six times the room.
type Labels []Entry

// LabelsOf returns the labels in a map.
func LabelsOf(values map[string]string) Labels {
	if values == nil {
		return nil
	}
	return entriesOf(values)
}

// Lookup returns the value of a label, and whether it is set.
func (l Labels) Lookup(key string) (value string, set bool) { return valueIn(l, key) }

// Get returns the value of a label, or "".
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Has reports whether a label is set.
func (l Labels) Has(key string) bool {
	_, set := l.Lookup(key)
	return set
}

// Map returns the labels as a new map.
func (l Labels) Map() map[string]string {
	if l == nil {
		return nil
	}
	values := make(map[string]string, len(l))
	for _, label := range l {
		values[label.Key] = label.Value
	}
	return values
}

func entriesOf[Text ~string](values map[string]Text) []Entry {
	entries := make([]Entry, 0, len(values))
	for key, value := range values {
		entries = append(entries, Entry{key, string(value)})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries
}

func valueIn(sorted []Entry, key string) (value string, found bool) {
	i, found := slices.BinarySearchFunc(sorted, key, func(e Entry, key string) int { return strings.Compare(e.Key, key) })
	if !found {
		return "", false
	}
	return sorted[i].Value, true
}
