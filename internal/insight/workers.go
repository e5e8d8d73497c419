package insight

import (
	"slices"

	"headroom/internal/api"
	"headroom/internal/connections"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// Workers returns the processes that the container starts, each of which has pools of its own.
func (c *Container) Workers() connections.Workers {
	workers, named := c.commandedWorkers()
	if !named {
		return c.impliedWorkers()
	}
	if workers.Counted && c.settings.CommandUnsure() {
		workers.Basis = api.Weaker(workers.Basis, api.Assumed)
	}
	return workers
}

// commandedWorkers reads the last runtime that the command starts, or else a process manager that it gives a count.
func (c *Container) commandedWorkers() (workers connections.Workers, named bool) {
	for _, call := range slices.Backward(c.calls) {
		runtime := runtimeOf(call, c.Runtimes)
		if runtime == nil {
			continue
		}
		if !runtime.isStartedWith(call.Args) {
			return connections.Workers{Processes: 1, Basis: api.Stated, Counted: true, Task: true}, true
		}
		if workers = c.launchBy(call, runtime).workers(); workers.Processes > 1 && c.Pool() != nil {
			workers.Processes = c.Pool().Workers // with those left running in the background
		}
		return workers, true
	}
	for _, call := range slices.Backward(c.calls) {
		// A proxy in front has no flag for its count, and its workers are not the application's.
		if manager := runtimeOf(call, c.outerRuntimes()); manager != nil && len(manager.Workers.Flags) > 0 {
			if l := c.launchBy(call, manager); l.read(&manager.Workers).stated() {
				return l.workers(), true
			}
		}
	}
	return workers, false
}

// hasWordOf reports one of some words in the container's name or command.
func (c *Container) hasWordOf(list []string) bool {
	has := func(text string) bool {
		return slices.ContainsFunc(settings.Words(text), func(word string) bool { return slices.Contains(list, word) })
	}
	return has(c.spec.Name) || slices.ContainsFunc(c.calls, func(call shell.Call) bool { return has(call.Program + " " + call.Line()) })
}

func (c *Container) runsTask() bool { return c.hasWordOf(c.TaskWords) && !c.hasWordOf(c.ServerWords) }

// impliedWorkers reads the variables alone. They are often shared with containers that run something else.
func (c *Container) impliedWorkers() connections.Workers {
	task, runtime := c.runsTask(), c.impliedRuntime(true)
	if runtime == nil {
		return connections.Workers{Processes: 1, Basis: api.Stated, Task: task}
	}
	// Where the variables are those of a web server too, a container that names no task is taken for that.
	if runtime.Queue && !task {
		if web := c.impliedRuntime(false); web != nil {
			if workers := c.launchWith(nil, web).workers(); workers.Processes > 1 {
				workers.Basis = api.Assumed
				return workers
			}
		}
	}
	workers := c.launchWith(nil, runtime).workers()
	switch {
	case task && !runtime.Queue, runtime.Queue && !task && !runtime.Threaded:
		return connections.Workers{Processes: 1, Basis: api.Assumed, Task: task}
	case runtime.Queue || len(c.calls) > 0 && !c.hasWordOf(c.ServerWords):
		workers.Basis = api.Weaker(workers.Basis, api.Assumed)
	}
	workers.Task = task
	return workers
}

func (l launch) workers() connections.Workers {
	w := connections.Workers{Runtime: l.Name, Processes: 1, Basis: api.Assumed, Task: l.Queue}
	if !readCount(l.read(&l.Threads).text, &w.Threads) {
		w.Threads = 0
	}
	var n int64
	count := l.read(&l.Runtime.Workers)
	readable := readCount(count.text, &n)
	switch {
	case l.Threaded || slices.Contains(l.ThreadedBy, l.mode()):
		if w.Basis, w.Counted = api.Stated, true; readable {
			w.Threads = n
		}
	case count.stated() && (!readable || l.followsCPUs(count)), l.PerCPU && n == 0:
		w.Processes, w.Basis = 0, api.Unknown
	case count.stated():
		w.Processes, w.Basis, w.Counted = max(n, 1), basisOf(!count.inFile || !count.unsure), true
	}
	return w
}
