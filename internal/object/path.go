package object

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Path leads to a field: keys, and list indexes in decimal.
type Path []string

// ParsePath reads the notation of findings: spec.containers[0].name or metadata.annotations["headroom.dev/threads"].
func ParsePath(field string) (Path, error) {
	var path Path
	for rest := field; rest != ""; rest = strings.TrimPrefix(rest, ".") {
		var step string
		switch end := strings.IndexAny(rest, ".["); {
		case strings.HasPrefix(rest, `["`):
			quoted, err := strconv.QuotedPrefix(rest[1:])
			if err != nil || !strings.HasPrefix(rest[1+len(quoted):], "]") {
				return nil, fmt.Errorf("field %q has an unclosed key", field)
			}
			step, _ = strconv.Unquote(quoted)
			rest = rest[len(quoted)+2:]
		case rest[0] == '[':
			var closed bool
			if step, rest, closed = strings.Cut(rest[1:], "]"); !closed || !IsIndex(step) {
				return nil, fmt.Errorf("field %q has a bad index", field)
			}
		case end == 0:
			return nil, fmt.Errorf("field %q has an empty key", field)
		case end < 0:
			step, rest = rest, ""
		default:
			step, rest = rest[:end], rest[end:]
		}
		path = append(path, step)
	}
	return path, nil
}

// IsIndex reports whether a step has the form of a list index.
func IsIndex(step string) bool { return step != "" && strings.Trim(step, "0123456789") == "" }

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case IsIndex(step):
			text.WriteString("[" + step + "]")
		case step == "" || strings.ContainsAny(step, "./[]\" \n"):
			text.WriteString("[" + strconv.Quote(step) + "]")
		case i > 0:
			text.WriteString("." + step)
		default:
			text.WriteString(step)
		}
	}
	return text.String()
}

// Pointer returns the path as a JSON pointer.
func (p Path) Pointer() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString("/" + pointerEscapes.Replace(step))
	}
	return text.String()
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Follow walks the path through a JSON document as far as it exists.
// It returns the last value reached, with its offset in Index, and the number of steps taken.
func (p Path) Follow(document []byte) (gjson.Result, int) {
	value := gjson.ParseBytes(document)
	for i, step := range p {
		if value.Type != gjson.JSON {
			return value, i
		}
		next := value.Get(gjson.Escape(step))
		if !next.Exists() {
			return value, i
		}
		value = next
	}
	return value, len(p)
}

// Stated reports whether the document has a value other than null at the path.
func (p Path) Stated(document []byte) bool {
	value, steps := p.Follow(document)
	return steps == len(p) && value.Type != gjson.Null
}
