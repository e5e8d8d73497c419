package insight

import (
	"reflect"
	"slices"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// HealthPath is an HTTP path that checks a service.
type HealthPath struct {
	Name    string `json:"name"`
	Source  string `json:"source"`
	Suffix  string `json:"suffix"`
	Service string `json:"service"`
	// If given, it holds only for these images, with this word in the container's name or arguments, and with this query.
	Images  []string `json:"images"`
	Command string   `json:"command"`
	Query   string   `json:"query"`
	// Settings that hold what stands before the suffix. Where none is set, anything may, but something must.
	Base []string `json:"base"`
	// If given, one of these settings must be set, with none of the Embedded texts in its value, unless it Always has a database.
	Env      []string `json:"env"`
	Embedded []string `json:"embedded"`
	Always   bool     `json:"always"`
	// Settings that name the kind of database, which must not be one of Embedded either. Any other kind stands in for Env.
	Engine []string `json:"engine"`
	// Settings that switch the check off when false, strongest first, and settings of which one must be true.
	Switches []string `json:"switches"`
	Needs    []string `json:"needs"`
	// If given, the setting must name the service in its value.
	Listed bool `json:"listed"`
}

func (c *Container) healthReaches(path, query string) (reaches []Reach) {
	for i := range c.HealthPaths {
		if known := &c.HealthPaths[i]; c.answers(known, path, query) && c.switchedOn(known) {
			if service, applies := c.checkedBy(known); applies {
				reaches = append(reaches, Reach{Sign: "health-path", Via: known.Name, Service: service, Place: PlaceUnknown})
			}
		}
	}
	return reaches
}

// answers reports whether a request to this container goes to a health path.
func (c *Container) answers(known *HealthPath, path, query string) bool {
	before, matches := strings.CutSuffix(path, known.Suffix)
	if !matches || len(known.Images) > 0 && !c.hasImage(known.Images) || !strings.Contains(query, known.Query) {
		return false
	}
	if known.Command != "" && !strings.Contains(c.spec.Name+" "+strings.Join(slices.Concat(c.Command, c.Args), " "), known.Command) {
		return false
	}
	if base, set := c.property(known.Base...); set {
		return strings.HasSuffix(before, strings.TrimRight(base, "/"))
	}
	return before != "" || len(known.Base) == 0
}

func (c *Container) switchedOn(path *HealthPath) bool {
	enabled, _ := c.property(path.Switches...)
	needed, _ := c.property(path.Needs...)
	engine, _ := c.property(path.Engine...)
	return !strings.EqualFold(enabled, "false") && (len(path.Needs) == 0 || strings.EqualFold(needed, "true")) && !settings.ContainsAny(engine, path.Embedded)
}

// checkedBy returns the service that a health path checks in this container.
func (c *Container) checkedBy(path *HealthPath) (string, bool) {
	engine, _ := c.property(path.Engine...)
	anySet, remote := false, path.Always || engine != "" && !shell.IsUnknown(engine)
	for _, name := range path.Env {
		value, set := c.property(name)
		anySet = anySet || set
		switch {
		case !set || settings.ContainsAny(value, path.Embedded):
		case path.Listed:
			service := c.serviceNamed(settings.Words(value))
			return service, service != ""
		case parseAddress(value).place() != PlaceSelf:
			return path.Service, true
		}
	}
	return path.Service, len(path.Env) == 0 || remote && !anySet
}

// property returns the first of some settings that has a value, in any spelling: SPRING_DATASOURCE_URL is also
// --spring.datasource.url. An argument beats a variable, and a variable beats a file.
func (c *Container) property(names ...string) (string, bool) {
	if c.properties == nil && len(names) > 0 {
		c.readProperties()
	}
	for i := 0; i < len(names) && len(c.properties) > 0; i++ {
		if value := c.properties[settings.Compact(names[i])]; value != "" {
			return value, true
		}
	}
	return "", false
}

func (c *Container) readProperties() {
	c.properties = map[string]string{}
	add := func(found []settings.Setting) {
		for _, s := range found {
			c.properties[settings.Compact(s.Name)] = s.Value
		}
	}
	for _, file := range c.settings.Files() {
		add(file.Settings)
	}
	add(c.settings.Variables())
	for _, v := range c.settings.Variables() {
		if strings.HasPrefix(strings.TrimSpace(v.Value), "{") {
			add(c.settings.Document(v))
		} else if v.HoldsFlags() {
			add(c.settings.Flags(strings.Fields(v.Value), v.Origin))
		}
	}
	for _, call := range c.calls {
		add(c.settings.Flags(strings.Fields(call.Line()), inCommand))
	}
}

// SameAction reports two probes that do the same, whether they give a port by its name or by its number.
func (c *Container) SameAction(a, b *object.Handler) bool {
	if a == nil || b == nil {
		return false
	}
	return (a.Exec != nil || a.HTTPGet != nil || a.TCPSocket != nil) && reflect.DeepEqual(a.Exec, b.Exec) &&
		c.numbered(a.HTTPGet) == c.numbered(b.HTTPGet) && c.numbered(a.TCPSocket) == c.numbered(b.TCPSocket)
}

func (c *Container) numbered(endpoint *object.Endpoint) (numbered object.Endpoint) {
	if endpoint == nil {
		return numbered
	}
	numbered = object.Endpoint{Host: endpoint.Host, Path: "/" + strings.TrimPrefix(endpoint.Path, "/")}
	numbered.Port.IntVal, numbered.Port.StrVal = endpoint.Port.IntVal, endpoint.Port.StrVal
	for _, port := range c.Ports {
		if port.Name != "" && port.Name == endpoint.Port.StrVal {
			numbered.Port.IntVal, numbered.Port.StrVal = port.Number, ""
		}
	}
	return numbered
}
