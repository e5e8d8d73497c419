// Package render turns charts and kustomizations into objects, and finds where each field of those is written.
// It uses no network and runs no plugin, unless it is told that the user named the folder.
package render

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"headroom/internal/manifest"
	"headroom/internal/parallel"
)

// Renderer reads each file once. Its paths are absolute, with links resolved. It is safe for concurrent use.
type Renderer struct {
	// Show returns a path as reports give it.
	Show func(path string) string
	// Edited holds what some files would hold after a fix.
	Edited map[string][]byte

	documents      parallel.Once[string, []manifest.Value]
	kustomizations parallel.Once[string, *Kustomization]
	charts         parallel.Once[string, *Chart]
	templates      parallel.Once[string, []string]
	releases       parallel.Once[string, []byte]
}

// Output is what was rendered, and what had to be left out of it.
type Output struct {
	Pieces  []Piece
	Skipped []manifest.Problem
}

// Piece is one rendered document.
type Piece struct {
	Text []byte
	// The template or the resource file that it came from.
	File   string
	Origin manifest.Origin
}

func (r *Renderer) read(path string) ([]byte, error) {
	if content, edited := r.Edited[path]; edited {
		return content, nil
	}
	return manifest.ReadFile(path)
}

// Documents returns as much of a file as can be read. Whoever needs all of it reports the rest.
func (r *Renderer) Documents(path string) []manifest.Value {
	return r.documents.Value(path, func() []manifest.Value {
		content, _ := r.read(path)
		values, _ := manifest.Values(r.Show(path), content)
		return values
	})
}

func (r *Renderer) document(path string) manifest.Value {
	if documents := r.Documents(path); len(documents) > 0 {
		return documents[0]
	}
	return manifest.Fixed("", manifest.Place{File: r.Show(path), Line: 1})
}

var patterns = sync.OnceValue(func() (p struct{ remote, login, quoted, reference *regexp.Regexp }) {
	// All that Kustomize would fetch or clone, and a little more.
	p.remote = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]+:|[a-z][a-z0-9-]*@|github\.com/)`)
	p.login = regexp.MustCompile(`(://)[^/\s]*@|\?[^\s'"]+`)
	// Where Kustomize and helm start to quote an object, a patch or a Secret's values.
	p.quoted = regexp.MustCompile(`(?s)(\{"|map\[|\[patch: "|node contents:|for value |literal sources \[|line \[\d|"[^"]*" is not a valid key).*|with config: \x60.*\x60|!!\w+ \x60[^\x60]*\x60`)
	p.reference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
	return p
})

// IsRemote reports an address, as opposed to a path.
func IsRemote(reference string) bool { return patterns().remote.MatchString(reference) }

// WithoutLogin takes the credentials and the query out of the addresses in a text.
func WithoutLogin(text string) string { return patterns().login.ReplaceAllString(text, "$1") }

// brief makes a tool's complaint one short line, with no object that it may quote.
func (r *Renderer) brief(complaint string) string {
	const most = 400
	if top := Real("."); r.Show(top) == "." && filepath.Dir(top) != top {
		complaint = strings.ReplaceAll(complaint, top+string(filepath.Separator), "")
	}
	complaint = strings.Join(strings.Fields(patterns().quoted.ReplaceAllString(WithoutLogin(complaint), "...")), " ")
	if len(complaint) > most {
		return strings.ToValidUTF8(complaint[:most], "") + "..."
	}
	return strings.TrimSuffix(complaint, ".")
}

var byteOrderMark = []byte("\ufeff")

func withoutMark(content []byte) []byte { return bytes.TrimPrefix(content, byteOrderMark) }
