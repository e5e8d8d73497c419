package repository

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/tidwall/gjson"
)

// templating is the form of an ApplicationSet's template: Go's, or {{name}} alone.
type templating struct{ isGo bool }

// fill returns JSON with the parameters put into each text.
func (form templating) fill(value gjson.Result, set parameters) (text string, err error) {
	if !strings.Contains(value.Raw, "{{") {
		return value.Raw, nil
	}
	if value.Type == gjson.String {
		text, err = form.fillText(value.Str, set)
		quoted, _ := json.Marshal(text)
		return string(quoted), err
	}
	var members []string
	value.ForEach(func(key, member gjson.Result) bool {
		if text, err = form.fill(member, set); value.IsObject() {
			text = key.Raw + ":" + text
		}
		members = append(members, text)
		return err == nil
	})
	return value.Raw[:1] + strings.Join(members, ",") + value.Raw[len(value.Raw)-1:], err
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\s*([^{}\s]+)\s*\}\}`) })

func (form templating) fillText(text string, set parameters) (string, error) {
	if !form.isGo {
		flat := map[string]string{}
		flatten(flat, "", set)
		return placeholder().ReplaceAllStringFunc(text, func(whole string) string {
			if value, known := flat[strings.Trim(whole, "{} \t")]; known {
				return value
			}
			return whole
		}), nil
	}
	var filled strings.Builder
	parsed, err := template.New("").Funcs(functions).Parse(text)
	if err == nil {
		// A loop could run for ever, and these templates seldom have one. The tree spells each action in one way.
		if actions := parsed.Root.String(); strings.Contains(actions, "{{range ") || strings.Contains(actions, "{{template ") {
			return "", errors.New("headroom does not run a loop in its template")
		}
		err = parsed.Execute(&filled, set)
	}
	if err != nil {
		return "", fmt.Errorf("its template cannot be filled here: %s", err.Error()[strings.LastIndex(err.Error(), ": ")+len(": "):])
	}
	return filled.String(), nil
}

// The commonest of the functions that Argo CD offers.
var functions = template.FuncMap{
	"normalize": normalize, "lower": strings.ToLower, "upper": strings.ToUpper, "trim": strings.TrimSpace, "base": path.Base, "dir": path.Dir,
	"quote": func(value any) string { return strconv.Quote(fmt.Sprint(value)) }, "toString": fmt.Sprint,
	"replace":    func(old, replacement, text string) string { return strings.ReplaceAll(text, old, replacement) },
	"trimPrefix": func(prefix, text string) string { return strings.TrimPrefix(text, prefix) },
	"trimSuffix": func(suffix, text string) string { return strings.TrimSuffix(text, suffix) },
	"default": func(fallback, value any) any {
		if truth, _ := template.IsTrue(value); truth {
			return value
		}
		return fallback
	},
}

var notInNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^a-z0-9.-]+`) })

func normalize(name string) string {
	return strings.Trim(notInNames().ReplaceAllString(strings.ToLower(name), "-"), "-.")
}

func flatten(into map[string]string, key string, value any) {
	switch members := value.(type) {
	case parameters:
		for name, member := range members {
			flatten(into, strings.TrimPrefix(key+"."+name, "."), member)
		}
	case []any:
		for i, member := range members {
			flatten(into, key+"."+strconv.Itoa(i), member)
		}
	default:
		into[key] = fmt.Sprint(value)
	}
}

// addPath adds what the Git generator tells of a folder or a file.
func (form templating) addPath(set parameters, prefix, name string, isFolder bool) {
	about := parameters{}
	if !isFolder {
		about["filename"], about["filenameNormalized"], name = path.Base(name), normalize(path.Base(name)), path.Dir(name)
	}
	about["basename"], about["basenameNormalized"] = path.Base(name), normalize(path.Base(name))
	steps, key := strings.Split(name, "/"), strings.TrimPrefix(prefix+".path", ".")
	if form.isGo {
		about["path"], about["segments"] = name, steps
		if prefix != "" {
			about = parameters{"path": about}
		}
		set[cmp.Or(prefix, "path")] = about
		return
	}
	set[key] = name
	for field, value := range about {
		set[key+"."+field] = value
	}
	for i, step := range steps {
		set[fmt.Sprintf("%s[%d]", key, i)] = step
	}
}
