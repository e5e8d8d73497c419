package render

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"headroom/internal/manifest"
	"headroom/internal/object"
)

// template is the origin of what one template of a release rendered.
type template struct {
	*Renderer
	release *Release
	path    string
	// The subcharts that lead to it, and those of the release's chart and of them that are on disk.
	prefix object.Path
	charts []*Chart
	// The first of them that is an archive.
	archived string
}

// feed is a key of the values that may give the first steps of a field.
type feed struct {
	key   object.Path
	steps int
	// The template may put text around it.
	partly bool
}

// origin returns the key of the values that feeds a field, or else the line of the template. A key feeds a field if the
// template or its name ties it to that field, and it holds what was rendered there.
func (t *template) origin(rendered gjson.Result, field object.Path) manifest.Place {
	at, literal := t.line(rendered, field)
	if literal || len(field) == 0 {
		return at
	}
	layers := t.layers()
	feeding := func(candidates []feed) (all []feed) {
		for _, f := range candidates {
			value, steps := follow(rendered, field[:f.steps])
			if steps < f.steps {
				value = gjson.Result{}
			}
			part := effective(layers, f.key).String()
			if whole := feeds(layers, f.key, value); whole || f.partly && value.Type == gjson.String && part != "" && strings.Contains(value.Str, part) {
				all = append(all, feed{f.key, f.steps, !whole})
			}
		}
		return all
	}
	candidates := feeding(t.referred(field))
	for step := 0; step < len(field) && len(candidates) == 0; step++ {
		candidates = feeding(t.namesakes(layers, rendered, field, step))
	}
	f, found := choose(candidates, layers, rendered, field)
	if !found {
		return at
	}
	key := placeOfKey(layers, slices.Concat(f.key, field[f.steps:]), len(f.key))
	if key.Partly = key.Partly || f.partly; key.File == "" { // a flag set it
		key.File, key.Line = at.File, at.Line
	}
	return key
}

func (r *Renderer) linesOf(path string) []string {
	return r.templates.Value(path, func() []string {
		text, _ := manifest.ReadFile(path)
		return strings.Split(string(text), "\n")
	})
}

// keyOf returns the key that a line of a template starts with, and what follows it.
func keyOf(line string) (key, rest string) {
	key, rest, _ = strings.Cut(strings.TrimLeft(line, " -"), ":")
	return strings.Trim(key, `"'`), strings.TrimSpace(rest)
}

// line finds as many of a field's keys as follow one another in the template. literal says that the last of them
// has no action, so that no value feeds it.
func (t *template) line(rendered gjson.Result, field object.Path) (at manifest.Place, literal bool) {
	lines, from := t.linesOf(t.path), 0
	at = manifest.Place{File: t.Show(t.path), Line: 1}
	advance := func(matches func(key, rest string) bool) bool {
		i := slices.IndexFunc(lines[from:], func(line string) bool { return matches(keyOf(line)) })
		if i >= 0 {
			from, at.Line = from+i, from+i+1
		}
		return i >= 0
	}
	holds := func(wanted, text string) bool {
		return advance(func(key, rest string) bool { return key == wanted && strings.Trim(rest, `"'`) == text })
	}
	if t.archived != "" {
		_ = holds("alias", t.archived) || holds("name", t.archived)
		return at, false
	}
	holds("kind", rendered.Get("kind").Str)
	for i, step := range field {
		value, steps := follow(rendered, field[:i+1])
		switch {
		case object.IsIndex(step):
			holds("name", value.Get("name").Str)
		case steps <= i || !advance(func(key, _ string) bool { return key == step }):
			return at, false
		default:
			if _, rest := keyOf(lines[from]); rest != "" && rest[0] != '#' && strings.Contains(rest, "{{") {
				return at, false
			} else if rest != "" && rest[0] != '#' {
				return at, value.Type == gjson.JSON || strings.Contains(rest, value.String())
			}
		}
	}
	return at, false
}

