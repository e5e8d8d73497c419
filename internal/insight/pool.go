package insight

import (
	"fmt"
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/shell"
)

// Pool is the fixed set of workers that a container starts.
type Pool struct {
	Runtime string `json:"runtime"`
	// Each is the runtime's default where the container does not state it.
	Workers int64 `json:"workers"`
	Threads int64 `json:"threads"`
	// It takes its work from a queue.
	Queue bool `json:"queue,omitempty"`
	// That of workers x threads, and that of the workers alone: stated or assumed.
	Basis        api.Basis `json:"basis"`
	WorkersBasis api.Basis `json:"workers_basis"`
	// What is assumed, in words.
	Assumes string `json:"assumes,omitempty"`
	// What sets the workers, and its path. The path is absent for a default.
	Setting string `json:"setting"`
	Field   string `json:"field,omitempty"`
	// The container states neither count.
	Default bool `json:"default,omitempty"`

	Process `json:"-"`
}

// Process is what is known of the memory of one worker process. It is zero where the workers are threads.
type Process struct {
	SmallestMiB, CapBytes int64
	CapSetting            string
	// The entry of heaps that caps each process.
	Heap string
}

// Uncapped is a runtime that starts a worker for each CPU of the node.
type Uncapped struct {
	Runtime string `json:"runtime"`
	// What caps the workers, and the path of where it is or belongs.
	Setting string `json:"setting"`
	Field   string `json:"field"`
	// stated where the setting asks for one for each CPU; assumed where that is the default.
	Basis api.Basis `json:"basis"`
	// Its smallest process, and a limit that holds the workers of any common node.
	SmallestMiB int64 `json:"smallest_mib"`
	AmpleMiB    int64 `json:"ample_mib,omitempty"`
}

// crew is what is read of a container's workers.
type crew struct {
	pool     *Pool
	uncapped *Uncapped
	stop     *Stop
	shared   bool // the workers are in a ConfigMap that other containers may use too
	hidden   bool // a count is, or may be, in a source that cannot be read
}

var noCrew crew

// Pool returns the workers that the container starts, or nil if its manifest does not show them.
func (c *Container) Pool() *Pool { return c.readCrew().pool }

// Uncapped returns the runtime whose workers follow the node's CPUs, or nil.
func (c *Container) Uncapped() *Uncapped { return c.readCrew().uncapped }

// Hides reports whether a source that cannot be read could hold a count or a heap cap that is not otherwise known.
func (c *Container) Hides() bool {
	if crew := c.readCrew(); crew.hidden || crew.pool != nil {
		return crew.hidden
	}
	return c.settings.HasUnreadVariables()
}

func (c *Container) readCrew() *crew {
	if c.crew != nil {
		return c.crew
	}
	started, named := c.started(c.Runtimes)
	if !named {
		started = c.implied()
	}
	c.crew = started
	return started
}

// started reads the last of the runtimes that the command starts, and adds those that it left running before.
func (c *Container) started(runtimes []Runtime) (all *crew, named bool) {
	all = &noCrew
	for _, call := range slices.Backward(c.calls) {
		runtime := runtimeOf(call, runtimes)
		if runtime == nil {
			continue
		}
		if named = true; !runtime.isStartedWith(call.Args) || all.pool != nil && !call.Background {
			continue
		}
		next := c.launchBy(call, runtime).crew()
		if next.pool == nil {
			return next, true
		}
		if later := all.pool; later != nil {
			p := next.pool
			p.Workers, p.Threads, p.Process = p.Workers+later.Workers, max(p.Threads, later.Threads), Process{}
			p.WorkersBasis, next.hidden = api.Weaker(p.WorkersBasis, later.WorkersBasis), next.hidden || all.hidden
			p.assume(later.Assumes)
		}
		all = next
	}
	return all, named
}

func (p *Pool) assume(words string) {
	if words == "" || strings.Contains(p.Assumes, words) {
		return
	}
	if p.Basis = api.Assumed; p.Assumes != "" {
		p.Assumes += " and "
	}
	p.Assumes += words
}

