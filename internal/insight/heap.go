package insight

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"headroom/internal/api"
	"headroom/internal/capacity"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Heap is a cap on a runtime's heap, or on a server's cache.
type Heap struct {
	Runtime string `json:"runtime"`
	// The flag or variable that sets it.
	Setting string `json:"setting"`
	// The variable, file or ConfigMap that holds the setting. Absent for the command and for env.
	Holder string `json:"holder,omitempty"`
	Field  string `json:"field"`
	// It is 0 for a percentage where there is no limit.
	Bytes int64 `json:"bytes"`
	// Present where the cap is a percentage of the limit.
	Percent json.Number `json:"percent,omitempty"`
	// stated where the program certainly reads it, or else assumed.
	Basis api.Basis `json:"basis"`
	// The runtime counts all its memory in the cap, so the cap may equal the limit.
	Soft bool `json:"soft,omitempty"`
	// It caps a server's cache.
	Cache bool `json:"cache,omitempty"`
	// The runtime refuses the value at start. This is the form that it takes.
	Refused string `json:"refused,omitempty"`
	// No larger cap is set, and this is the heap that it starts with.
	Initial bool `json:"initial,omitempty"`
	// The flag for the heap that it starts with, and its size, where that is set beside the cap.
	InitialSetting string `json:"initial_setting,omitempty"`
	InitialBytes   int64  `json:"initial_bytes,omitempty"`
	// The settings of other caps that count beside this one: buffers, and the heaps of other processes.
	Others []string `json:"others,omitempty"`

	Beside Beside `json:"-"`
	// The cap that holds instead, if the program ignores this one.
	FallbackBytes int64 `json:"-"`
}

var inCommand = settings.Origin{Place: settings.InCommand}

// Heaps returns the heap and cache caps that the container states. limit is its memory limit in bytes, or 0.
func (c *Container) Heaps(limit int64) (heaps []Heap) {
	for i := range c.Tables.Heaps {
		setting := &c.Tables.Heaps[i]
		if heap, found := c.heap(setting, limit); found {
			heap.Runtime, heap.Soft, heap.Beside = setting.Runtime, setting.Soft, c.beside(setting)
			c.addOthers(setting, &heap)
			heaps = append(heaps, heap)
		}
	}
	for i := range c.Caches {
		if heap, found := c.cache(&c.Caches[i]); found {
			heaps = append(heaps, heap)
		}
	}
	return heaps
}

func (c *Container) heap(setting *HeapSetting, limit int64) (Heap, bool) {
	sources := c.flagSources(setting)
	if len(sources) == 0 {
		return c.sizeVariable(setting)
	}
	heap, found := c.strongest(setting, sources, limit, true)
	if found && heap.Basis == api.Assumed {
		certain, _ := c.strongest(setting, slices.DeleteFunc(slices.Clone(sources), func(s flagSource) bool { return !s.certain }), limit, false)
		heap.FallbackBytes = certain.Bytes
	}
	return c.withInitial(setting, sources, limit, heap, found)
}

// strongest returns the cap that the runtime would obey. A size beats a percentage, unless the table says otherwise.
func (c *Container) strongest(setting *HeapSetting, sources []flagSource, limit int64, sizeEnv bool) (Heap, bool) {
	share, text, shareRank := c.strongestFlag(setting.PercentFlags, sources)
	percent, isPercent := capacity.ParseDecimal(text)
	if isPercent {
		fraction, _ := percent.Float64()
		isPercent = fraction > 0 && fraction <= 100
		share.Percent, share.Bytes = json.Number(capacity.FormatDecimal(percent)), int64(float64(limit)*fraction/100)
	}
	heap, text, rank := c.strongestFlag(setting.Flags, sources)
	if isPercent && shareRank > rankIgnored && (setting.PercentWins || rank == rankIgnored) {
		return share, true
	}
	if rank >= rankIgnored {
		var isSize bool
		heap.Bytes, isSize = parseSize(text, setting.FlagUnit)
		return heap, isSize
	}
	if sizeEnv {
		if heap, found := c.sizeVariable(setting); found {
			return heap, true
		}
	}
	return share, isPercent
}

