package insight

import (
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/settings"
)

// implied reads the runtime of a container whose command does not name one of Runtimes.
func (c *Container) implied() *crew {
	for i := range c.Runtimes {
		if runtime := &c.Runtimes[i]; c.starts(runtime) {
			return c.launchWith(nil, runtime).crew()
		}
	}
	if runtime := c.impliedRuntime(true); runtime != nil && !c.hasImage(c.PlainImages) {
		return c.impliedCrew(runtime)
	}
	if outer, named := c.started(c.outerRuntimes()); named {
		return outer
	}
	if runtime := c.builtInRuntime(); runtime != nil {
		return c.launchWith(c.Args, runtime).crew()
	}
	return &noCrew
}

func (c *Container) starts(r *Runtime) bool {
	return slices.ContainsFunc(r.StartedBy, func(command Command) bool { return slices.ContainsFunc(c.calls, command.matches) })
}

// impliedCrew reads the variables alone, which are often shared with containers that run something else.
func (c *Container) impliedCrew(runtime *Runtime) *crew {
	found := c.launchWith(nil, runtime).crew()
	task := c.runsTask()
	if runtime.Queue && !task {
		found.stop = nil
	}
	doubtful := len(c.calls) > 0 && (task || c.runsSomethingElse())
	if runtime.Queue {
		doubtful = !task && found.shared
	}
	if doubtful {
		found.uncapped = nil
	}
	if found.pool == nil {
		return found
	}
	if doubtful {
		found.pool.WorkersBasis, found.pool.Process = api.Assumed, Process{}
		found.pool.assume("that the container starts " + runtime.Name)
	}
	// A runtime that is known only by its workers may have threads too.
	if len(runtime.Programs) == 0 && c.settings.HasUnreadVariables() {
		found.hidden = true
		found.pool.assume("one thread in each worker")
	}
	return found
}

// builtInRuntime returns the runtime that the image or a mounted file points to, or nil.
func (c *Container) builtInRuntime() *Runtime {
	if !c.settings.RunsAsBuilt() && !c.runsScript() {
		return nil
	}
	if i := slices.IndexFunc(c.allRuntimes, func(r Runtime) bool { return c.hasImage(r.Images) }); i >= 0 && c.settings.RunsAsBuilt() {
		return &c.allRuntimes[i]
	}
	for _, file := range c.settings.Files() {
		for i := range c.allRuntimes {
			r := &c.allRuntimes[i]
			if len(r.Images) > 0 && settings.ContainsAny(file.Path, r.Reads) && slices.ContainsFunc(file.Settings, r.Workers.isKey) {
				return r
			}
		}
	}
	return nil
}

func (s *Setting) isKey(field settings.Setting) bool {
	return slices.ContainsFunc(s.Keys, func(key string) bool { _, matches := settings.SectionOf(field.Name, key); return matches })
}

// impliedRuntime returns the runtime that the variables point to, or nil. queues says whether it may be a queue's worker.
func (c *Container) impliedRuntime(queues bool) *Runtime {
	if !slices.ContainsFunc(c.settings.Variables(), c.impliesPool) {
		return nil
	}
	// Runtimes share variables such as WEB_CONCURRENCY, so the one that explains the most is taken.
	var best *Runtime
	most := 0
	for i := range c.Runtimes {
		runtime := &c.Runtimes[i]
		if (queues || !runtime.Queue) && c.countSet(runtime.ImpliedBy) > 0 {
			if explained := c.countSet(slices.Concat(runtime.Workers.Env, runtime.Threads.Env, []string{runtime.ArgsEnv})); explained > most {
				best, most = runtime, explained
			}
		}
	}
	return best
}

func (k *Knowledge) impliesPool(v settings.Setting) bool {
	for _, ending := range k.poolEndings {
		if strings.HasSuffix(v.Name, ending) {
			return true
		}
	}
	return k.poolEnv[v.Name]
}
