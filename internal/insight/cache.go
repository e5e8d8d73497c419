package insight

import (
	"math"
	"path"
	"slices"
	"strings"

	"headroom/internal/capacity"
	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// cache returns the cap on the cache of a server that the container runs. An argument beats a file, and a file a variable.
func (c *Container) cache(cache *Cache) (Heap, bool) {
	if !c.serves(cache) {
		return Heap{}, false
	}
	s, found := c.cacheArgument(cache)
	if !found {
		s, found = c.cacheInFiles(cache)
		s.Unsure = s.Unsure || c.runsScript() && !c.runs(cache.Programs) // the script may pass another cap
	}
	for _, name := range cache.Env {
		if v, set := c.settings.Variable(name); set && (!found || s.Unsure) {
			s, found = v, true
			s.Unsure = !settings.ContainsAny(c.spec.Image, cache.EnvImages)
		}
	}
	bytes, isSize := cache.size(s.Value)
	if !found || !isSize {
		return Heap{}, false
	}
	return Heap{
		Runtime: cache.Name, Setting: s.Label(), Holder: s.Holder(), Field: c.settings.Field(s.Origin), Bytes: bytes,
		Basis: basisOf(!s.Unsure && !s.Overridable), Cache: true, Beside: cache.Beside,
	}, true
}

// serves tells the server from a container that borrows its image.
func (c *Container) serves(cache *Cache) bool {
	if !c.runs(cache.Programs) && (!c.hasImage(cache.Images) || c.spec.Role == object.RoleInit || !c.settings.RunsAsBuilt() && !c.runsScript()) {
		return false
	}
	return !settings.ContainsAny(c.spec.Name, cache.NotWords) && !shell.HasLongFlag(c.calls, cache.NotWords)
}

func (cache *Cache) size(text string) (int64, bool) {
	text = strings.ToLower(strings.Trim(text, "\"' \t\r\n"))
	bytes, isSize := parseSize(text, cache.Unit)
	if isSize && cache.Decimal {
		power := strings.IndexByte("kmg", text[len(text)-1]) + 1
		bytes = int64(math.Round(float64(bytes) * math.Pow(1000.0/1024, float64(power))))
	}
	return bytes, isSize
}

// cacheArgument reads the server's own arguments, and those that its image takes from a variable.
func (c *Container) cacheArgument(cache *Cache) (last settings.Setting, found bool) {
	for _, name := range cache.flagEnv {
		if v, set := c.settings.Variable(name); set {
			if text, has := settings.Argument(v.Value, cache.Parameter, cache.Flag); has {
				last, found = v, true
				last.Value, last.Unsure = text, !settings.ContainsAny(c.spec.Image, cache.FlagImages) || c.runs(cache.Programs)
			}
		}
	}
	for _, call := range c.calls {
		own := slices.Contains(cache.Programs, call.Program) || c.settings.RunsAsBuilt()
		if text, has := settings.Argument(call.Line(), cache.Parameter, cache.Flag); has && (own || call.Is(shell.Script)) {
			last, found = settings.Setting{Name: cache.Parameter, Value: text, Origin: inCommand, Unsure: !own || c.settings.CommandUnsure()}, true
		}
	}
	return last, found
}

// cacheInFiles prefers a file that the server reads to one that is only mounted, and then the last in the alphabet.
func (c *Container) cacheInFiles(cache *Cache) (best settings.Setting, found bool) {
	bestPath := ""
	for _, file := range c.settings.Files() {
		read := c.cacheReads(cache, &file)
		s, has := settings.Parameter(file.Settings, cache.Parameter, cache.sections)
		if extension := path.Ext(file.Path); !has || !read && extension != ".conf" && extension != ".cnf" {
			continue
		}
		if s.Unsure = s.Unsure || !read; !found || best.Unsure && !s.Unsure || best.Unsure == s.Unsure && file.Path >= bestPath {
			best, bestPath, found = s, file.Path, true
		}
	}
	return best, found
}

// cacheReads reports a file that the server is told of, or finds by itself.
func (c *Container) cacheReads(cache *Cache, file *settings.File) bool {
	return file.Within(cache.reads) || slices.ContainsFunc(c.calls, func(call shell.Call) bool {
		return (slices.Contains(cache.Programs, call.Program) || c.settings.RunsAsBuilt()) && namesFile(call.Args, file)
	})
}

// DefaultCache returns the bytes of cache that the container's server has if no cap is set, or 0.
func (c *Container) DefaultCache() int64 {
	for i := range c.Caches {
		if cache := &c.Caches[i]; cache.DefaultMiB > 0 && c.serves(cache) {
			if _, set := c.cache(cache); !set {
				return cache.DefaultMiB * capacity.MiB
			}
		}
	}
	return 0
}
