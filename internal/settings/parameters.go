package settings

import (
	"slices"
	"strings"
)

// Argument returns the last value that a server's arguments give a parameter: as name=1, -cname=1, --name=1 or
// --name 1, or after its short flag, if it has one.
func Argument(text, name, flag string) (value string, found bool) {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("=\"' \t\r\n", r) })
	name = Compact(name)
	for i, word := range words {
		joined, isShort := strings.CutPrefix(word, flag)
		switch isShort = isShort && flag != ""; {
		case isShort && joined != "":
			value, found = joined, true
		case i+1 < len(words) && (isShort || Compact(strings.TrimPrefix(word, "-c")) == name):
			value, found = words[i+1], true
		}
	}
	return value, found
}

// SectionOf returns what stands before a key in a field's name, as www does in www.pm.max_children.
func SectionOf(name, key string) (section string, matches bool) {
	section = name
	for range strings.Count(strings.TrimPrefix(key, "."), ".") + 1 {
		section = Parent(section)
	}
	return Compact(section), Compact(name[len(section):]) == Compact(key)
}

// Parameter returns the last value that the fields of a server's file give a name: in one of some sections, or with
// none of those, outside of any.
func Parameter(fields []Setting, name string, sections []string) (Setting, bool) {
	for _, s := range slices.Backward(fields) {
		section, matches := SectionOf(s.Name, name)
		if matches && (section == "" && len(sections) == 0 || slices.ContainsFunc(sections, func(own string) bool { return Compact(own) == section })) {
			s.Name = name
			return s, true
		}
	}
	return Setting{}, false
}

// Within reports a file that is one of some places, or is in one.
func (f *File) Within(places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(f.Path+"/", place+"/") })
}
