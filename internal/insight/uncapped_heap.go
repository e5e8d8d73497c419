package insight

import (
	"maps"
	"slices"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
)

// UncappedRuntime names a runtime that the container shows signs of and that has none of the given caps, or is "".
// It counts only the runtimes that can take their heap as a share of the limit, since they do so by default.
func (c *Container) UncappedRuntime(caps []Heap) string {
	for i := range c.Tables.Heaps {
		setting := &c.Tables.Heaps[i]
		if len(setting.PercentFlags) > 0 && c.showsSignsOf(setting) && !slices.ContainsFunc(caps, func(h Heap) bool { return h.Runtime == setting.Runtime }) {
			return setting.Runtime
		}
	}
	return ""
}

func (c *Container) showsSignsOf(setting *HeapSetting) bool {
	isSet := func(name string) bool { _, set := c.settings.Variable(name); return set }
	holdsOptions := func(v object.EnvVar) bool {
		return settings.ContainsAny(strings.ReplaceAll(v.Name, "_", ""), setting.ProcessEnv)
	}
	return c.runs(setting.Programs) || c.hasImage(slices.Concat(slices.Collect(maps.Values(setting.ImageEnv))...)) ||
		slices.ContainsFunc(slices.Concat(setting.StrongEnv, setting.WeakEnv), isSet) || slices.ContainsFunc(c.Env, holdsOptions)
}
