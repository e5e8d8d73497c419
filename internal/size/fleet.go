package size

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"headroom/internal/budget"
	"headroom/internal/engine"
	"headroom/internal/index"
	"headroom/internal/object"
	"headroom/internal/parallel"
)

// ErrNoWorkloads marks manifests that have nothing to size.
var ErrNoWorkloads = errors.New("no workloads were found")

// Scope says which containers to size.
type Scope struct {
	// The objects whose containers are sized, and all that surrounds them. Both are empty where no manifest was read.
	Objects []*object.Object
	Ledger  *budget.Ledger
	Rules   *engine.Engine
	// If set, every container of this namespace that Prometheus knows is sized too.
	Namespace string
	// If set, only containers of this name are.
	Container string
	// If nil, the buffer is the share of the peak that the config gives each container.
	BufferBytes *int64

	surroundings map[*object.Object][]*budget.Ledger
}

// Fleet is the sizes of many containers.
type Fleet struct {
	Window     string `json:"window"`
	Containers []*Row `json:"containers"`
	// Absent where the present requests are not known.
	Totals *Totals `json:"totals,omitzero"`
	// What could not be seen of any container.
	Unseen []string `json:"unseen"`
}

// Row is one container of one workload.
type Row struct {
	// The kind is empty where only the pods' names are known, and those fit both a DaemonSet and a Job.
	object.Key
	Container string    `json:"container"`
	Present   Resources `json:"present"`
	// Absent where there is no data.
	Measured *Usage `json:"measured,omitzero"`
	// What it should have. That is what it has, wherever nothing better is known.
	Advised Resources `json:"advised"`
	// The memory that the peak points to, where that is too little to go by. It is neither counted nor written.
	Tentative int64 `json:"tentativeMemoryBytes,omitzero"`
	// Its real peak is unknown.
	Killed bool `json:"oomKilled"`
	// Why the advice is not simply what was measured.
	Notes []string `json:"notes"`

	// Both are nil where no manifest has the container.
	object *object.Object
	spec   *object.Container
	init   bool
	// Another manifest has the same workload, and nothing tells which of them was measured.
	repeated bool
}

// Resources is what a container asks for. Each is 0 where it has none.
type Resources struct {
	MemoryRequest int64 `json:"memoryRequestBytes,omitzero"`
	MemoryLimit   int64 `json:"memoryLimitBytes,omitzero"`
	CPURequest    int64 `json:"cpuRequestMillicores,omitzero"`
}

// Totals is what the advice does to the requests of all pods.
type Totals struct {
	MemoryFreed  int64 `json:"memoryFreedBytes"`
	MemoryNeeded int64 `json:"memoryNeededBytes"`
	CPUFreed     int64 `json:"cpuFreedMillicores"`
	CPUNeeded    int64 `json:"cpuNeededMillicores"`
}

// measured is the readings of each workload's containers.
type measured struct {
	of map[object.Key]map[string][]*reading
	// Each workload whose pods cannot be told from another's, with that other.
	confused map[object.Key]object.Key
}

// Fleet measures and sizes every container in a scope.
func (p *Prometheus) Fleet(ctx context.Context, scope Scope) (*Fleet, error) {
	workloads, namespaces := scope.workloads()
	if len(namespaces) == 0 {
		return nil, ErrNoWorkloads
	}
	owners := newOwners(scope.known())
	all, err := p.read(ctx, namespaces, owners, scope.Rules.Knowledge().Heaps, scope.Namespace != "")
	if err != nil {
		return nil, err
	}
	found := scope.attribute(all, owners)
	a := adviser{scope, scope.Rules.Knowledge().Thresholds, needed(p.source.Window), all.step}
	rows := slices.Concat(parallel.Map(workloads, func(o *object.Object) []*Row { return a.rowsOf(o, found) })...)
	if scope.Namespace != "" {
		for key, containers := range found.of {
			if o := (&object.Object{Key: key}); scope.Ledger == nil {
				rows = append(rows, a.unlisted(o, containers)...)
			} else if !owners.known[key] {
				rows = append(rows, a.beside(o, containers)...)
			}
		}
	}
	rows = slices.DeleteFunc(rows, func(r *Row) bool { return scope.Container != "" && r.Container != scope.Container })
	if !slices.ContainsFunc(rows, func(r *Row) bool { return r.Measured != nil || r.Killed }) {
		return nil, fmt.Errorf("%w: Prometheus has no %s for these containers in namespace %s over the last %s; "+
			"check %s, and that it scrapes cAdvisor", ErrNoData, workingSet, strings.Join(namespaces, ", "), p.window(), p.choosers(scope))
	}
	slices.SortStableFunc(rows, func(a, b *Row) int { return a.Compare(b.Key) })
	markRepeated(rows)
	fleet := &Fleet{Window: p.window(), Containers: rows, Unseen: unseen(scope, owners)}
	if scope.Ledger != nil || len(owners.recorded) > 0 || all.hasRequests() {
		fleet.Totals = new(totalsOf(rows))
	}
	return fleet, nil
}

