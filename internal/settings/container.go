// Package settings resolves what a container is told: its variables, its arguments and the files that it mounts from
// ConfigMaps and Secrets. Every reader of a container starts here. Values may be credentials, and must not be reported.
package settings

import (
	"slices"
	"strconv"
	"strings"

	"headroom/internal/object"
	"headroom/internal/shell"
)

// Sources are the ConfigMaps and Secrets of one namespace. Each method returns nil for one that cannot be read.
type Sources interface {
	ConfigMap(name string) *object.Data
	Secret(name string) *object.Data
}

// Container is the settings of one container. It is not safe for concurrent use.
type Container struct {
	*object.Process
	Spec                *object.Container
	Image               Image
	interest            *Interest
	volumes             []object.Volume
	sources             Sources
	imported            []*object.Data // for each envFrom; nil if it cannot be read
	last                map[string]int // the index of each variable; made once it pays
	expanded            map[int]string // the values that refer to others
	room                int            // the bytes that those may take
	scans               int
	wanted              []Setting
	files               []File
	listed, filesListed bool
}

// What $(NAME) may expand to in one pod, in bytes. Its containers have equal shares, and a value beyond is unknown.
const roomToExpand = 1 << 20

var noProcess object.Process

// Resolve prepares a container of a pod. With nil sources, no ConfigMap or Secret can be read.
func (in *Interest) Resolve(pod *object.Pod, spec *object.Container, sources Sources) Container {
	c := Container{Process: spec.Process, Spec: spec, Image: ImageOf(spec.Image), interest: in, volumes: pod.Volumes, sources: sources}
	if c.room = roomToExpand / max(len(pod.Containers), 1); c.Process == nil {
		c.Process = &noProcess
	}
	for _, from := range c.EnvFrom {
		origin := originOf(from.ConfigMap, from.Secret)
		c.imported = append(c.imported, c.data(origin))
	}
	return c
}

func originOf(configMap, secret *object.Reference) Origin {
	switch {
	case configMap != nil:
		return Origin{ConfigMap: configMap.Name, Key: configMap.Key}
	case secret != nil:
		return Origin{Secret: secret.Name, Key: secret.Key}
	}
	return Origin{}
}

func (c *Container) data(origin Origin) *object.Data {
	switch {
	case c.sources == nil:
		return nil
	case origin.Secret != "":
		return c.sources.Secret(origin.Secret)
	}
	return c.sources.ConfigMap(origin.ConfigMap)
}

// Lookup returns a variable as the container's process would see it.
func (c *Container) Lookup(name string) (string, bool) {
	if setting, set := c.Variable(name); set {
		return setting.Value, true
	}
	if name == "HOSTNAME" {
		return shell.Self, true
	}
	return "", false
}

// Variable returns a variable: the last of that name in env, or else in envFrom.
func (c *Container) Variable(name string) (Setting, bool) {
	// Past this many scans, a map is cheaper.
	const mostScans = 24
	if c.scans++; c.last == nil && c.scans > mostScans && len(c.Env) > mostScans {
		c.index()
	}
	if c.last == nil {
		for i := len(c.Env) - 1; i >= 0; i-- {
			if c.Env[i].Name == name && !c.absent(i) {
				return c.Own(i), true
			}
		}
	} else if i, set := c.last[name]; set {
		return c.Own(i), true
	}
	return c.importedVariable(name)
}

// absent reports an optional reference to a key that is known not to exist, which sets nothing.
func (c *Container) absent(i int) bool {
	from := c.Env[i].ValueFrom
	if from == nil || (from.ConfigMap == nil || !from.ConfigMap.Optional) && (from.Secret == nil || !from.Secret.Optional) {
		return false
	}
	origin := originOf(from.ConfigMap, from.Secret)
	data := c.data(origin)
	if data == nil || data.Partial {
		return false
	}
	_, found := data.Get(origin.Key)
	return !found
}

// index expands $(NAME) in order, as the kubelet does: a value sees only the variables before it.
func (c *Container) index() {
	c.last, c.expanded = make(map[string]int, len(c.Env)), map[int]string{}
	earlier := func(name string) (string, bool) { setting, set := c.Variable(name); return setting.Value, set }
	size := 0
	for i := range c.Env {
		if v := &c.Env[i]; refers(v.Value) {
			if c.expanded[i] = shell.Unknown(v.Name); size < c.room {
				c.expanded[i] = shell.Expand(v.Value, earlier)
			}
			size += len(c.expanded[i])
		}
		if !c.absent(i) {
			c.last[c.Env[i].Name] = i
		}
	}
}

func refers(value string) bool {
	return strings.IndexByte(value, '$') >= 0 && (strings.Contains(value, "$(") || strings.Contains(value, "$$"))
}

// Own returns the variable at an index of env.
func (c *Container) Own(i int) Setting {
	v := &c.Env[i]
	s := Setting{Name: v.Name, Value: v.Value}
	if from := v.ValueFrom; from != nil {
		s.Origin = originOf(from.ConfigMap, from.Secret)
		var known bool
		if s.Value, known = c.valueFrom(from, s.Origin); !known {
			s.Value = shell.Unknown(v.Name)
		}
	} else if refers(v.Value) {
		if c.last == nil {
			c.index()
		}
		s.Value = c.expanded[i]
	}
	s.Place, s.Index = InEnv, i+int(v.Skipped)
	return s
}

