package connections

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

// fileItems reads the parts of the files that apply. What is for an active profile beats the rest.
func (c *container) fileItems(files []settings.File, outer items) items {
	var general, specific items
	active := outer.find(c.named[wordActiveProfile])
	seen := map[string]*item{}
	for _, file := range files {
		profile := c.profileOf(file)
		if profile != "" && active != nil && !shell.IsUnknown(active.Value) && !sharesWord(active.Value, profile) {
			continue
		}
		for _, it := range c.itemsOfFile(file) {
			earlier := seen[it.compact]
			if active == nil && slices.ContainsFunc(c.named[wordActiveProfile], it.is) {
				active = it
			}
			if seen[it.compact] = it; profile != "" && active != nil {
				it.Unsure = it.Unsure || shell.IsUnknown(active.Value)
				specific = append(specific, it)
				continue
			}
			// Nothing shows which of two files is read, or that a profile is active.
			it.Unsure = it.Unsure || profile != "" || earlier != nil && earlier.Value != it.Value
			general = append(general, it)
		}
	}
	return append(general, specific...)
}

func sharesWord(a, b string) bool {
	return slices.ContainsFunc(strings.Split(a, ","), func(word string) bool {
		return slices.Contains(strings.Split(strings.ReplaceAll(b, " ", ""), ","), strings.TrimSpace(word))
	})
}

// profileOf returns the profiles that a file is for, by a field or by its name, as in application-prod.yaml.
func (k *Knowledge) profileOf(file settings.File) string {
	for _, s := range file.Settings {
		if k.means(s.Name, wordOnProfile) {
			return s.Value
		}
	}
	base := path.Base(file.Path)
	if stem, profile, _ := strings.Cut(strings.TrimSuffix(base, path.Ext(base)), "-"); k.means(stem, wordMainFile) {
		return profile
	}
	return ""
}

// itemsOfFile gives a field such as production.pool the database that its neighbours, or the file's name, speak of.
func (c *container) itemsOfFile(file settings.File) (found items) {
	services := map[string]string{}
	for _, s := range c.inEnvironment(file.Settings) {
		it := c.itemOf(s)
		if found = append(found, it); it.located || it.role == roleEngine {
			services[settings.Parent(it.Name)] = cmp.Or(it.service, services[settings.Parent(it.Name)])
		}
	}
	ofFile := c.readName(path.Base(file.Path))
	for _, it := range found {
		parent := settings.Parent(it.Name)
		service, beside := services[parent]
		if !beside && it.role == rolePool && strings.HasSuffix(settings.Compact(parent), "pool") {
			service, beside = services[settings.Parent(parent)]
		}
		// At the top of a file, a port or a host beside a database's URL is the application's own.
		beside = beside && (parent != "" || it.database || it.role == rolePool || it.role == roleEngine)
		if beside || ofFile.database && !ofFile.other {
			it.database, it.service = true, cmp.Or(it.service, service, ofFile.service)
		}
	}
	return found
}

// inEnvironment drops the other environments of a file that has a part for each, as Rails' database.yml has.
func (c *container) inEnvironment(all []settings.Setting) []settings.Setting {
	environment := c.environment()
	top := func(s settings.Setting) string { first, _, _ := strings.Cut(s.Name, "."); return first }
	if !slices.ContainsFunc(all, func(s settings.Setting) bool { return top(s) == environment }) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(s settings.Setting) bool { return top(s) != environment && c.means(top(s), wordEnvironment) })
}

func (c *container) environment() string {
	for _, key := range c.named[wordEnvironmentName] {
		if value, _ := c.Lookup(key.text); value != "" && !shell.IsUnknown(value) {
			return value
		}
	}
	if usual := c.named[wordUsualEnvironment]; len(usual) > 0 {
		return usual[0].text
	}
	return ""
}

func (c *container) namesDatabaseFile(file string) bool {
	base := path.Base(file)
	return slices.ContainsFunc(c.named[wordMainFile], func(stem Key) bool { return strings.HasPrefix(base, stem.text) }) || c.readName(base).database
}
