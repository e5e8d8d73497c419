package settings

import (
	"errors"
	"path"
	"slices"
	"strings"

	"headroom/internal/object"
)

// A file beyond one of these limits counts as one that does not parse.
const (
	largestFile = 256 << 10
	deepest     = 32
	mostNodes   = 100_000 // with aliases expanded
	mostFields  = 256     // of interest
	longestName = 256
)

var errLimit = errors.New("the file is beyond a limit")

// plainKey returns a key without what marks it as a template.
func plainKey(key string) string {
	for _, suffix := range []string{".tmpl", ".tpl", ".template", ".erb"} {
		key = strings.TrimSuffix(key, suffix)
	}
	return key
}

// formatOf tells a file's format by its name. JSON is YAML.
func formatOf(key string) string {
	switch path.Ext(plainKey(key)) {
	case ".yaml", ".yml", ".json":
		return "yaml"
	case ".properties", ".env":
		return "properties"
	case ".ini", ".conf", ".cnf", ".cfg":
		return "ini"
	case ".toml":
		return "toml"
	}
	return ""
}

// optionsOf returns the kind of a file that holds flags, or nil.
func (in *Interest) optionsOf(key string) *Options {
	key = plainKey(key)
	for i := range in.wanted.Options {
		if options := &in.wanted.Options[i]; slices.Contains(options.Keys, key) || slices.Contains(options.Keys, path.Ext(key)) {
			return options
		}
	}
	return nil
}

func (o *Options) parse(key, text string) []object.File {
	if len(text) > largestFile {
		return nil
	}
	var flags []string
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for flag := range strings.FieldsSeq(line) {
			if flag = strings.Trim(flag, "\"'\ufeff"); slices.ContainsFunc(o.Flags, func(start string) bool { return strings.HasPrefix(flag, start) }) {
				flags = append(flags, flag)
			}
		}
	}
	value := strings.Join(flags, " ")
	if value == "" || len(value) > longestFlags {
		return nil
	}
	return []object.File{{Key: key, Fields: []object.Entry{{Key: o.Field, Value: strings.Clone(value)}}}}
}

// guessFormat serves a key with no extension, which a volume may give any name.
func guessFormat(key, text string) string {
	if strings.Contains(key, ".") || !strings.Contains(text, "\n") || strings.HasPrefix(text, "#!") {
		return ""
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' {
			if first, _, _ := strings.Cut(line, " "); strings.HasSuffix(first, ":") || line[0] == '{' || line == "---" {
				return "yaml"
			}
			break
		}
	}
	return "ini"
}

// Parse returns those documents of a file that hold something of interest, or one that is Broken.
func (in *Interest) Parse(key, text string) (files []object.File) {
	if options := in.optionsOf(key); options != nil {
		return options.parse(key, text)
	}
	format, named := formatOf(key), true
	if format == "" {
		format, named = guessFormat(key, text), false
	}
	if format == "" || !in.hasStem(text) && in.wantedIn(key) == nil {
		return nil
	}
	documents, conditional, err := parse(format, text)
	for _, fields := range documents {
		if fields = in.choose(key, fields); len(fields) > mostFields {
			err = errLimit
		} else if len(fields) > 0 {
			files = append(files, object.File{Key: key, Fields: fields, Conditional: conditional})
		}
	}
	if err == nil {
		return files
	}
	if named && (ContainsAny(strings.ToLower(text), in.wanted.Figures) || in.wantedIn(key) != nil) {
		return []object.File{{Key: key, Broken: true}}
	}
	return nil
}

func parse(format, text string) (documents [][]object.Entry, conditional bool, err error) {
	if len(text) > largestFile {
		return nil, false, errLimit
	}
	text, conditional = untemplate(text)
	var fields []object.Entry
	switch format {
	case "yaml":
		documents, err = parseYAML(text)
		return documents, conditional, err
	case "properties":
		fields, err = parseProperties(text)
	case "toml":
		fields, err = parseTOML(text)
	default:
		fields, err = parseINI(text)
	}
	return [][]object.Entry{fields}, conditional, err
}

// choose copies the fields that are wanted for themselves, or because they stand beside a database's engine or URL.
func (in *Interest) choose(key string, fields []object.Entry) (chosen []object.Entry) {
	anchored, all, own := map[string]bool{}, in.hasGeneralStem(key), in.wantedIn(key)
	for _, field := range fields {
		if in.isAddress(field.Value) || in.isEngine(field.Value) {
			anchored[Parent(field.Key)] = true
		}
	}
	for _, field := range fields {
		if len(field.Key) > longestName || len(field.Value) > 2048 {
			continue
		}
		parent := Parent(field.Key)
		leaf := Compact(field.Key[len(parent):])
		if slices.Contains(own, leaf) || in.wantsName(field.Key) || in.isAddress(field.Value) || parent == "databases" || in.endsInName(field.Key) || (all || anchored[parent]) && in.tails[leaf] ||
			(all || anchored[Parent(parent)]) && in.tails[Compact(field.Key[len(Parent(parent)):])] {
			chosen = append(chosen, object.Entry{Key: strings.Clone(field.Key), Value: strings.Clone(field.Value)})
		}
	}
	return in.withoutStrays(chosen)
}

// withoutStrays drops a field that stands alone in an item of a list, as the datasource of each panel of a dashboard does.
func (in *Interest) withoutStrays(fields []object.Entry) []object.Entry {
	siblings := map[string]int{}
	for _, field := range fields {
		siblings[Parent(field.Key)]++
	}
	return slices.DeleteFunc(fields, func(field object.Entry) bool {
		return siblings[Parent(field.Key)] == 1 && slices.ContainsFunc(strings.Split(field.Key, "."), object.IsIndex) &&
			!in.isAddress(field.Value) && !object.IsIndex(field.Value)
	})
}

// endsInName reports a field whose last parts are a wanted name, as in www.pm.max_children.
func (in *Interest) endsInName(key string) bool {
	for more := true; more; {
		if _, key, more = strings.Cut(key, "."); more && in.suffixes[Compact(key)] {
			return true
		}
	}
	return false
}

// Parent returns a dotted name without its last part.
func Parent(name string) string { return name[:max(0, strings.LastIndexByte(name, '.'))] }

func join(parent, key string) string {
	if parent == "" || len(parent) > longestName {
		return parent + key[:min(len(key), max(0, longestName+1-len(parent)))]
	}
	return parent + "." + key[:min(len(key), longestName)]
}
