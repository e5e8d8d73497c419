package manifest

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// layout finds nodes in their text, and writes new ones in its style. The parser gives only where a node starts.
type layout struct {
	text    []byte
	lines   []int // the offset of each
	newline string
	step    int // of indentation
	isJSON  bool
}

func newLayout(text []byte, isJSON bool) layout {
	l := layout{text: text, lines: []int{0}, newline: "\n", step: 2, isJSON: isJSON}
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 && bytes.HasPrefix(text[end:], []byte("\r\n")) {
		l.newline = "\r\n"
	} else if end >= 0 {
		l.newline = string(text[end])
	}
	for i, r := range string(text) {
		// YAML's parser also breaks lines at these.
		if r == '\n' || !isJSON && (r == '\r' && !bytes.HasPrefix(text[i+1:], []byte("\n")) || r == '\u0085' || r == '\u2028' || r == '\u2029') {
			l.lines = append(l.lines, i+utf8.RuneLen(r))
		}
	}
	return l
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

func (l *layout) learnIndent(key, value *yaml.Node) {
	if key != nil && value.Kind == yaml.MappingNode && len(value.Content) > 0 && value.Content[0].Line > key.Line && value.Content[0].Column > key.Column {
		l.step = value.Content[0].Column - key.Column
	}
}

// start returns where a node's value begins, after any anchor or tag.
func (l *layout) start(node *yaml.Node) int {
	at := l.lines[min(node.Line, len(l.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRune(l.text[at:])
		at += size
	}
	for at < len(l.text) && (l.text[at] == '&' || l.text[at] == '!') {
		length := bytes.IndexAny(l.text[at:], " \t\r\n")
		if length < 0 {
			break
		}
		at = l.skip(at+length, " \t\r\n")
	}
	return at
}

// skip passes over some characters, and over comments.
func (l *layout) skip(at int, characters string) int {
	for at < len(l.text) {
		switch {
		case l.text[at] == '#':
			at = l.lineEnd(at)
		case strings.IndexByte(characters, l.text[at]) >= 0:
			at++
		default:
			return at
		}
	}
	return at
}

// end returns where a scalar, an alias or a flow collection ends.
func (l *layout) end(node *yaml.Node) int {
	at := l.start(node)
	switch {
	case node.Kind == yaml.AliasNode:
		at += len(node.Value) + 1
	case node.Kind != yaml.ScalarNode:
		if at++; len(node.Content) > 0 {
			at = l.end(node.Content[len(node.Content)-1])
		}
		at = l.skip(min(at, len(l.text)), " \t\r\n,") + 1
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && at < len(l.text):
		quote := l.text[at]
		for at++; at < len(l.text) && (l.text[at] != quote || quote == '\'' && bytes.HasPrefix(l.text[at:], []byte("''"))); at++ {
			if l.text[at] == quote || quote == '"' && l.text[at] == '\\' {
				at++
			}
		}
		at++
	default:
		at += len(node.Value)
	}
	return min(at, len(l.text))
}

// lineEnd returns the offset of the line break at or after an offset.
func (l *layout) lineEnd(at int) int {
	at = min(at, len(l.text))
	if length := bytes.IndexAny(l.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(l.text)
}

// indentOf returns the column of a block collection's first key or dash.
func (l *layout) indentOf(node *yaml.Node) int {
	at := l.start(node)
	return at - (bytes.LastIndexAny(l.text[:at], "\r\n") + 1)
}

// blockEnd returns the end of the last line of an entry that starts on a line: what follows it, indented deeper.
// Under a key, a list may stand at the same depth.
func (l *layout) blockEnd(line, indent int, underKey bool) int {
	end := l.lineEnd(l.lines[line-1])
	for _, start := range l.lines[line:] {
		whole := l.text[start:l.lineEnd(start)]
		content := bytes.TrimLeft(whole, " ")
		switch depth := len(whole) - len(content); {
		case len(bytes.TrimSpace(content)) == 0 || content[0] == '#' && depth <= indent:
		case depth > indent, content[0] == ']', content[0] == '}',
			underKey && depth == indent && content[0] == '-' && (len(content) == 1 || content[1] == ' '):
			end = start + len(whole)
		default:
			return end
		}
	}
	return end
}

// block writes a collection as lines, each after a line break.
func (l *layout) block(node *yaml.Node, indent int) string {
	var text strings.Builder
	margin := l.newline + strings.Repeat(" ", indent)
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			if text.WriteString(margin + "- "); len(item.Content) == 0 {
				text.WriteString(l.flow(item, ""))
			} else {
				text.WriteString(strings.TrimLeft(l.block(item, indent+2), " \r\n"))
			}
		}
		return text.String()
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if text.WriteString(margin + l.scalar(pair[0], 0) + ":"); len(pair[1].Content) == 0 {
			text.WriteString(" " + l.flow(pair[1], ""))
		} else {
			text.WriteString(l.block(pair[1], indent+l.step))
		}
	}
	return text.String()
}

// marginOf returns a line break and the indentation of a node's line.
func (l *layout) marginOf(node *yaml.Node) string {
	line := l.text[l.lines[node.Line-1]:]
	return l.newline + string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// spreadAt returns the margin for a new value at a node, in JSON that is spread over lines; otherwise "".
func (l *layout) spreadAt(node *yaml.Node) string {
	if !l.isJSON || node.Line == 1 {
		return ""
	}
	return l.marginOf(node)
}

// spreadWithin returns the margin of a flow mapping's keys if they are on their own lines; otherwise "".
func (l *layout) spreadWithin(node *yaml.Node) string {
	if node.Content[0].Line == node.Line {
		return ""
	}
	return l.marginOf(node.Content[0])
}

// flow writes a value in braces and brackets: over several lines if a margin is given.
func (l *layout) flow(node *yaml.Node, margin string) string {
	if node.Kind == yaml.ScalarNode {
		return l.scalar(node, 0)
	}
	brackets, deeper := "{}", ""
	if node.Kind == yaml.SequenceNode {
		brackets = "[]"
	}
	if len(node.Content) == 0 {
		return brackets
	}
	if strings.HasSuffix(margin, "\t") {
		deeper = margin + "\t"
	} else if margin != "" {
		deeper = margin + strings.Repeat(" ", l.step)
	}
	return brackets[:1] + strings.TrimPrefix(l.flowMembers(node, deeper), " ") + margin + brackets[1:]
}

// flowMembers writes a collection's members, each after the margin or a space.
func (l *layout) flowMembers(node *yaml.Node, margin string) string {
	lead := margin
	if lead == "" {
		lead = " "
	}
	var members []string
	for i := 0; i < len(node.Content); i++ {
		member := lead
		if node.Kind == yaml.MappingNode {
			member += l.scalar(node.Content[i], 0) + ": "
			i++
		}
		members = append(members, member+l.flow(node.Content[i], margin))
	}
	return strings.Join(members, ",")
}

// scalar writes a value in the given quotes, or in none if it reads back the same without.
func (l *layout) scalar(node *yaml.Node, style yaml.Style) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./_-"
	bare := &yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}
	_, isBoolean := oldBoolean(bare)
	simple := strings.Trim(node.Value, harmless) == "" && !strings.HasPrefix(node.Value, "-")
	switch {
	case node.Tag != "!!str":
		return node.Value
	case simple && style&yaml.SingleQuotedStyle != 0:
		return "'" + node.Value + "'"
	case simple && !l.isJSON && style&yaml.DoubleQuotedStyle == 0 && !isBoolean && bare.ShortTag() == "!!str":
		return node.Value
	}
	return string(appendQuoted(nil, node.Value))
}