func (c *Container) valueFrom(from *object.ValueFrom, origin Origin) (string, bool) {
	switch {
	case from.FieldRef != nil:
		return shell.Self, from.FieldRef.FieldPath == "metadata.name" || strings.HasPrefix(from.FieldRef.FieldPath, "status.podIP")
	case from.ResourceFieldRef != nil:
		amount, stated := from.ResourceFieldRef.In(c.Spec)
		return strconv.FormatInt(amount, 10), stated
	}
	if data := c.data(origin); data != nil {
		value, found := data.Get(origin.Key)
		return value, found && len(value) <= longestValue
	}
	return "", false
}

func (c *Container) importedVariable(name string) (Setting, bool) {
	overridable := false
	for i, data := range slices.Backward(c.imported) {
		from := &c.EnvFrom[i]
		key, within := strings.CutPrefix(name, from.Prefix)
		if overridable = overridable || within && data == nil; !within || data == nil {
			continue
		}
		if value, found := data.Get(key); found {
			origin := originOf(from.ConfigMap, from.Secret)
			origin.Place, origin.Index, origin.Key = InEnvFrom, i, key
			if len(value) > longestValue {
				value = shell.Unknown(name)
			}
			return Setting{Name: name, Value: value, Origin: origin, Overridable: overridable}, true
		}
	}
	return Setting{}, false
}

// CouldSet reports whether a source that cannot be read could set a variable.
func (c *Container) CouldSet(name string) bool {
	for i, data := range c.imported {
		key, within := strings.CutPrefix(name, c.EnvFrom[i].Prefix)
		if within && (data == nil || data.Partial && (!data.Reduced || !c.interest.wantsKey(key))) {
			return true
		}
	}
	return c.Partial && !c.interest.wantsName(name)
}

// HasUnreadVariables reports a ConfigMap or Secret in envFrom that cannot be read.
func (c *Container) HasUnreadVariables() bool {
	return slices.ContainsFunc(c.imported, func(data *object.Data) bool { return data == nil || data.Partial && !data.Reduced })
}

// IsOwnLimit reports a variable that the kubelet fills with the container's memory limit.
func (c *Container) IsOwnLimit(s *Setting) bool {
	return slices.ContainsFunc(c.Env, func(v object.EnvVar) bool {
		return v.Name == s.Name && v.ValueFrom != nil && v.ValueFrom.ResourceFieldRef != nil && v.ValueFrom.ResourceFieldRef.Resource == "limits.memory"
	})
}

// UnreadSecrets returns the Secrets in envFrom that cannot be read.
func (c *Container) UnreadSecrets() (names []string) {
	for i, data := range c.imported {
		if secret := c.EnvFrom[i].Secret; secret != nil && (data == nil || data.Partial) {
			names = append(names, secret.Name)
		}
	}
	return names
}

// SecretFor returns a Secret that cannot be read and that sets one of some variables, or could; or else "".
// A name that starts with * is an ending.
func (c *Container) SecretFor(names []string) string {
	for _, name := range names {
		ending, isEnding := strings.CutPrefix(name, "*")
		for i := range c.Env {
			if own := c.Env[i].Name; own == name || isEnding && strings.HasSuffix(own, ending) {
				if s := c.Own(i); s.Secret != "" && shell.IsUnknown(s.Value) {
					return s.Secret
				}
			}
		}
		if s, set := c.Variable(name); set && !s.Overridable {
			continue
		}
		for i, from := range c.EnvFrom {
			if from.Secret != nil && c.imported[i] == nil && strings.HasPrefix(name, from.Prefix) {
				return from.Secret.Name
			}
		}
	}
	return ""
}

// Variables returns the variables that the tables ask about, by name or by the form of their value.
func (c *Container) Variables() []Setting {
	if c.listed {
		return c.wanted
	}
	c.listed = true
	for i, data := range c.imported {
		if data == nil {
			continue
		}
		for _, key := range c.interest.viewOf(data).keys() {
			if s, _ := c.Variable(c.EnvFrom[i].Prefix + key); s.Place == InEnvFrom && s.Index == i && c.wants(&s) {
				c.wanted = append(c.wanted, s)
			}
		}
	}
	for i := range c.Env {
		v := &c.Env[i]
		if (v.ValueFrom == nil && !refers(v.Value)) && !c.interest.wantsName(v.Name) && !c.interest.wantsValue(v.Value) {
			continue
		}
		if s := c.Own(i); c.wants(&s) {
			if last, _ := c.Variable(s.Name); last.Origin == s.Origin {
				c.wanted = append(c.wanted, s)
			}
		}
	}
	return c.wanted
}

func (c *Container) wants(s *Setting) bool {
	return c.interest.wantsName(s.Name) || c.interest.wantsValue(s.Value)
}

// Field returns the path in the workload that leads to a setting.
func (c *Container) Field(origin Origin) string {
	switch {
	case origin.Place != InCommand:
		return c.Spec.Field + [...]string{".volumeMounts[", ".envFrom[", ".env["}[origin.Place] + strconv.Itoa(origin.Index) + "]"
	case len(c.Args) > 0:
		return c.Spec.Field + ".args"
	}
	return c.Spec.Field + ".command"
}
