package insight

import (
	"slices"
	"strings"

	"headroom/internal/connections"
	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Connections returns what a pod connects to, and the servers that it runs. Init containers add nothing.
// The pod may be one that KeepPod returned.
func (k *Knowledge) Connections(pod *object.Pod, sources settings.Sources) connections.Reading {
	var containers []connections.Process
	for i := range pod.Containers {
		if spec := &pod.Containers[i]; spec.Process != nil && spec.Role != object.RoleInit {
			containers = append(containers, k.Read(pod, spec, sources))
		}
	}
	reading := k.connections.Read(containers)
	if slices.ContainsFunc(reading.Clients, connections.Client.LacksHost) {
		var awaited []connections.Awaited
		for i := range pod.Containers {
			if spec := &pod.Containers[i]; spec.Process != nil && spec.Role == object.RoleInit {
				awaited = append(awaited, k.Read(pod, spec, sources).awaited()...)
			}
		}
		reading.Await(awaited)
	}
	return reading
}

// awaited returns the databases that an init container calls.
func (c *Container) awaited() (servers []connections.Awaited) {
	if c.spec.Role != object.RoleInit {
		return nil
	}
	for _, call := range c.calls {
		for _, reach := range c.callReaches(call) {
			service := strings.ToLower(reach.Service)
			if reach.Place == PlaceRemote && slices.Contains([]string{connections.PostgreSQL, connections.MySQL, connections.Redis, connections.MongoDB}, service) {
				servers = append(servers, connections.Awaited{Service: service, Host: reach.host})
			}
		}
	}
	return servers
}

// Operated returns the servers that an operator runs for an object, the database before its poolers.
func (k *Knowledge) Operated(o *object.Object, sources settings.Sources) []connections.Server {
	return k.connections.Operated(o, k.interest, sources)
}

// Settings returns the container's settings.
func (c *Container) Settings() *settings.Container { return &c.settings }

// Calls returns the calls of the container's command.
func (c *Container) Calls() []shell.Call { return c.calls }