// strongestFlag returns the last occurrence in the source that wins, and the rank of that source, or -1.
func (c *Container) strongestFlag(flags []string, sources []flagSource) (heap Heap, text string, rank int) {
	var best *flagSource
	rank = -1
	for i := range sources {
		source, bestAt := &sources[i], -1
		if source.rank < rank {
			continue
		}
		for _, flag := range flags {
			if at, rest := lastFlag(source.text, flag); at > bestAt {
				best, rank, bestAt, heap.Setting, text = source, source.rank, at, flag, rest
			}
		}
	}
	if best == nil {
		return heap, "", rank
	}
	if heap.Basis = basisOf(best.certain); best.variable == nil {
		heap.Field = c.settings.Field(inCommand)
	} else {
		heap.Field, heap.Holder = c.settings.Field(best.variable.Origin), best.variable.Where()
	}
	return heap, text, rank
}

// lastFlag returns where a flag last stands in a text, or -1, and its value.
func lastFlag(text, flag string) (at int, value string) {
	for end := len(text); ; end = at {
		if at = strings.LastIndex(text[:end], flag); at < 0 {
			return at, ""
		}
		value = strings.TrimLeft(text[at+len(flag):], "= ")
		if strings.HasPrefix(value, "-") || strings.HasPrefix(value, "_") {
			continue // a longer flag
		}
		if end := strings.IndexAny(value, " \t\n\"',;"); end >= 0 {
			value = value[:end]
		}
		return at, value
	}
}

func basisOf(certain bool) api.Basis {
	if certain {
		return api.Stated
	}
	return api.Assumed
}

// sizeVariable reads a variable that holds just a size, such as MAX_HEAP_SIZE or GOMEMLIMIT.
func (c *Container) sizeVariable(setting *HeapSetting) (Heap, bool) {
	for _, v := range c.settings.Variables() {
		if !setting.holdsSize(v.Name) || v.Value == "" || shell.IsUnknown(v.Value) || strings.Contains(v.Value, "$") {
			continue
		}
		source, meant := c.variableSource(setting, &v)
		bytes, isSize := parseSize(v.Value, setting.EnvUnit)
		heap := Heap{Setting: v.Name, Holder: v.Holder(), Field: c.settings.Field(v.Origin), Bytes: bytes, Basis: basisOf(source.certain)}
		if source.rank == rankStrong && setting.compiled != nil && !setting.compiled.MatchString(v.Value) {
			heap.Refused = setting.Form
		}
		if c.settings.IsOwnLimit(&v) && bytes == c.spec.Memory.Limit.Amount() {
			heap.Percent = "100"
		}
		if meant && (isSize || heap.Refused != "") {
			return heap, true
		}
	}
	return Heap{}, false
}

func (s *HeapSetting) holdsSize(name string) bool {
	for _, ending := range s.SizeEnv {
		if strings.HasSuffix(name, ending) {
			return !slices.ContainsFunc(settings.Words(name), func(word string) bool { return slices.Contains(s.NotWords, word) })
		}
	}
	return false
}

func (c *Container) beside(setting *HeapSetting) Beside {
	launcher := setting.Launcher
	if launcher == nil || !slices.ContainsFunc(c.settings.Variables(), func(v settings.Setting) bool { return slices.Contains(launcher.Signs, v.Name) }) {
		return setting.Beside
	}
	var threads int64
	if !readCount(c.launchWith(nil, &Runtime{}).read(&launcher.Threads).text, &threads) {
		threads = launcher.Threads.Default
	}
	return Beside{MiB: launcher.MiB + threads, Advised: setting.Beside.Advised}
}

// parseSize reads 512m, 2G or 300MiB as powers of 1024. It is 0 for anything else.
func parseSize(text string, bareUnit int64) (int64, bool) {
	const largest = 1 << 50
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(text, "kmgtib")
	amount, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	unit := float64(max(bareUnit, 1))
	if suffix := text[len(digits):]; suffix != "" {
		unit = float64(int64(1) << (10 * (strings.IndexByte("kmgt", suffix[0]) + 1)))
	}
	if err != nil || !(amount > 0 && amount*unit < largest) {
		return 0, false
	}
	return int64(amount * unit), true
}
