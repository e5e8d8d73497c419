package connections

import (
	"slices"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

// item is a setting, with what its name and its value say.
type item struct {
	settings.Setting
	name
	compact  string
	location location
	located  bool // the value has the form of a database's address
}

// items are a container's settings, weakest first, with one of each name.
type items []*item

// find returns the first of some settings that is set.
func (all items) find(keys []Key) *item {
	for _, key := range keys {
		for _, it := range slices.Backward(all) {
			if it.Value != "" && it.is(key) {
				return it
			}
		}
	}
	return nil
}

// isOneOf reports one of some settings, if it is set.
func (it *item) isOneOf(keys []Key) bool { return it.Value != "" && slices.ContainsFunc(keys, it.is) }

func (it *item) is(key Key) bool {
	switch {
	case key.compact == "":
		return false
	case key.text[0] == '.':
		return it.inFile() && strings.HasSuffix(it.compact, key.compact)
	case key.text[0] == '*':
		return strings.HasSuffix(it.compact, key.compact)
	case key.isStart():
		return strings.HasPrefix(it.compact, key.compact)
	}
	return it.compact == key.compact
}

func (it *item) inFile() bool { return it.Place == settings.InFile }

// gather lists the settings in Spring's order, which suits the others too: files, variables, properties, arguments.
func (c *container) gather(files []settings.File) (all items) {
	add := func(found ...settings.Setting) {
		for _, s := range found {
			all = append(all, c.itemOf(s))
		}
	}
	variables := c.Variables()
	for _, s := range variables {
		if !s.HoldsFlags() || strings.Contains(s.Value, "://") && s.Value[0] != '-' && !strings.Contains(s.Value, " -") {
			add(c.Interpolate(s))
		}
	}
	assigned := c.assigned()
	add(assigned...)
	for _, s := range variables {
		if s.HoldsFlags() {
			add(c.Flags(strings.Fields(s.Value), s.Origin)...)
		}
	}
	for _, s := range variables {
		if c.means(s.Name, wordDocument) {
			add(c.Document(s)...)
		}
	}
	for _, call := range c.process.Calls() {
		if !call.Is(shell.Mentioner|shell.Shell) && !c.means(call.Program, wordTool) {
			add(c.Flags(call.Args, settings.Origin{Place: settings.InCommand})...)
		}
	}
	return doubtReferences(strongest(append(c.fileItems(files, all), all...)), assigned)
}

func strongest(all items) (distinct items) {
	at := make(map[string]int, len(all))
	for _, it := range all {
		if i, seen := at[it.compact]; seen {
			distinct[i] = nil
		}
		at[it.compact], distinct = len(distinct), append(distinct, it)
	}
	return slices.DeleteFunc(distinct, func(it *item) bool { return it == nil })
}

func (c *container) itemOf(s settings.Setting) *item {
	it := &item{Setting: s, name: c.readName(s.Name), compact: settings.Compact(s.Name)}
	if slices.Contains([]string{rolePassword, roleUser, rolePool, rolePort}, it.role) {
		return it
	}
	if it.location, it.located = c.readLocation(s.Value); it.located {
		it.role, it.database, it.other = roleURL, true, false
		if it.location.service != "" || family(it.service) != "" && it.location.scheme != schemeADO {
			it.service = it.location.service
		}
	} else if !it.database && settings.InDomain(s.Value, c.domains) {
		it.role, it.database = roleHost, true
	} else if service, known := c.engineOf(s.Value); known && it.namesEngine() {
		it.role, it.service = roleEngine, service
	} else if it.role == roleEngine {
		it.role = ""
	}
	return it
}

// namesEngine reports a setting whose value may be an engine: DB_TYPE, Laravel's DB_CONNECTION, Keycloak's KC_DB.
func (it *item) namesEngine() bool {
	bare := !strings.ContainsAny(it.Value, ".:-")
	return it.role == roleEngine || bare && strings.HasSuffix(it.compact, "connection") || bare && it.service == "" && strings.HasSuffix(it.compact, "db")
}
