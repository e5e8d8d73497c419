package settings

import (
	"slices"
	"strings"

	"headroom/internal/object"
)

// Any key can be referred to by $(KEY), ${KEY} or configMapKeyRef, so short values are kept whatever their names,
// as far as there is room. What then does not fit makes the copy Partial, and reads as unknown.
const (
	longestSpare = 256
	// Bytes, with the cost of each entry.
	roomInData, roomInProcess = 2304, 1024
	entryCost                 = 40
)

// spares returns the entries that fit the room, and whether any did not. Numbers come first, then names such as
// STORE_HOST, and the rest only within a third of the room.
func (in *Interest) spares(candidates []object.Entry, room int) (keys map[string]bool, partial bool) {
	var ranks [3][]object.Entry
	for _, entry := range candidates {
		switch value := strings.TrimSpace(entry.Value); {
		case len(value) > longestSpare || strings.Contains(value, "\n"):
		case object.IsIndex(value):
			ranks[0] = append(ranks[0], entry)
		case in.hasTail(Compact(entry.Key)):
			ranks[1] = append(ranks[1], entry)
		default:
			ranks[2] = append(ranks[2], entry)
		}
	}
	keys = map[string]bool{}
	used := 0
	for rank, limit := range []int{room, room, room / 3} {
		for _, entry := range ranks[rank] {
			if cost := entryCost + len(entry.Key) + len(entry.Value); used+cost <= limit {
				keys[entry.Key], used = true, used+cost
			} else {
				partial = true
			}
		}
	}
	return keys, partial
}

// KeepData returns a copy with only what is wanted, which shares no memory with the original.
func (in *Interest) KeepData(data *object.Data) *object.Data {
	if data == nil || data.Reduced {
		return data
	}
	wanted := in.keysOf(data)
	isWanted := func(e object.Entry) bool { _, found := slices.BinarySearch(wanted, e.Key); return found }
	spare, partial := in.spares(slices.DeleteFunc(slices.Clone(data.Entries), isWanted), roomInData)
	var entries []object.Entry
	for _, entry := range data.Entries {
		if spare[entry.Key] || isWanted(entry) && len(entry.Value) <= longestValue {
			entries = append(entries, object.Entry{Key: strings.Clone(entry.Key), Value: strings.Clone(entry.Value)})
		}
	}
	files := slices.Clone(in.filesOf(data))
	for i := range files {
		files[i].Key, files[i].Fields = strings.Clone(files[i].Key), slices.Clone(files[i].Fields)
	}
	return &object.Data{Entries: slices.Clone(entries), Files: files, Reduced: true, Partial: partial || data.Partial}
}

// Keep returns the process with only the variables that are wanted or may be referred to, and no probes.
// It returns nil if nothing in the container is wanted, unless the caller has its own reason to keep it.
func (c *Container) Keep(anyway bool) *object.Process {
	// A ConfigMap, which may change, can refer to any variable.
	open := slices.ContainsFunc(c.Files(), func(f File) bool { return f.ConfigMap != "" })
	imports := slices.ContainsFunc(c.EnvFrom, func(from object.EnvFrom) bool { return from.ConfigMap != nil })
	names := map[string]bool{}
	for _, s := range c.Variables() {
		names[s.Name] = true
	}
	for _, v := range c.Env {
		if v.ValueFrom != nil && v.ValueFrom.ConfigMap != nil || refers(v.Value) && (imports || len(names) > 0) || c.interest.wantsName(v.Name) {
			names[v.Name] = true
		}
	}
	argv := slices.Concat(c.Command, c.Args)
	if !anyway && !open && !imports && len(names) == 0 && !slices.ContainsFunc(argv, c.interest.inArgument) {
		return nil
	}
	c.addReferences(names, argv)
	kept := &object.Process{Command: c.Command, Args: c.Args, EnvFrom: c.EnvFrom, Mounts: c.Mounts, Ports: c.Ports, Partial: c.Partial}
	var spare map[string]bool
	if open {
		var partial bool
		spare, partial = c.spareVariables(names)
		kept.Partial = kept.Partial || partial
	}
	for i, v := range c.Env {
		if names[v.Name] || spare[v.Name] {
			v.Skipped += int32(i - len(kept.Env))
			kept.Env = append(kept.Env, v)
		}
	}
	kept.Env = slices.Clone(kept.Env)
	return kept
}

func (c *Container) spareVariables(kept map[string]bool) (names map[string]bool, partial bool) {
	var candidates []object.Entry
	for _, v := range c.Env {
		if !kept[v.Name] {
			candidates = append(candidates, object.Entry{Key: v.Name, Value: v.Value})
		}
	}
	return c.interest.spares(candidates, roomInProcess)
}

func (in *Interest) inArgument(arg string) bool {
	return in.hasStem(arg) || in.isAddress(arg) || strings.Contains(arg, "$")
}

// addReferences adds the variables that the texts and the named variables refer to, however indirectly.
func (c *Container) addReferences(names map[string]bool, texts []string) {
	values := map[string][]string{}
	for _, v := range c.Env {
		if !strings.Contains(v.Value, "$") {
			continue
		}
		if values[v.Name] = append(values[v.Name], v.Value); names[v.Name] {
			texts = append(texts, v.Value)
		}
	}
	for i := 0; i < len(texts); i++ {
		if !strings.Contains(texts[i], "$") {
			continue
		}
		for _, match := range anyName().FindAllStringSubmatch(texts[i], -1) {
			// In a script $HOST.example ends at the dot; in $(app.host) the name goes on.
			short := match[1][:strings.IndexAny(match[1]+".", ".-")]
			for _, name := range []string{match[1], short, variableOf(match[1])} {
				if !names[name] {
					names[name], texts = true, append(texts, values[name]...)
				}
			}
		}
		// Arithmetic in a script names its variables bare.
		if strings.Contains(texts[i], "$((") {
			for _, v := range c.Env {
				names[v.Name] = names[v.Name] || strings.Contains(texts[i], v.Name)
			}
		}
	}
}
