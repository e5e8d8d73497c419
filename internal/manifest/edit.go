package manifest

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"headroom/internal/object"
)

var (
	errShared   = errors.New("the value is shared through a YAML anchor")
	errRendered = errors.New("the object was rendered, and is in no file")
	errLayout   = errors.New("its layout cannot be edited safely")
	errEncoding = errors.New("the file is not valid UTF-8, so it cannot be written back unchanged")
)

// Editable returns why edits cannot be made to the document, or nil.
func (d *Document) Editable(edits []object.Edit) error {
	if d.File.origin != nil {
		return errRendered
	}
	if d.node == nil {
		return nil
	}
	for _, edit := range edits {
		node := d.node
		for _, step := range slices.Concat(d.item, edit.Path) {
			next, merged := child(node, step)
			if merged || d.shares(node) {
				return errShared
			}
			if node = next; node == nil {
				break
			}
		}
		if node != nil && d.sharesWithin(node) {
			return errShared
		}
	}
	return nil
}

func (d *Document) shares(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || d.converted.shared[node]
}

func (d *Document) sharesWithin(node *yaml.Node) bool {
	return d.shares(node) || slices.ContainsFunc(node.Content, d.sharesWithin)
}

func child(node *yaml.Node, step string) (value *yaml.Node, merged bool) {
	if index, err := strconv.Atoi(step); node.Kind == yaml.SequenceNode && err == nil && index < len(node.Content) {
		return node.Content[index], false
	}
	e := entryOf(node, step)
	return e.value, e.merged
}

func entryOf(node *yaml.Node, key string) entry {
	if node.Kind == yaml.MappingNode {
		// The document has been converted once, so this cannot fail.
		entries, _ := new(converter).entries(nil, node, 0)
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.key.Value == key }); i >= 0 {
			return entries[i]
		}
	}
	return entry{}
}

// Edited returns the file's text with the edits made, and why any document was left alone.
// Each result is read back and compared with what the edits should give.
func (f *File) Edited(edits map[*Document][]object.Edit) (text []byte, refused map[*Document]error) {
	refused = map[*Document]error{}
	done := 0
	for start := 0; start < len(f.Documents); {
		c, end := f.Documents[start].chunk, start
		var wanted []*Document
		for ; end < len(f.Documents) && f.Documents[end].chunk.offset == c.offset; end++ {
			if len(edits[f.Documents[end]]) > 0 {
				wanted = append(wanted, f.Documents[end])
			}
		}
		if start = end; len(wanted) == 0 {
			continue
		}
		edited, err := editChunk(c.text, wanted, edits)
		if err != nil {
			for _, d := range wanted {
				refused[d] = err
			}
			continue
		}
		text, done = append(append(text, f.text[done:c.offset]...), edited...), c.offset+len(c.text)
	}
	return append(text, f.text[done:]...), refused
}

func editChunk(text []byte, documents []*Document, edits map[*Document][]object.Edit) ([]byte, error) {
	roots, isJSON, err := parse(text)
	if err != nil {
		return nil, errLayout
	}
	changes := make([]change, len(roots))
	for _, d := range documents {
		for _, edit := range edits[d] {
			if err := changes[d.root].add(slices.Concat(d.item, edit.Path), edit.Value); err != nil {
				return nil, err
			}
		}
	}
	s := newSplicer(text, isJSON)
	for i, root := range roots {
		if err := s.descend(root, &changes[i]); err != nil {
			return nil, err
		}
	}
	edited := s.apply()
	return edited, verify(edited, len(roots), documents, edits)
}

// verify checks that the edited text holds the old documents with the edits, and no other change.
func verify(text []byte, count int, documents []*Document, edits map[*Document][]object.Edit) error {
	roots, _, err := parse(text)
	if err != nil || len(roots) != count {
		return errLayout
	}
	for start := 0; start < len(documents); {
		first := documents[start]
		var expected []byte
		done := 0
		for ; start < len(documents) && documents[start].root == first.root; start++ {
			d := documents[start]
			edited, err := object.ApplyEdits(d.json(), edits[d])
			if err != nil {
				return err
			}
			expected, done = append(append(expected, first.converted.json[done:d.span().offset]...), edited...), int(d.span().end)
		}
		expected = append(expected, first.converted.json[done:]...)
		got, err := convert(roots[first.root], len(expected), nil)
		if err != nil || !sameJSON(gjson.ParseBytes(got.json), gjson.ParseBytes(expected)) {
			return errLayout
		}
	}
	return nil
}

// sameJSON holds whatever the order of keys, and however a value is spelt. It looks only into the parts that differ.
func sameJSON(a, b gjson.Result) bool {
	switch {
	case a.Raw == b.Raw:
		return true
	case a.IsObject() && b.IsObject():
		return maps.EqualFunc(a.Map(), b.Map(), sameJSON)
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), sameJSON)
	}
	return a.Type != gjson.JSON && a.Type == b.Type && a.Str == b.Str && a.Num == b.Num
}

// change is the edits below one node, as a tree.
type change struct {
	step     string
	value    *yaml.Node // set at a leaf
	children []*change
}

func (c *change) add(path object.Path, value []byte) error {
	if len(path) == 0 {
		nodes, err := parseJSON(value)
		if err == nil {
			c.value = nodes[0]
		}
		return err
	}
	// Edits come grouped by document, so a shared step is nearly always among the last.
	for _, existing := range slices.Backward(c.children[max(len(c.children)-64, 0):]) {
		if existing.step == path[0] {
			return existing.add(path[1:], value)
		}
	}
	c.children = append(c.children, &change{step: path[0]})
	return c.children[len(c.children)-1].add(path[1:], value)
}

// node returns what stands in a place that was empty.
func (c *change) node() *yaml.Node {
	if c.value != nil {
		return c.value
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, below := range c.children {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: below.step}, below.node())
	}
	return node
}
