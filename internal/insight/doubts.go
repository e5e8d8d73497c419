package insight

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// HeapRuntimes names the runtimes that the container shows signs of, and that take their heap as a share of the limit
// unless it has a cap. Most images start theirs by themselves, so the command seldom shows it.
func (c *Container) HeapRuntimes() (names []string) {
	variables := make([]string, 0, len(c.Env))
	for _, v := range c.Env {
		variables = append(variables, v.Name)
	}
	for _, v := range c.settings.Variables() {
		variables = append(variables, v.Name)
	}
	for i := range c.Tables.Heaps {
		h := &c.Tables.Heaps[i]
		isSign := func(name string) bool {
			return slices.ContainsFunc(h.Signs.Env, func(start string) bool { return strings.HasPrefix(name, start) })
		}
		if c.hasImage(h.Signs.Images) || slices.ContainsFunc(variables, isSign) || len(h.PercentFlags) > 0 && c.couldCap(h, variables) {
			names = append(names, h.Runtime)
		}
	}
	return names
}

// couldCap reports a program, an image or a variable that would take a runtime's cap.
func (c *Container) couldCap(h *HeapSetting, variables []string) bool {
	own := slices.Concat(h.StrongEnv, h.WeakEnv)
	return c.runs(h.Programs) || c.hasImage(slices.Concat(slices.Collect(maps.Values(h.ImageEnv))...)) ||
		slices.ContainsFunc(own, func(name string) bool { _, set := c.settings.Variable(name); return set }) ||
		slices.ContainsFunc(variables, func(name string) bool { return settings.ContainsAny(strings.ReplaceAll(name, "_", ""), h.ProcessEnv) })
}

// HidingSecret returns a Secret that cannot be read and could hold a cap or a count of workers, or "". Where the
// container states its own, as heaps or its pool, that is believed.
func (c *Container) HidingSecret(heaps []Heap) string {
	crew := c.readCrew()
	if !crew.hidden && slices.ContainsFunc(heaps, func(h Heap) bool { return h.Basis == api.Stated }) {
		return ""
	}
	for i := range c.Caches {
		if cache := &c.Caches[i]; c.serves(cache) {
			return c.secretOfCache(cache)
		}
	}
	if !crew.hidden && len(heaps) == 0 && (crew.pool != nil || c.runsSomethingElse()) {
		return ""
	}
	if secret := c.settings.SecretFor(c.memoryEnv()); secret != "" || !crew.hidden {
		return secret
	}
	return c.secretOfCommand()
}

// secretOfCommand returns a Secret that the command of a runtime takes a variable or a file from.
func (c *Container) secretOfCommand() string {
	var names []string
	for _, v := range c.Env {
		if slices.ContainsFunc(c.calls, func(call shell.Call) bool { return strings.Contains(call.Line(), shell.Unknown(v.Name)) }) {
			names = append(names, v.Name)
		}
	}
	return cmp.Or(c.settings.SecretFor(names), c.secretFile(func(file *settings.File) bool {
		return slices.ContainsFunc(c.allRuntimes, func(r Runtime) bool { return settings.ContainsAny(file.Path, r.Reads) }) ||
			slices.ContainsFunc(c.calls, func(call shell.Call) bool { return namesFile(call.Args, file) })
	}))
}

// memoryEnv lists the variables that may hold a heap cap or a count. One that starts with * is an ending.
func (k *Knowledge) memoryEnv() (names []string) {
	for _, h := range k.Heaps {
		names = slices.Concat(names, h.StrongEnv, h.WeakEnv, slices.Collect(maps.Keys(h.ImageEnv)))
		for _, ending := range h.SizeEnv {
			names = append(names, "*"+ending)
		}
	}
	for _, r := range k.allRuntimes {
		names = slices.Concat(names, r.ImpliedBy, r.Workers.Env, r.Threads.Env)
	}
	return names
}

func (c *Container) secretOfCache(cache *Cache) string {
	var names []string
	if settings.ContainsAny(c.spec.Image, cache.EnvImages) {
		names = cache.Env
	}
	if settings.ContainsAny(c.spec.Image, cache.FlagImages) {
		names = slices.Concat(names, cache.flagEnv)
	}
	return cmp.Or(c.settings.SecretFor(names), c.secretFile(func(file *settings.File) bool { return c.cacheReads(cache, file) }))
}

// secretFile returns the Secret of a mounted file that cannot be read, and that the program reads.
func (c *Container) secretFile(reads func(*settings.File) bool) string {
	for _, file := range c.settings.Files() {
		if file.Unread && file.Secret != "" && reads(&file) {
			return file.Secret
		}
	}
	return ""
}
