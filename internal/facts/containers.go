package facts

import (
	"cmp"
	"slices"

	"headroom/internal/directory"
	"headroom/internal/insight"
	"headroom/internal/memory"
	"headroom/internal/object"
	"headroom/internal/settings"
)

// Resources is what a container is, and asks for.
type Resources struct {
	Name string `json:"name"`
	// main, sidecar (an init container that runs for the pod's life) or init.
	Role   string          `json:"role"`
	Memory object.Resource `json:"memory"`
	CPU    object.Resource `json:"cpu"`
}

// Container is one container of the workload that is judged.
type Container struct {
	Resources
	Image string `json:"image"`
	// Its path in the object.
	Field string `json:"field"`
	// Its memory limit in bytes, or else the pod's, or else 0.
	LimitBytes int64 `json:"limit_bytes"`
	// It has no memory limit of its own.
	Unlimited bool `json:"unlimited,omitempty"`
	// Present where per-thread-mib is declared and the threads are declared or readable, or base-mib beside a heap cap.
	Formula *memory.Formula `json:"formula,omitempty"`
	// The path of a per-thread-mib annotation for which there is no thread count.
	Uncounted string `json:"uncounted,omitempty"`
	// What its limit must hold. Absent where nothing is known.
	Account *memory.Account `json:"account,omitempty"`
	Pool    *insight.Pool   `json:"pool,omitempty"`
	// Workers whose number follows the node's CPUs.
	Uncapped *insight.Uncapped `json:"uncapped,omitempty"`
	Heaps    []insight.Heap    `json:"heaps,omitempty"`
	// How long its runtime waits for running jobs once it is told to stop.
	Stop *insight.Stop `json:"stop,omitempty"`
	// The database, cache or broker that the container itself is.
	Server   string            `json:"server,omitempty"`
	Consumer *insight.Consumer `json:"consumer,omitempty"`
	// How long its preStop hook sleeps.
	PreStopSeconds int64 `json:"pre_stop_seconds,omitempty"`
	// Its readiness and liveness probes that have a declaration, or a sign of reaching a service.
	Probes []Probe `json:"probes,omitempty"`
	// Where it names the host of a budget that the workload does not claim.
	Unclaimed []insight.Mention `json:"unclaimed,omitempty"`
}

// Probe is a readiness or liveness probe.
type Probe struct {
	// readiness or liveness.
	Type  string `json:"type"`
	Field string `json:"field"`
	// What probe-depends-on says of it: self or shared.
	Declared string          `json:"declared,omitempty"`
	Reaches  []insight.Reach `json:"reaches"`
	// A liveness probe that does just what a readiness probe does which is declared shared.
	LikeReadiness bool `json:"like_readiness,omitempty"`
}

func resourcesOf(c *object.Container) Resources { return Resources{c.Name, c.Role, c.Memory, c.CPU} }

// Sources returns the ConfigMaps and Secrets of the object's namespace.
func (s *Source) Sources() settings.Sources { return s.Ledger.Sources(s.Object.Namespace) }

// Containers returns the fact of that name, which a command that advises without a rule also asks for.
func (s *Source) Containers() []Container {
	pod := s.Object.Pod()
	if pod == nil {
		return nil
	}
	hosts := s.Hosts()
	budgetAt := func(host string) string { return hosts.BudgetAt(host, s.Object.Namespace) }
	containers := make([]Container, len(pod.Containers))
	for i := range pod.Containers {
		spec := &pod.Containers[i]
		read, limit := s.knowledge.Read(pod, spec, s.Sources()), cmp.Or(spec.Memory.Limit, pod.Memory.Limit).Amount()
		c := &containers[i]
		*c = Container{
			Resources: resourcesOf(spec), Image: spec.Image, Field: spec.Field, LimitBytes: limit, Unlimited: spec.Memory.Limit == nil,
			Pool: read.Pool(), Uncapped: read.Uncapped(), Heaps: read.Heaps(limit), Stop: read.Stop(),
			Server: read.Server(), Consumer: read.Consumer(), PreStopSeconds: read.PreStopSeconds(),
		}
		c.Account, c.Formula = memory.Of(memory.Reading{
			Limit: limit, Sizing: spec.Sizing, BufferShare: s.settings.BufferShare(spec.Name), Heaps: c.Heaps, Pool: c.Pool, Volumes: memory.VolumesOf(pod, spec),
			Hidden: spec.Sizing != nil && read.Hides(), DefaultCache: read.DefaultCache(), UnknownNeedPercent: read.Thresholds.UnknownNeedPercent,
		})
		if z := spec.Sizing; z != nil && !z.Faulty && c.Formula == nil {
			c.Uncounted = z.PerThreadField
		}
		c.addProbes(read, cmp.Or(spec.Sizing, &undeclared), budgetAt)
		// What a pooler opens to the hosts that it names is counted already.
		if len(hosts) > 0 && !(directory.Reader{Tables: s.Ledger.Tables()}).IsPooler(&s.Ledger.Index, s.Object, spec.Name) {
			c.Unclaimed = slices.DeleteFunc(read.Mentions(budgetAt), func(m insight.Mention) bool { return s.Claimed(m.Budget) })
		}
	}
	return containers
}

var undeclared object.Sizing

func (c *Container) addProbes(read *insight.Container, declared *object.Sizing, budgetAt func(string) string) {
	add := func(probe Probe, handler *object.Handler) {
		if handler == nil {
			return
		}
		if probe.Reaches = read.Reaches(handler, budgetAt); len(probe.Reaches) > 0 || probe.Declared != "" || probe.LikeReadiness {
			probe.Field = c.Field + "." + probe.Type + "Probe"
			c.Probes = append(c.Probes, probe)
		}
	}
	add(Probe{Type: "readiness", Declared: declared.Readiness}, read.Readiness)
	alike := declared.Readiness == "shared" && read.SameAction(read.Readiness, read.Liveness)
	add(Probe{Type: "liveness", Declared: declared.Liveness, LikeReadiness: alike}, read.Liveness)
}