func (l launch) crew() *crew {
	workers, threads, mode := l.read(&l.Runtime.Workers), l.read(&l.Threads), l.mode()
	found := &crew{stop: l.stop(), shared: workers.shared}
	pool := &Pool{Runtime: l.Name, Queue: l.Queue, Basis: api.Stated, Setting: l.Runtime.Workers.name(), Default: !workers.stated() && !threads.stated()}
	if slices.Contains(l.SoloBy, mode) {
		pool.Workers, pool.Threads, pool.WorkersBasis, pool.Default = 1, 1, api.Stated, false
		found.pool = pool
		return found
	}
	found.hidden = l.hides(workers, &l.Runtime.Workers) || l.hides(threads, &l.Threads)
	inOneProcess := slices.Contains(l.ThreadedBy, mode)
	if l.followsCPUs(workers) {
		cpus := l.heededCPUs(workers)
		if cpus == 0 {
			if !inOneProcess {
				found.uncapped = l.uncapped(workers)
			}
			return found
		}
		workers.text = fmt.Sprint(cpus)
		pool.assume("a worker for each CPU of the limit")
	}
	if !l.count(pool, workers, threads) {
		return found
	}
	if inOneProcess {
		pool.Workers, pool.Threads = 1, pool.Workers
	} else if !l.Threaded {
		pool.Process = l.process()
	}
	found.pool = pool
	return found
}

// count fills in both counts, and reports whether they are known.
func (l launch) count(pool *Pool, workers, threads value) bool {
	byDefault := l.Runtime.Workers.Default
	switch {
	case workers.text != "":
		// To a queue worker 0 is no count; to a web server it means a single process.
		if pool.Workers = 1; !readCount(workers.text, &pool.Workers) || l.Queue && workers.text == "0" {
			return false
		}
	case l.hasUnreadFile() || l.PerCPU || byDefault == 0 && l.Threads.Default == 0 && !threads.stated():
		return false
	default:
		pool.Workers = max(byDefault, 1)
		pool.assume(l.byDefault(pool.Workers, l.Threaded))
	}
	if workers.stated() {
		pool.Setting, pool.Field = workers.where, workers.field
	}
	if workers.unsure {
		pool.assume("that " + workers.where + " holds")
	}
	pool.WorkersBasis, pool.Threads = pool.Basis, 1
	switch {
	case threads.unsure:
		pool.assume("that " + threads.where + " holds")
	case !threads.stated() && (l.Threads.Default > 1 || l.hides(threads, &l.Threads)):
		pool.Threads = max(l.Threads.Default, 1)
		pool.assume(l.byDefault(pool.Threads, true))
	}
	return !threads.stated() || readCount(threads.text, &pool.Threads)
}

func (l launch) byDefault(count int64, threads bool) string {
	noun := "worker"
	if threads {
		noun = "thread"
	}
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%s's default of %d %s", l.Name, count, noun)
}

// hides reports a setting that a source which cannot be read holds, or could.
func (l launch) hides(v value, s *Setting) bool {
	if v.stated() {
		return v.unsure || shell.IsUnknown(v.text) && !strings.Contains(v.text, shell.NodeCPUs) || strings.Contains(v.text, "$(") && l.settings.HasUnreadVariables()
	}
	return len(s.Flags)+len(s.Keys)+len(s.Env) > 0 && (l.hasUnreadFile() || slices.ContainsFunc(s.Env, l.settings.CouldSet))
}

// mode returns the kind of pool that the runtime is told to use.
func (l launch) mode() string {
	if len(l.Mode.Flags) > 0 {
		return l.read(&l.Mode).text
	}
	for _, arg := range l.args {
		if word := arg[strings.IndexByte(arg, '=')+1:]; slices.Contains(l.ThreadedBy, word) {
			return word
		}
	}
	return ""
}

func (l launch) process() Process {
	p := Process{SmallestMiB: l.SmallestMiB, Heap: l.Heap}
	if limit := l.read(&l.Cap); limit.stated() {
		if bytes, isSize := parseSize(limit.text, l.Cap.Unit); isSize {
			p.CapBytes, p.CapSetting = bytes, limit.where
		}
	}
	return p
}
