package manifest

import (
	"fmt"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// describe gives all of a node that is read, which leaves out its comments, and the place of a value that is not written.
func describe(node *yaml.Node) string {
	text := fmt.Sprintf("(%d %d %s %q %d:%d", node.Kind, node.Style, node.Tag, node.Value, node.Line, node.Column)
	for i, member := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && member.Value == "" && member.Tag == "!!null" {
			member.Line, member.Column = 0, 0
		}
		text += describe(member)
	}
	return text + ")"
}

const ordinary = "# about\nkind: Pod # why\nspec:\n  args:\n  - |+\n    text\n\n  - {a: [b]}\n  empty:\n# after\n"

func TestOneDecoderReadsManyChunks(t *testing.T) {
	s := newStream()
	for i := range 2000 {
		// The decoder reads in blocks, whose ends so fall on each part of what is put around a chunk.
		text := ordinary + "name: " + strings.Repeat("x", i%521) + "\n"
		if i%2 == 0 {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		alone, err := parseYAML([]byte(text))
		if root := s.next([]byte(text)); err != nil || root == nil || describe(root) != describe(alone[0]) {
			t.Fatalf("chunk %d was not read as it is alone: %v", i, err)
		}
	}
}

func FuzzAChunkMeansTheSameInAStream(f *testing.F) {
	for _, text := range []string{
		ordinary, "a: &x 1\n", "a: *x\n", "  a: 1\nb: 2\n", "  a: 1\n", "a: 1\n--- {b: 2}\n", "a: 1\n...\n", "a: 1\n...\nb: 2\n", "a: 1\n%YAML 1.1\n",
		"a: |\n  text", "a: 'open\n", "a: [1,\n", "? a\n", "? a\n# c\n\n", "a:\n  ? b\n", "a:\n-\n", "a: !!str\n", "!!map\n", "- a\n", "text\n", "\ufeffa: 1\n", "a: 1\u2028b: 2\n",
	} {
		f.Add(text, "a: *x\n")
		f.Add(ordinary, text)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		s := newStream()
		for _, text := range [][]byte{[]byte(first), []byte(second)} {
			if _, err := decode(text); err != nil || !streamable(text) {
				continue
			}
			root := s.next(text)
			if root == nil {
				return
			}
			if alone, err := parseYAML(text); err != nil || len(alone) != 1 {
				t.Fatalf("%q is one mapping in a stream, but alone %d documents and %v", text, len(alone), err)
			} else if describe(root) != describe(alone[0]) {
				t.Fatalf("%q in a stream, and alone:\n%s\n%s", text, describe(root), describe(alone[0]))
			}
		}
	})
}
