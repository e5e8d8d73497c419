package manifest

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"headroom/internal/object"
)

// This file tells input that is unfinished by design, which is skipped, from input that is broken.

var patterns = sync.OnceValue(func() (p struct{ directiveLine, action, placeholder, kind, apiVersion *regexp.Regexp }) {
	p.directiveLine = regexp.MustCompile(`(?m)^[ \t]*(\{\{[^}]*\}\}|\{%.*%\}|%\{.*\}|<%.*%>|\$\{[^}]*\})[ \t\r]*$`)
	p.action = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}|<%.*?%>`)
	p.placeholder = regexp.MustCompile(`\$[{(A-Za-z_]|\{\{|<%|^__\w+__$|^<[\w -]+>$|^%\w+%$|^@\w+@$|#\{`)
	p.kind = regexp.MustCompile(`\bkind["']?\s*:[\s\xa0]*["']?(\w+)`)
	p.apiVersion = regexp.MustCompile(`\bapiVersion["']?\s*:[\s\xa0]*["']?([\w.-]+/)?v\d`)
	return p
})

// fragment returns why an object is only a part of one, or "". A file that the user named is judged if it can be.
func fragment(o *object.Object, walked bool) string {
	// A ControllerRevision holds its template as a patch.
	if o.Kind != object.KindRevision && bytes.Contains(o.Raw, []byte(`"$patch":`)) {
		return "it has a $patch directive"
	}
	if o.Autoscaler != nil && o.Autoscaler.Target.Name == "" {
		return "it has no scaleTargetRef"
	}
	pod := o.Pod()
	if pod == nil {
		return ""
	}
	if len(pod.Containers) == 0 || pod.Containers[0].Role != object.RoleMain {
		return "it has no containers"
	}
	selects := func() bool { return object.Path{"spec", "selector"}.Stated(o.Raw) }
	if i := slices.IndexFunc(pod.Containers, func(c object.Container) bool { return c.Image == "" }); i >= 0 && (walked || !selects()) {
		return "container " + pod.Containers[i].Name + " has no image"
	}
	if walked && len(pod.Labels) == 0 && o.Workload.Job == nil && o.Kind != object.KindPod && !selects() {
		return "it has no selector and no pod labels"
	}
	return ""
}

// holdsPlaceholder reports a bad value that envsubst or the like is meant to replace.
func holdsPlaceholder(d *Document, err error) bool {
	field, ok := errors.AsType[*object.FieldError](err)
	if !ok {
		return false
	}
	value, _ := field.Path.Follow(d.json())
	return value.Type == gjson.String && patterns().placeholder.MatchString(value.Str)
}

// broken reports text that does not parse: as an error if it may hold a kind that is judged.
func (r *reading) broken(c chunk, failure *syntaxError) {
	p, found := patterns(), r.file.Walked || r.Lenient
	kinds, versioned := p.kind.FindAllSubmatch(c.text, -1), p.apiVersion.Match(c.text)
	read := slices.ContainsFunc(kinds, func(match [][]byte) bool { return r.Reads("", string(match[1])) })
	switch {
	case found && !versioned && !read: // no manifest
	case !failure.limit && r.file.origin == nil && isTemplate(r.file.Name, c.text):
		r.reportOrSkip(false, r.file.placeOfLine(1), "this is a template; check its chart's folder, or the rendered output")
	case found && !read && slices.ContainsFunc(kinds, func(match [][]byte) bool { return deployerGroups[string(match[1])] != "" }):
		r.skipped = append(r.skipped, r.file.placeOfLine(c.line+failure.line).NotJudged(failure.message))
	default:
		r.reportOrSkip(!found || read || failure.limit || len(kinds) == 0, r.file.placeOfLine(c.line+failure.line), failure.message)
	}
}

// isTemplate reports text that is in a chart's templates, or that parses once its template actions are taken out.
// Braces within a string do not excuse a mistake elsewhere.
func isTemplate(path string, text []byte) bool {
	p := patterns()
	if p.action.Match(text) && slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "templates") {
		return true
	}
	plain := p.action.ReplaceAll(p.directiveLine.ReplaceAll(text, nil), []byte("x"))
	if bytes.Equal(plain, text) {
		return false
	}
	roots, _, err := parse(plain)
	aliases := new(atomic.Int64)
	for _, root := range roots {
		if _, failure := convert(root, 0, aliases); failure != nil {
			return false
		}
	}
	return err == nil
}