// referred lists the values that the template refers to beside a key of the field: on its line, in a `with` above it, or in
// an action below it.
func (t *template) referred(field object.Path) (found []feed) {
	lines := t.linesOf(t.path)
	for i, line := range lines {
		key, rest := keyOf(line)
		step := lastIndex(field, key)
		if step < 0 {
			continue
		}
		for _, beside := range []int{i - 1, i + 1} {
			if beside >= 0 && beside < len(lines) && strings.HasPrefix(strings.TrimSpace(lines[beside]), "{{") && (beside > i || strings.Contains(lines[beside], "with ")) {
				rest += " " + lines[beside]
			}
		}
		for _, match := range patterns().reference.FindAllStringSubmatch(rest, -1) {
			key := object.Path(strings.Split(match[1][1:], "."))
			if key[0] != "global" {
				key = slices.Concat(t.prefix, key)
			}
			found = append(found, feed{key, step + 1, step == len(field)-1})
		}
	}
	return found
}

func lastIndex(path object.Path, step string) int {
	for i, each := range slices.Backward(path) {
		if each == step {
			return i
		}
	}
	return -1
}

// The keys that too many things have to say anything.
var commonKeys = []string{"spec", "template", "metadata", "name", "value", "containers"}

// namesakes lists the keys that are named as a step of the field is, for what a helper or a loop renders.
func (t *template) namesakes(layers []layer, rendered gjson.Result, field object.Path, i int) (found []feed) {
	_, stated := follow(rendered, field)
	step, absent := field[i], i >= stated
	// One memory among many proves nothing by being equal.
	if object.IsIndex(step) || slices.Contains(commonKeys, step) || i == len(field)-1 && slices.Contains(field[:i], "resources") {
		return nil
	}
	// What is absent matches any empty key, so only the usual one will do.
	if absent && (step != "resources" || !isFirstContainer(field[:i])) {
		return nil
	}
	for _, key := range keysEndingIn(layers, step) {
		if len(key) > len(t.prefix) && slices.Equal(key[:len(t.prefix)], t.prefix) && (!absent || slices.Equal(key[len(t.prefix):], field[i:i+1]) && t.mentions(".Values."+step)) {
			found = append(found, feed{key: key, steps: i + 1})
		}
	}
	return found
}

// mentions reports text in the template, or in a helper of its chart or of a library.
func (t *template) mentions(text string) bool {
	paths := []string{t.path}
	for _, folder := range t.ChartFolders(t.charts[len(t.charts)-1]) {
		helpers, _ := filepath.Glob(filepath.Join(folder, "templates", "_*"))
		paths = append(paths, helpers...)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		return slices.ContainsFunc(t.linesOf(path), func(line string) bool { return strings.Contains(line, text) })
	})
}

func isFirstContainer(path object.Path) bool {
	return len(path) > 1 && path[len(path)-2] == "containers" && path[len(path)-1] == "0"
}

// choose takes the only key, or of several the one that is named after the object or the container.
func choose(candidates []feed, layers []layer, rendered gjson.Result, field object.Path) (best feed, found bool) {
	names := rendered.Get("metadata.name").Str
	for i, step := range field {
		if object.IsIndex(step) {
			item, _ := follow(rendered, field[:i+1])
			names += " " + item.Get("name").Str
		}
	}
	names = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(names))
	score := func(f feed) (points int) {
		for i, step := range f.key {
			if object.IsIndex(step) {
				step = effective(layers, append(slices.Clone(f.key[:i+1]), "name")).Str
			}
			word := strings.TrimSuffix(strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(step)), strings.ToLower(field[f.steps-1]))
			if strings.Contains(names, word) {
				points += len(word)
			} else {
				points--
			}
		}
		return points
	}
	for i, f := range candidates {
		if i == 0 {
			best, found = f, true
		} else if !slices.Equal(slices.Concat(f.key, field[f.steps:]), slices.Concat(best.key, field[best.steps:])) {
			if order := cmp.Or(f.steps-best.steps, score(f)-score(best)); order >= 0 {
				best, found = f, order > 0
			}
		}
	}
	return best, found
}
