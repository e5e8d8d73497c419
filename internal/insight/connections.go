package insight

import (
	"slices"
	"strings"

	"headroom/internal/api"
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

// Workers returns the processes that the container starts, each of which has pools of its own.
func (c *Container) Workers() connections.Workers {
	for _, call := range slices.Backward(c.calls) {
		i := slices.IndexFunc(c.Runtimes, func(r Runtime) bool { return slices.Contains(r.Programs, call.Program) })
		if i < 0 {
			continue
		}
		runtime := &c.Runtimes[i]
		if runtime.Subcommand != "" && !slices.Contains(call.Args, runtime.Subcommand) {
			return connections.Workers{Processes: 1, Basis: api.Stated, Counted: true, Task: true}
		}
		workers := runtime.workers(call.Args, c.byEnding(call.Env))
		if pool, _ := c.startedPool(); pool != nil && workers.Processes > 1 {
			workers.Processes = pool.Workers // with those left running in the background
		}
		if workers.Counted && c.settings.CommandUnsure() {
			workers.Basis = api.Weaker(workers.Basis, api.Assumed)
		}
		return workers
	}
	return c.managedWorkers()
}

// managedWorkers reads the count on the command line of a process manager, where 0 or less follows the node's CPUs.
func (c *Container) managedWorkers() connections.Workers {
	for _, call := range slices.Backward(c.calls) {
		for i := range c.allRuntimes {
			r := &c.allRuntimes[i]
			if !r.Outer || !slices.Contains(r.Programs, call.Program) {
				continue
			}
			if text, stated := r.Workers.find(call.Args, call.Env); stated {
				workers := r.workers(call.Args, call.Env)
				if text == "0" || strings.HasPrefix(text, "-") {
					workers.Processes, workers.Basis = 0, api.Unknown
				} else if c.settings.CommandUnsure() {
					workers.Basis = api.Weaker(workers.Basis, api.Assumed)
				}
				return workers
			}
		}
	}
	return c.impliedWorkers()
}

// impliedWorkers reads the variables alone. They are often shared with containers that run something else.
func (c *Container) impliedWorkers() connections.Workers {
	words := settings.Words(c.spec.Name)
	for _, call := range c.calls {
		words = append(words, settings.Words(call.Program+" "+call.Line())...)
	}
	has := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	task := has(c.TaskWords) && !has(c.ServerWords)
	runtime := c.impliedRuntime(true)
	if runtime == nil {
		return connections.Workers{Processes: 1, Basis: api.Stated, Task: task}
	}
	// Where the variables are those of a web server too, a container that names no task is taken for that.
	if runtime.Queue && !task {
		if web := c.impliedRuntime(false); web != nil {
			if workers := web.workers(nil, c.byEnding(c.lookup)); workers.Processes > 1 {
				workers.Basis = api.Assumed
				return workers
			}
		}
	}
	workers := runtime.workers(nil, c.byEnding(c.lookup))
	switch {
	case task && !runtime.Queue, runtime.Queue && !task && !runtime.Threaded:
		return connections.Workers{Processes: 1, Basis: api.Assumed, Task: task}
	case runtime.Queue || len(c.calls) > 0 && !has(c.ServerWords):
		workers.Basis = api.Weaker(workers.Basis, api.Assumed)
	}
	workers.Task = task
	return workers
}

func (r *Runtime) workers(args []string, env shell.Env) connections.Workers {
	if r.ArgsEnv != "" {
		extra, _ := env(r.ArgsEnv)
		args = append(strings.Fields(extra), args...)
	}
	w := connections.Workers{Runtime: r.Name, Processes: 1, Basis: api.Assumed, Task: r.Queue}
	if threads, stated := r.Threads.find(args, env); stated && !readCount(threads, &w.Threads) {
		w.Threads = 0
	}
	text, stated := r.Workers.find(args, env)
	var n int64
	readable := stated && readCount(text, &n)
	switch {
	case r.Threaded || slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(r.ThreadedBy, arg[strings.IndexByte(arg, '=')+1:]) }):
		if w.Basis, w.Counted = api.Stated, true; readable {
			w.Threads = n
		}
	case stated && !readable, r.PerCPU && n == 0:
		w.Processes, w.Basis = 0, api.Unknown
	case stated:
		w.Processes, w.Basis, w.Counted = max(n, 1), api.Stated, true
	}
	return w
}
