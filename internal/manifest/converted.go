package manifest

import (
	"bytes"
	"iter"
	"strconv"

	"gopkg.in/yaml.v3"

	"headroom/internal/object"
)

// converted is a document as the JSON that kubectl would send, with the line that each value came from.
type converted struct {
	json []byte
	// One for each value, in their order. A value is known by its index here.
	marks []mark
	// By offset, the unquoted words that became booleans.
	words map[int]string
	// The offsets of text that is written line for line, after a |.
	blocks []int32
	// The nodes that an alias refers to.
	shared map[*yaml.Node]bool
}

// mark is one value. Its members' marks follow it, up to the index next.
type mark struct{ offset, end, line, next int32 }

func (c *converted) raw(at int) []byte { return c.json[c.marks[at].offset:c.marks[at].end] }

// members counts through the items of a list, or the values of a mapping.
func (c *converted) members(at int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, member := 0, at+1; member < int(c.marks[at].next) && yield(i, member); i++ {
			member = int(c.marks[member].next)
		}
	}
}

// member returns the value at a key of a mapping, or at an index of a list.
func (c *converted) member(at int, step string) (int, bool) {
	var room [64]byte
	index, key := -1, room[:0]
	if c.raw(at)[0] != '[' {
		key = append(appendQuoted(key, step), ':')
	} else if number, err := strconv.Atoi(step); err == nil {
		index = number
	}
	// A key lies between the end of one value and the start of the next.
	end := c.marks[at].offset
	for i, member := range c.members(at) {
		if i == index || len(key) > 0 && bytes.Equal(c.json[end+1:c.marks[member].offset], key) {
			return member, true
		}
		end = c.marks[member].end
	}
	return at, false
}

// find follows a path from a value, as far as it exists.
func (c *converted) find(at int, path object.Path) mark {
	for i, found := 0, true; i < len(path) && found; i++ {
		at, found = c.member(at, path[i])
	}
	return c.marks[at]
}
