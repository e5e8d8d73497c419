package settings

import (
	"path"
	"slices"
	"strings"
	"sync"

	"headroom/internal/object"
)

// Limits on what one ConfigMap or Secret can cost each workload that uses it.
const (
	longestValue = 16 << 10
	longestFlags = 4 << 10
	mostKeys     = 512
	mostFiles    = 64
)

// view is what is of interest in a ConfigMap or Secret. Each part is worked out once, for all workloads.
type view struct {
	keys  func() []string
	files func() []object.File
}

func (in *Interest) viewOf(data *object.Data) *view {
	return data.Derived(in, func() any {
		return &view{
			keys:  sync.OnceValue(func() []string { return in.keysOf(data) }),
			files: sync.OnceValue(func() []object.File { return in.filesOf(data) }),
		}
	}).(*view)
}

func (in *Interest) keysOf(data *object.Data) (keys []string) {
	for _, entry := range data.Entries {
		if len(keys) < mostKeys && formatOf(entry.Key) == "" && in.optionsOf(entry.Key) == nil && (in.wantsKey(entry.Key) || in.wantsValue(entry.Value)) {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

func (in *Interest) filesOf(data *object.Data) (files []object.File) {
	if data.Reduced {
		return data.Files
	}
	for _, entry := range data.Entries {
		if files = append(files, in.Parse(entry.Key, entry.Value)...); len(files) > mostFiles {
			return append(files[:mostFiles], object.File{Key: entry.Key, Broken: true})
		}
	}
	return files
}

// File is one document of a mounted file.
type File struct {
	Path string // in the container
	Origin
	Settings []Setting
	// It does not parse, or its ConfigMap or Secret cannot be read. Then Path may be that of a folder.
	Broken, Unread bool
}

// Files returns the mounted files that hold something of interest, or that may.
func (c *Container) Files() []File {
	if !c.filesListed {
		c.files, c.filesListed = c.mounted(), true
	}
	return c.files
}

func (c *Container) mounted() (files []File) {
	for i, mount := range c.Mounts {
		at := slices.IndexFunc(c.volumes, func(v object.Volume) bool { return v.Name == mount.Name })
		if at < 0 {
			continue
		}
		for _, from := range c.volumes[at].Projections() {
			if from.ConfigMap != nil {
				files = c.appendFiles(files, mount, from.ConfigMap, Origin{Index: i, ConfigMap: from.ConfigMap.Source()})
			} else if from.Secret != nil {
				files = c.appendFiles(files, mount, from.Secret, Origin{Index: i, Secret: from.Secret.Source()})
			}
		}
	}
	return files
}

func (c *Container) appendFiles(files []File, mount object.Mount, selected *object.Files, origin Origin) []File {
	data := c.data(origin)
	if data == nil {
		if len(selected.Items) == 0 {
			origin.Key = mount.SubPath
			return append(files, File{Path: path.Clean(mount.Path), Origin: origin, Unread: true})
		}
		for _, item := range selected.Items {
			if at, mounted := pathOf(mount, selected, item.Key); mounted {
				origin.Key = item.Key
				files = append(files, File{Path: at, Origin: origin, Unread: true})
			}
		}
		return files
	}
	for _, parsed := range c.interest.viewOf(data).files() {
		if at, mounted := pathOf(mount, selected, parsed.Key); mounted {
			origin.Key = parsed.Key
			files = append(files, File{Path: at, Origin: origin, Settings: c.settingsOf(parsed, origin), Broken: parsed.Broken})
		}
	}
	return files
}

func (c *Container) settingsOf(file object.File, origin Origin) []Setting {
	found := make([]Setting, len(file.Fields))
	for i, field := range file.Fields {
		found[i] = c.Interpolate(Setting{Name: field.Key, Value: field.Value, Origin: origin, Unsure: file.Conditional})
	}
	return found
}

// Document returns the settings in a variable that holds a JSON or YAML document.
func (c *Container) Document(s Setting) (found []Setting) {
	for _, file := range c.interest.Parse("document.yaml", s.Value) {
		found = append(found, c.settingsOf(file, s.Origin)...)
	}
	return found
}

// pathOf returns where a key appears in the container, if it does.
func pathOf(mount object.Mount, selected *object.Files, key string) (string, bool) {
	within, listed := key, len(selected.Items) == 0
	for _, item := range selected.Items {
		if item.Key == key {
			within, listed = path.Clean(item.Path), true
		}
	}
	if sub := path.Clean(mount.SubPath); sub != "." {
		rest, below := strings.CutPrefix(within+"/", sub+"/")
		return path.Join(mount.Path, rest), listed && below
	}
	return path.Join(mount.Path, within), listed
}

// FileOf returns the documents in one key of a ConfigMap, and whether the ConfigMap can be read.
func (in *Interest) FileOf(sources Sources, from *object.Reference) (files []object.File, readable bool) {
	if sources == nil {
		return nil, false
	}
	data := sources.ConfigMap(from.Name)
	if data == nil {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(in.viewOf(data).files()), func(f object.File) bool { return f.Key != from.Key }), true
}
