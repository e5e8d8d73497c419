package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"

	"headroom/internal/object"
	"headroom/internal/spelling"
)

// chunk is the text between two separators. Like kubectl, headroom parses each alone, so a broken one costs no other.
type chunk struct {
	text   []byte
	offset int // in the file's text
	line   int // the lines before it
}

func split(text []byte) (chunks []chunk) {
	current, offset, lines := chunk{}, 0, 0
	finish := func(end int) {
		// Files that were joined with cat keep their marks.
		if current.text = text[current.offset:end]; bytes.HasPrefix(current.text, byteOrderMark) {
			current.text, current.offset = current.text[len(byteOrderMark):], current.offset+len(byteOrderMark)
		}
		if hasContent(current.text) {
			chunks = append(chunks, current)
		}
	}
	for line := range bytes.Lines(text) {
		if rest, separates := bytes.CutPrefix(bytes.TrimPrefix(line, byteOrderMark), []byte("---")); separates {
			if rest = bytes.TrimSpace(rest); len(rest) == 0 || rest[0] == '#' && bytes.IndexByte(rest, '\r') < 0 {
				finish(offset)
				current = chunk{offset: offset + len(line), line: lines + 1}
			}
		}
		offset, lines = offset+len(line), lines+1
	}
	finish(len(text))
	return chunks
}

// hasContent reports a line that is not blank, a comment or a directive.
func hasContent(text []byte) bool {
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && line[0] != '%' {
			return true
		}
	}
	return false
}

// syntaxError is a fault in the text, at a line of its chunk.
type syntaxError struct {
	line    int
	message string
	limit   bool // past a limit, rather than malformed
}

func (e *syntaxError) Error() string { return e.message }

func atLine(c chunk, err error) error {
	if failure, ok := errors.AsType[*syntaxError](err); ok {
		return fmt.Errorf("line %d: %w", c.line+failure.line, err)
	}
	return err
}

func tooDeep(line int) *syntaxError {
	return &syntaxError{line, fmt.Sprintf("nested deeper than the limit of %d levels", maxDepth), true}
}

// parse returns the root of each document in a chunk. Text that opens with a brace is JSON if it can be, which
// YAML's parser would refuse for its escapes, or as a stream.
func parse(text []byte) (roots []*yaml.Node, isJSON bool, err error) {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		roots, err = parseJSON(text)
		if failure, _ := errors.AsType[*syntaxError](err); err == nil || failure != nil {
			return roots, true, err
		}
	}
	if root := parseStreamed(text); root != nil {
		return []*yaml.Node{root}, false, nil
	}
	roots, err = parseYAML(text)
	return roots, false, err
}

func parseYAML(text []byte) (roots []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, explainYAML(err, text)
		}
		roots = append(roots, document.Content[0])
	}
}

func explainYAML(err error, text []byte) *syntaxError {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, numbered := strings.CutPrefix(message, "line "); numbered {
		number, rest, _ := strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
		message = rest
	}
	switch {
	case strings.Contains(message, "exceeded max depth"):
		return tooDeep(line)
	case strings.HasPrefix(message, "unknown anchor"):
		// The name is not echoed: it may be a password that starts with a star.
		name := strings.TrimSuffix(strings.TrimPrefix(message, "unknown anchor '"), "' referenced")
		line = 1 + bytes.Count(text[:max(bytes.Index(text, []byte("*"+name)), 0)], []byte("\n"))
		message = "an alias names no anchor of this document; text that starts with * needs quotes"
	default:
		message += spelling.Invisible(string(text))
	}
	return &syntaxError{line: line, message: "not valid YAML: " + message}
}

// jsonParser builds the same nodes as YAML's parser, with their lines and columns.
type jsonParser struct {
	*jsontext.Decoder
	text                 []byte
	offset, line, column int
}

func parseJSON(text []byte) (roots []*yaml.Node, err error) {
	p := jsonParser{Decoder: jsontext.NewDecoder(bytes.NewBuffer(text), object.JSONOptions), text: text, line: 1, column: 1}
	for {
		root, err := p.value()
		if err == io.EOF { //nolint:errorlint // an end inside a value wraps another error
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
}

func (p *jsonParser) value() (*yaml.Node, error) {
	end := int(p.InputOffset())
	start := len(p.text) - len(bytes.TrimLeft(p.text[end:], " \t\r\n,:"))
	passed := p.text[p.offset:start]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		p.line, p.column, passed = p.line+bytes.Count(passed, []byte("\n")), 1, passed[last+1:]
	}
	p.offset, p.column = start, p.column+utf8.RuneCount(passed)
	token, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: token.String(), Line: p.line, Column: p.column}
	switch token.Kind() {
	case '"':
		node.Tag, node.Style = "!!str", yaml.DoubleQuotedStyle
	case '{':
		node.Kind, node.Style = yaml.MappingNode, yaml.FlowStyle
		return node, p.members(node, '}')
	case '[':
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		return node, p.members(node, ']')
	default:
		node.Tag = node.ShortTag()
	}
	return node, nil
}

func (p *jsonParser) members(node *yaml.Node, closing jsontext.Kind) error {
	if p.StackDepth() > maxDepth {
		return tooDeep(p.line)
	}
	for p.PeekKind() != closing {
		member, err := p.value()
		if err != nil {
			return err
		}
		node.Content = append(node.Content, member)
	}
	_, err := p.ReadToken()
	return err
}
