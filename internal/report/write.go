package report

import (
	"bufio"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"headroom/internal/config"
	"headroom/internal/engine"
)

// Options say how to write a report.
type Options struct {
	FailOn   config.Severity
	Colour   bool
	ShowInfo bool
	Rules    []*engine.Rule
	Version  string
}

var formats = map[string]struct {
	// An error in writing stays in the buffer, and Flush reports it.
	write  func(*bufio.Writer, *Report, Options) error
	syntax Syntax
}{
	"text": {writeText, AsText}, "json": {writeJSON, AsJSON}, "sarif": {writeSARIF, AsJSON}, "junit": {writeJUnit, AsMarkup}, "github": {writeGitHub, asCommands},
}

// Write writes a report as text, json, sarif, junit or github.
func Write(w io.Writer, name string, r *Report, options Options) error {
	format := formats[name]
	format.syntax.colours = options.Colour && name == "text"
	buffered := bufio.NewWriterSize(Guard(w, format.syntax), 64<<10)
	if err := format.write(buffered, r, options); err != nil {
		return err
	}
	return buffered.Flush()
}

func writeJSON(w *bufio.Writer, r *Report, _ Options) error { return encodeIndented(w, r) }

// WriteIndented writes any value as JSON for both programs and people.
func WriteIndented(w io.Writer, value any) error { return encodeIndented(Guard(w, AsJSON), value) }

func encodeIndented(w io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value, json.Deterministic(true))
}