// choosers names the flags that have narrowed the data.
func (p *Prometheus) choosers(scope Scope) string {
	flags := "--namespace"
	if scope.Container != "" {
		flags += ", --container"
	}
	if len(p.source.Labels) > 0 {
		flags += ", --label"
	}
	return flags
}

func markRepeated(rows []*Row) {
	first, repeated := map[object.Key]*object.Object{}, map[object.Key]bool{}
	for _, r := range rows {
		first[r.Key] = cmp.Or(first[r.Key], r.object)
		repeated[r.Key] = repeated[r.Key] || r.object != nil && r.object != first[r.Key]
	}
	for _, r := range rows {
		if r.repeated = repeated[r.Key]; r.repeated && r.Advised != r.Present {
			r.note("not written: the PATHs deploy it more than once; name only the one that Prometheus measures")
		}
	}
}

func unseen(scope Scope, owners *owners) (all []string) {
	if scope.Ledger == nil {
		all = append(all, "No manifest was read, so heaps and declared needs are not known. Pass PATHs or --cluster before you lower a limit.")
	}
	if len(owners.recorded) == 0 {
		all = append(all, "Prometheus has no kube_pod_owner here, so pods were told apart by name. Without kube-state-metrics, an OOM kill can be missed.")
	}
	return all
}

// stands reports a workload that no other one stands for.
func (s *Scope) stands(o *object.Object) bool {
	return o.Workload != nil && o.Is(object.Judged) && !o.Replica() && s.Ledger.Owner(o) == nil
}

func (s *Scope) workloads() (workloads []*object.Object, namespaces []string) {
	seen := map[string]bool{s.Namespace: true}
	for _, o := range s.Objects {
		if s.stands(o) && o.Pod() != nil {
			workloads, seen[o.Namespace] = append(workloads, o), true
		}
	}
	delete(seen, "")
	return workloads, slices.Sorted(maps.Keys(seen))
}

// known lists the workloads that are not sized too, so that their pods are not taken for another's.
func (s *Scope) known() (keys []object.Key) {
	if s.Ledger == nil {
		return nil
	}
	for o := range s.Ledger.Workloads() {
		if s.stands(o) {
			keys = append(keys, o.Key)
		}
	}
	return index.Distinct(keys)
}

// holder returns the workload whose manifest has the pod of this one. A Rollout may borrow a Deployment's.
func (s *Scope) holder(key object.Key) object.Key {
	if s.Ledger != nil {
		if o := s.Ledger.Get(key); o != nil && o.Workload != nil {
			return s.Ledger.Templates(o)[0].Key
		}
	}
	return key
}

func (s *Scope) attribute(all *readings, owners *owners) measured {
	found := measured{map[object.Key]map[string][]*reading{}, map[object.Key]object.Key{}}
	for at, r := range all.of {
		keys := owners.of(at.pod)
		for i := range keys {
			keys[i] = s.holder(keys[i])
		}
		if keys = index.Distinct(keys); len(keys) > 1 {
			for i, key := range keys {
				found.confused[key] = keys[(i+1)%len(keys)]
			}
			continue
		}
		if found.of[keys[0]] == nil {
			found.of[keys[0]] = map[string][]*reading{}
		}
		found.of[keys[0]][at.container] = append(found.of[keys[0]][at.container], r)
	}
	return found
}

// totalsOf counts the pods that run now, or one if none does. An init container holds nothing while its pod runs.
func totalsOf(rows []*Row) (t Totals) {
	counted := map[instance]bool{}
	for _, r := range rows {
		at := instance{r.Key, r.Container}
		if r.Measured == nil || r.init || counted[at] {
			continue
		}
		counted[at] = true
		pods := cmp.Or(r.Measured.Running, 1)
		memory, cpu := pods*(r.Advised.MemoryRequest-r.Present.MemoryRequest), pods*(r.Advised.CPURequest-r.Present.CPURequest)
		t = Totals{t.MemoryFreed + max(-memory, 0), t.MemoryNeeded + max(memory, 0), t.CPUFreed + max(-cpu, 0), t.CPUNeeded + max(cpu, 0)}
	}
	return t
}
