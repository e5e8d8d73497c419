package manifest

import (
	"bytes"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// splicer turns changes to nodes into the smallest replacements of text.
type splicer struct {
	layout
	splices []splice
}

type splice struct {
	start, end int
	text       string
}

func newSplicer(text []byte, isJSON bool) *splicer { return &splicer{layout: newLayout(text, isJSON)} }

func (s *splicer) put(start, end int, text string) {
	s.splices = append(s.splices, splice{start, end, text})
}

// apply keeps the order of splices at one place, where a child's new keys must come before its parent's.
func (s *splicer) apply() (edited []byte) {
	slices.SortStableFunc(s.splices, func(a, b splice) int { return a.start - b.start })
	done := 0
	for _, next := range s.splices {
		edited, done = append(append(edited, s.text[done:max(next.start, done)]...), next.text...), max(next.end, done)
	}
	return append(edited, s.text[done:]...)
}

// descend makes the changes below a mapping or a list.
func (s *splicer) descend(node *yaml.Node, c *change) error {
	var absent change
	for _, below := range c.children {
		value, _ := child(node, below.step)
		var err error
		switch key := entryOf(node, below.step).key; {
		case value == nil:
			absent.children = append(absent.children, below)
		case value.Tag == "!!null":
			err = s.fill(node, key, value, below.node())
		case below.value != nil:
			err = s.replace(value, below.value)
		default:
			s.learnIndent(key, value)
			err = s.descend(value, below)
		}
		if err != nil {
			return err
		}
	}
	if len(absent.children) == 0 {
		return nil
	}
	return s.extend(node, absent.node())
}

// extend adds keys to a mapping.
func (s *splicer) extend(node, added *yaml.Node) error {
	switch {
	case node.Kind != yaml.MappingNode:
		return errLayout
	case !isFlow(node):
		// A line after a block of text can change how that text ends, so the keys go above such entries.
		last := len(node.Content) - 2
		for last > 0 && endsInBlockText(node.Content[last+1]) {
			last -= 2
		}
		key := node.Content[last]
		end := s.blockEnd(key.Line, key.Column-1, true)
		s.put(end, end, s.block(added, key.Column-1))
	case len(node.Content) == 0:
		s.put(s.start(node), s.end(node), s.flow(added, s.spreadAt(node)))
	default:
		end := s.end(node.Content[len(node.Content)-1])
		s.put(end, end, ","+s.flowMembers(added, s.spreadWithin(node)))
	}
	return nil
}

func endsInBlockText(node *yaml.Node) bool {
	if len(node.Content) > 0 {
		return endsInBlockText(node.Content[len(node.Content)-1])
	}
	return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

// fill gives a value to a key that has none.
func (s *splicer) fill(parent, key, null, value *yaml.Node) error {
	if key == nil {
		return errLayout
	}
	colon := s.end(key) + bytes.IndexByte(s.text[s.end(key):], ':') + 1
	end := colon
	if null.Value != "" {
		end = s.end(null)
	}
	if isFlow(parent) || len(value.Content) == 0 {
		s.put(colon, end, " "+s.flow(value, s.spreadAt(key)))
		return nil
	}
	s.put(colon, end, "")
	s.put(s.lineEnd(end), s.lineEnd(end), s.block(value, key.Column-1+s.step))
	return nil
}

// replace changes a value, keeping whatever of it stays the same, and so the comments beside that.
func (s *splicer) replace(old, value *yaml.Node) error {
	switch {
	case old.Kind == yaml.MappingNode && value.Kind == yaml.MappingNode && keysWithin(old, value):
		var c change
		for pair := range slices.Chunk(value.Content, 2) {
			c.children = append(c.children, &change{step: pair[0].Value, value: pair[1]})
		}
		return s.descend(old, &c)
	case old.Kind == yaml.SequenceNode && value.Kind == yaml.SequenceNode && 0 < len(value.Content) && len(value.Content) <= len(old.Content):
		for i, item := range value.Content {
			if err := s.replace(old.Content[i], item); err != nil {
				return err
			}
		}
		s.truncate(old, len(value.Content))
		return nil
	}
	return s.overwrite(old, value)
}

// overwrite writes a whole value in place of another.
func (s *splicer) overwrite(old, value *yaml.Node) error {
	inline := old.Kind == yaml.ScalarNode && old.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0
	switch {
	case old.Kind == yaml.ScalarNode && old.Value == value.Value && old.Tag == value.Tag:
	case inline && value.Kind == yaml.ScalarNode:
		s.put(s.start(old), s.end(old), s.scalar(value, old.Style))
	case inline || isFlow(old):
		s.put(s.start(old), s.end(old), s.flow(value, s.spreadAt(old)))
	case old.Kind == value.Kind && old.Kind != yaml.ScalarNode && len(value.Content) > 0:
		indent, last := s.indentOf(old), old.Content[len(old.Content)-1]
		if old.Kind == yaml.MappingNode {
			last = old.Content[len(old.Content)-2]
		}
		s.put(s.start(old), s.blockEnd(last.Line, indent, old.Kind == yaml.MappingNode), strings.TrimLeft(s.block(value, indent), " \r\n"))
	default:
		return errLayout
	}
	return nil
}

func keysWithin(old, value *yaml.Node) bool {
	for pair := range slices.Chunk(old.Content, 2) {
		if entryOf(value, pair[0].Value).key == nil {
			return false
		}
	}
	return true
}

// truncate removes a list's items after the first few. Lines that hold only a comment stay.
func (s *splicer) truncate(list *yaml.Node, keep int) {
	if keep == len(list.Content) {
		return
	}
	kept, last := list.Content[keep-1], list.Content[len(list.Content)-1]
	if isFlow(list) {
		s.put(s.end(kept), s.end(last), "")
		return
	}
	indent := s.indentOf(list)
	for at, end := s.blockEnd(kept.Line, indent, false), s.blockEnd(last.Line, indent, false); at < end; {
		next := s.lineEnd(at + len(s.newline))
		if line := bytes.TrimSpace(s.text[at:next]); len(line) > 0 && line[0] != '#' {
			s.put(at, next, "")
		}
		at = next
	}
}
