package report

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Syntax is how a format writes a character so that it is only text.
type Syntax struct {
	// Each returns what stands for a character that a terminal acts on, and for one that would complete a command.
	hidden, mark func(rune) string
	// The output has escapes, or :: commands, of its own. Its writer must then keep each name and message on one line.
	colours, commands bool
}

func blank(rune) string         { return " " }
func afterBlank(r rune) string  { return " " + string(r) }
func asReference(r rune) string { return fmt.Sprintf("&#%d;", r) }

func asEscape(r rune) (text string) {
	for _, unit := range utf16.AppendRune(nil, r) {
		text += fmt.Sprintf(`\u%04x`, unit)
	}
	return text
}

// The syntaxes. JSON keeps every value exactly.
var (
	AsText   = Syntax{hidden: blank, mark: afterBlank}
	AsJSON   = Syntax{hidden: asEscape, mark: asEscape}
	AsMarkup = Syntax{hidden: blank, mark: asReference} // XML and HTML

	asCommands = Syntax{hidden: blank, mark: afterBlank, commands: true}
)

// Guard returns a writer through which nothing from a manifest can steer a terminal or a CI runner. Those act on
// control characters, on ##[ or ##vso[ anywhere, and on :: at the start of a line. It is safe for concurrent use.
// It takes the place of a guard that w has already.
func Guard(w io.Writer, syntax Syntax) io.Writer { return &guard{to: Unguarded(w), Syntax: syntax} }

// Unguarded returns the writer behind a guard, for what is meant to steer a terminal, or must stay as it is.
func Unguarded(w io.Writer) io.Writer {
	if g, guarded := w.(*guard); guarded {
		return g.to
	}
	return w
}

// Where a line stands, for a command that starts with two colons.
const (
	atStart = iota
	afterColon
	inLine
)

type guard struct {
	Syntax
	to io.Writer

	mu sync.Mutex
	// The start of a character whose rest is in the next write.
	pending []byte
	out     []byte
	line    int
	hashes  int // how many # came last
}

func (g *guard) Write(text []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	rest := text
	if len(g.pending) > 0 {
		rest = slices.Concat(g.pending, text)
	}
	for g.out = g.out[:0]; len(rest) > 0 && utf8.FullRune(rest); {
		if n := g.ordinary(rest); n > 0 {
			g.out, rest = append(g.out, rest[:n]...), rest[n:]
			continue
		}
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		g.put(r, rest)
	}
	g.pending = bytes.Clone(rest)
	_, err := g.to.Write(g.out)
	return len(text), err
}

// ordinary returns the length of the run that needs no second look, as nearly all output does.
func (g *guard) ordinary(text []byte) (n int) {
	switch {
	case g.hashes > 0 || g.line == afterColon:
	case g.line == atStart:
		for n < len(text) && text[n] == ' ' {
			n++
		}
	default:
		for n < len(text) && ' ' <= text[n] && text[n] <= '~' && text[n] != '#' {
			n++
		}
	}
	return n
}

// isHidden reports a character that is not shown. A runner passes over those when it looks for a command.
func isHidden(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

func (g *guard) put(r rune, next []byte) {
	hidden := isHidden(r) && (r != '\x1b' || !g.colours)
	switch {
	case hidden:
		g.out = append(g.out, g.hidden(r)...)
	case g.completes(r, next):
		g.out = append(g.out, g.mark(r)...)
	default:
		g.out = utf8.AppendRune(g.out, r)
	}
	if g.hashes++; r != '#' {
		g.hashes = 0
	}
	switch {
	case r == '\n':
		g.line = atStart
	case g.line == atStart && r == ':':
		g.line = afterColon
	case g.line != atStart || !hidden && !unicode.IsSpace(r):
		g.line = inLine
	}
}

// completes reports the second # or : of a command. Where the write ends before that is clear, it takes it for one.
func (g *guard) completes(r rune, next []byte) bool {
	switch {
	case r == '#' && g.hashes > 0:
		// A Markdown heading is no command.
		rest := bytes.TrimLeft(next[:min(len(next), len("#### "))], "#")
		return len(rest) == 0 || rest[0] != ' '
	case r == ':' && g.line == afterColon && !g.commands:
		// Nor is an address such as ::1.
		return len(next) == 0 || next[0] < '0' || next[0] > '9'
	}
	return false
}
