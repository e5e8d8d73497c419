package insight

import (
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/capacity"
)

// withInitial adds the heap that a runtime starts with. With no larger cap, that is the least that the heap is.
func (c *Container) withInitial(setting *HeapSetting, sources []flagSource, limit int64, heap Heap, capped bool) (Heap, bool) {
	flags := HeapSetting{Flags: setting.InitialFlags, PercentFlags: setting.InitialPercentFlags, FlagUnit: setting.FlagUnit}
	initial, found := c.strongest(&flags, sources, limit, false)
	switch {
	case !found || capped && initial.Percent != "": // a percentage gives way to any cap
		return heap, capped
	case !capped || heap.Percent != "" && initial.Bytes > heap.Bytes:
		// How far the heap grows is not stated, so nothing is denied or written on this figure.
		initial.Initial, initial.Basis = true, api.Assumed
		return initial, true
	}
	heap.InitialSetting, heap.InitialBytes = initial.Setting, initial.Bytes
	heap.FallbackBytes = max(heap.FallbackBytes, initial.Bytes)
	return heap, true
}

// addOthers counts direct buffers, and the heaps of the container's other processes, beside a heap.
func (c *Container) addOthers(setting *HeapSetting, heap *Heap) {
	add := func(name, text string) {
		if bytes, isSize := parseSize(text, setting.FlagUnit); isSize {
			heap.Others = append(heap.Others, name)
			heap.Beside.MiB += capacity.CeilDiv(bytes, capacity.MiB)
		}
	}
	sources := c.flagSources(setting)
	if direct, text, rank := c.strongestFlag(setting.DirectFlags, sources); rank > rankIgnored {
		add(direct.Setting, text)
	}
	processes := slices.DeleteFunc(sources, func(s flagSource) bool {
		return s.rank != rankImage || !slices.ContainsFunc(setting.ProcessEnv, func(ending string) bool { return strings.HasSuffix(s.variable.Name, ending) })
	})
	own := slices.IndexFunc(processes, func(s flagSource) bool { return s.variable.Where() == heap.Holder })
	for i := range processes {
		if other, text, _ := c.strongestFlag(setting.Flags, processes[i:i+1]); own >= 0 && i != own {
			add(other.Setting+" in "+other.Holder, text)
		}
	}
}
