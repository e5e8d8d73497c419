package insight

import (
	"slices"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Server returns the database, cache or broker that the container itself is, or "".
func (c *Container) Server() string {
	for _, call := range c.calls {
		for i := range c.Services {
			if slices.Contains(c.Services[i].Programs, call.Program) {
				return c.Services[i].Name
			}
		}
	}
	words := settings.Words(c.settings.Image.Name)
	for _, word := range words {
		if service := c.images[shell.ProgramName(word)]; service != "" && !c.runsOnlyTools() &&
			!slices.ContainsFunc(words, c.isTool) {
			return service
		}
	}
	for _, port := range c.Ports {
		if service := c.ports[int(port.Number)]; service != "" {
			return service
		}
	}
	return ""
}

// runsOnlyTools reports a server's image that is used for its client: the command is replaced by one that
// runs no script, and so no server.
func (c *Container) runsOnlyTools() bool {
	idles := slices.ContainsFunc(c.calls, func(call shell.Call) bool {
		return call.Is(shell.Idler) || c.clients[call.Program] != nil
	})
	return idles && len(c.Ports) == 0 && !slices.ContainsFunc(c.calls[1:], func(call shell.Call) bool {
		return call.Is(shell.Script|shell.Entrypoint) || call.Program == "exec"
	})
}
