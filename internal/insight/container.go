package insight

import (
	"slices"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Container is one container, read.
type Container struct {
	*Knowledge
	spec *object.Container
	*object.Process
	settings settings.Container
	lookup   shell.Env
	calls    []shell.Call // of its command
	// Each is worked out when it is first asked for.
	crew       *crew
	properties map[string]string
}

// Read prepares a container of a pod for the questions below. With nil sources, no ConfigMap or Secret can be read.
func (k *Knowledge) Read(pod *object.Pod, spec *object.Container, sources settings.Sources) *Container {
	c := &Container{Knowledge: k, spec: spec, settings: k.interest.Resolve(pod, spec, sources)}
	c.Process, c.lookup = c.settings.Process, c.settings.Lookup
	argv := slices.Concat(c.Command, c.Args)
	if len(c.Command) == 0 && len(argv) > 0 {
		// The arguments go to the image's entrypoint: a program named like the image, or one that runs them.
		entrypoint := shell.ImageEntrypoint
		if name := shell.ProgramName(c.settings.Image.Name); k.reader.Knows(name) && !k.reader.Knows(shell.ProgramName(argv[0])) {
			entrypoint = name
		}
		argv = slices.Insert(argv, 0, entrypoint)
	}
	c.calls = c.callsOf(argv)
	return c
}

func (c *Container) callsOf(argv []string) []shell.Call {
	if len(argv) == 0 {
		return nil
	}
	expanded := make([]string, len(argv))
	for i, arg := range argv {
		expanded[i] = shell.Expand(arg, c.lookup)
	}
	return c.reader.Calls(expanded, c.lookup)
}

// hasImage also takes *part for any part of the image's name or tag, unless the image is a tool.
func (c *Container) hasImage(patterns []string) bool {
	image := c.settings.Image
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if part, anywhere := strings.CutPrefix(pattern, "*"); anywhere {
			return (strings.Contains(image.Name, part) || strings.Contains(image.Tag, part)) && !slices.ContainsFunc(settings.Words(image.Name), c.isTool)
		}
		return image.Is(pattern)
	})
}

func (c *Container) runs(programs []string) bool {
	return slices.ContainsFunc(c.calls, func(call shell.Call) bool { return slices.Contains(programs, call.Program) })
}

// runsScript reports a command that hands over to a script, which may start anything.
func (c *Container) runsScript() bool {
	return slices.ContainsFunc(c.calls, func(call shell.Call) bool {
		return call.Is(shell.Script) && !call.Is(shell.Known) || len(c.Command) > 0 && call.Is(shell.Entrypoint)
	})
}
