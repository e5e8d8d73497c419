package manifest

import (
	"bytes"
	"crypto/rand"
	"sync"

	"gopkg.in/yaml.v3"
)

// stream is one YAML decoder that is given chunk after chunk. A new decoder's buffers and queue of tokens are about as
// large as all the nodes of an ordinary manifest.
type stream struct {
	input   bytes.Buffer
	decoder *yaml.Decoder
	// A key that is put after each chunk, to show that all of the chunk was read. No file can hold it.
	end string
}

var streams = sync.Pool{New: func() any { return newStream() }}

func newStream() *stream {
	s := &stream{end: rand.Text()}
	s.decoder = yaml.NewDecoder(&s.input)
	return s
}

// streamable reports text that means the same within a stream as alone, and that is small enough to gain by it.
func streamable(text []byte) bool {
	const mostBytes = 32 << 10
	return len(text) <= mostBytes && bytes.HasSuffix(text, []byte("\n")) && !bytes.HasPrefix(text, byteOrderMark)
}

// parseStreamed returns the root of text that is one unindented mapping without anchors, as nearly every manifest is.
// For any other text it returns nil, and that needs a decoder of its own.
func parseStreamed(text []byte) *yaml.Node {
	if !streamable(text) {
		return nil
	}
	s := streams.Get().(*stream)
	root := s.next(text)
	if root != nil {
		streams.Put(s)
	}
	return root
}

// next leaves the stream useless if it returns nil.
func (s *stream) next(text []byte) *yaml.Node {
	s.input.WriteString("---\n")
	s.input.Write(text)
	s.input.WriteString(s.end)
	// The decoder looks a few tokens ahead, and must never come to the end of its input.
	s.input.WriteString(":\n...\n...\n...\n...\n")
	var document yaml.Node
	if s.decoder.Decode(&document) != nil {
		return nil
	}
	root := document.Content[0]
	last := len(root.Content) - 2
	if root.Kind != yaml.MappingNode || last <= 0 || root.Content[last].Value != s.end {
		return nil
	}
	// The decoder keeps anchors, so a later chunk could refer to one.
	if root.Content = root.Content[:last]; moveUp(root, document.Line) {
		return nil
	}
	return root
}

// moveUp takes some lines off the place of each node, and reports whether any has an anchor.
func moveUp(node *yaml.Node, lines int) (anchored bool) {
	node.Line -= lines
	for _, member := range node.Content {
		anchored = moveUp(member, lines) || anchored
	}
	return anchored || node.Anchor != ""
}
