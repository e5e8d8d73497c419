package manifest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"
)

// converter writes nodes as JSON.
type converter struct {
	converted
	inAlias int
	// What aliases have brought, and how much of that does not count towards the total of all documents.
	spent, free int
	total       *atomic.Int64 // nil for text that has been read before
}

// A document is written into room that is used again, and kept in a copy of just its size.
var converters = sync.Pool{New: func() any { return new(converter) }}

// convert is told the size of the document's text, by which it limits aliases.
func convert(root *yaml.Node, textBytes int, aliases *atomic.Int64) (*converted, error) {
	c := converters.Get().(*converter)
	defer converters.Put(c)
	*c = converter{converted: converted{json: slices.Grow(c.json[:0], textBytes), marks: c.marks[:0]}, free: freeAliasTimes * textBytes, total: aliases}
	if err := c.value(root, root.Line, 0); err != nil {
		return nil, err
	}
	kept := c.converted
	kept.json, kept.marks = slices.Clone(c.json), slices.Clone(c.marks)
	return &kept, nil
}

// kubectl reads YAML 1.1, in which these are booleans.
func oldBoolean(node *yaml.Node) (value, is bool) {
	if node.Style != 0 {
		return false, false
	}
	switch node.Value {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// follow resolves an alias, and charges for each visit so that aliases of aliases cannot grow without bound.
func (c *converter) follow(node *yaml.Node, depth int) (*yaml.Node, error) {
	const visitCost = 8
	if depth > maxDepth {
		return nil, tooDeep(node.Line)
	}
	if c.inAlias > 0 || node.Kind == yaml.AliasNode {
		if node.Kind == yaml.AliasNode {
			if node = node.Alias; c.shared == nil {
				c.shared = map[*yaml.Node]bool{}
			}
			c.shared[node] = true
		}
		cost := visitCost + len(node.Value) + len(node.Content)
		if c.spent += cost; c.spent > maxAliasBytes {
			return nil, &syntaxError{node.Line, fmt.Sprintf("aliases expand past the limit of %d MiB in one document", maxAliasBytes>>20), true}
		}
		if c.spent > c.free && c.total != nil && c.total.Add(int64(cost)) > maxAllAliasBytes {
			return nil, &syntaxError{node.Line, fmt.Sprintf("aliases expand past the limit of %d MiB in all documents together", maxAllAliasBytes>>20), true}
		}
	}
	return node, nil
}

func (c *converter) value(node *yaml.Node, line, depth int) error {
	if node.Kind == yaml.AliasNode {
		c.inAlias++
		defer func() { c.inAlias-- }()
	}
	node, err := c.follow(node, depth)
	if err != nil {
		return err
	}
	index := len(c.marks)
	c.marks = append(c.marks, mark{offset: int32(len(c.json)), line: int32(line)})
	defer func() { c.marks[index].end, c.marks[index].next = int32(len(c.json)), int32(len(c.marks)) }()
	switch node.Kind {
	case yaml.MappingNode:
		return c.mapping(node, depth)
	case yaml.SequenceNode:
		c.json = append(c.json, '[')
		for i, item := range node.Content {
			if i > 0 {
				c.json = append(c.json, ',')
			}
			if err := c.value(item, item.Line, depth+1); err != nil {
				return err
			}
		}
		c.json = append(c.json, ']')
	default:
		c.scalar(node)
	}
	return nil
}

// entry is one key of a mapping, after merges and duplicates.
type entry struct {
	key, value *yaml.Node
	merged     bool
}

// entryList holds each key once.
type entryList struct {
	entries   []entry
	positions map[string]int // only of a long list
}

func (l entryList) with(e entry) entryList {
	const scanUpTo = 24
	i, known := l.positions[e.key.Value]
	if l.positions == nil {
		i = slices.IndexFunc(l.entries, func(other entry) bool { return other.key.Value == e.key.Value })
		known = i >= 0
	}
	if known {
		l.entries[i] = e
		return l
	}
	if l.entries = append(l.entries, e); len(l.entries) > scanUpTo {
		if l.positions == nil {
			l.positions = map[string]int{}
		}
		for i := len(l.positions); i < len(l.entries); i++ {
			l.positions[l.entries[i].key.Value] = i
		}
	}
	return l
}

// entries lists a mapping as kubectl reads it: the last of two equal keys wins, and a merge overrides the keys above it.
// It uses the room of an empty slice.
func (c *converter) entries(room []entry, node *yaml.Node, depth int) ([]entry, error) {
	list := entryList{entries: room}
	for i := 0; i < len(node.Content); i += 2 {
		key, err := c.follow(node.Content[i], depth)
		switch {
		case err != nil:
		case key.Kind != yaml.ScalarNode:
			err = &syntaxError{line: key.Line, message: "not valid YAML for Kubernetes: a key is a mapping or a list"}
		case key.Tag == "!!merge":
			var merged []entry
			merged, err = c.merged(node.Content[i+1], depth+1)
			for _, e := range merged {
				list = list.with(entry{e.key, e.value, true})
			}
		default:
			list = list.with(entry{key: key, value: node.Content[i+1]})
		}
		if err != nil {
			return nil, err
		}
	}
	return list.entries, nil
}

// merged returns the entries that a << brings, of which a later one wins.
func (c *converter) merged(from *yaml.Node, depth int) (entries []entry, err error) {
	c.inAlias++
	defer func() { c.inAlias-- }()
	source, err := c.follow(from, depth)
	switch {
	case err != nil:
		return nil, err
	case source.Kind == yaml.MappingNode:
		return c.entries(nil, source, depth)
	case source.Kind != yaml.SequenceNode:
		return nil, &syntaxError{line: from.Line, message: "not valid YAML: << takes a mapping, or a list of them"}
	}
	// Of several, the first wins.
	for _, item := range slices.Backward(source.Content) {
		more, err := c.merged(item, depth+1)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return entries, nil
}

func (c *converter) mapping(node *yaml.Node, depth int) error {
	entries, err := c.entries(make([]entry, 0, 8), node, depth)
	if err != nil {
		return err
	}
	c.json = append(c.json, '{')
	for i, e := range entries {
		if i > 0 {
			c.json = append(c.json, ',')
		}
		key := e.key.Value
		if value, is := oldBoolean(e.key); is {
			key = strconv.FormatBool(value)
		}
		c.json = append(appendQuoted(c.json, key), ':')
		outer := c.inAlias
		if e.merged {
			c.inAlias++
		}
		if err := c.value(e.value, e.key.Line, depth+1); err != nil {
			return err
		}
		c.inAlias = outer
	}
	c.json = append(c.json, '}')
	return nil
}

func appendQuoted(json []byte, text string) []byte {
	// Bad UTF-8, the only error, is replaced.
	json, _ = jsontext.AppendQuote(json, text)
	return json
}

func (c *converter) scalar(node *yaml.Node) {
	if value, is := oldBoolean(node); is {
		if c.words == nil {
			c.words = map[int]string{}
		}
		c.words[len(c.json)], c.json = node.Value, strconv.AppendBool(c.json, value)
		return
	}
	if node.Style&yaml.LiteralStyle != 0 {
		c.blocks = append(c.blocks, int32(len(c.json)))
	}
	switch node.Tag {
	case "!!null":
		c.json = append(c.json, "null"...)
		return
	case "!!bool":
		c.json = strconv.AppendBool(c.json, strings.EqualFold(node.Value, "true"))
		return
	case "!!int", "!!float":
		digits := strings.ReplaceAll(node.Value, "_", "")
		if whole, err := strconv.ParseInt(digits, 0, 64); err == nil {
			c.json = strconv.AppendInt(c.json, whole, 10)
			return
		}
		if number, err := strconv.ParseFloat(digits, 64); err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
			c.json = strconv.AppendFloat(c.json, number, 'f', -1, 64)
			return
		}
	}
	c.json = appendQuoted(c.json, node.Value)
}
