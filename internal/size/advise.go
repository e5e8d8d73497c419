package size

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"headroom/internal/capacity"
	"headroom/internal/insight"
	"headroom/internal/object"
)

type adviser struct {
	Scope
	insight.Thresholds
	// How long a time the data must span, and the parts in which it was counted.
	need, step time.Duration
}

// bounds is what a manifest says about a container's size. The zero value allows any.
type bounds struct {
	// No limit is below this, and what that is made of.
	leastMiB int64
	least    string
	// What its memory volumes may add to the peak.
	volumesMiB int64
	// Why its memory may only be raised, why it may not be changed at all, and why its CPU may not.
	onlyRaised, fixed, cpuFixed string
	// What a LimitRange allows; 0 for no bound.
	most, leastCPU int64
	cpuLimit       int64
	brief          bool
	// The runtimes whose heaps have a cap.
	capped []string
}

// and returns the bounds that hold in two clusters.
func (b bounds) and(other bounds) bounds {
	b.raise(other.leastMiB, other.least)
	b.onlyRaised, b.fixed, b.cpuFixed = cmp.Or(b.onlyRaised, other.onlyRaised), cmp.Or(b.fixed, other.fixed), cmp.Or(b.cpuFixed, other.cpuFixed)
	b.most, b.leastCPU = min(cmp.Or(b.most, other.most), cmp.Or(other.most, b.most)), max(b.leastCPU, other.leastCPU)
	b.capped = slices.DeleteFunc(b.capped, func(name string) bool { return !slices.Contains(other.capped, name) })
	return b
}

// running adds a runtime that the container shows signs of.
func (b *bounds) running(name string) {
	if name != "" && !slices.Contains(b.capped, name) {
		b.onlyRaised = cmp.Or(b.onlyRaised, "no cap on its "+name+" heap was found, so the heap would shrink with the limit")
	}
}

func (r *Row) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (a *adviser) newRow(key object.Key, container string, readings []*reading) *Row {
	r := &Row{Key: key, Container: container}
	if len(readings) > 0 {
		usage := usageOf(readings, a.step)
		if r.Present, r.Killed = usage.present, usage.killed; usage.PeakBytes > 0 {
			r.Measured = usage
		}
	}
	return r
}

// rowsOf sizes the containers of a workload, and those that are added to its pods on their way to a node.
func (a *adviser) rowsOf(o *object.Object, found measured) (rows []*Row) {
	containers, clusters := maps.Clone(found.of[o.Key]), a.manifestsOf(o)
	m := clusters[0]
	for i := range m.pod.Containers {
		c := &m.pod.Containers[i]
		r := a.newRow(o.Key, c.Name, containers[c.Name])
		delete(containers, c.Name)
		r.object, r.spec, r.init, r.Killed = o, c, c.Role == object.RoleInit, r.Killed || m.killed(c)
		r.Present = Resources{c.Memory.Reserved().Amount(), c.Memory.Limit.Amount(), c.CPU.Reserved().Amount()}
		if other, confused := found.confused[o.Key]; confused {
			r.Measured, r.Advised = nil, r.Present
			r.note("its pods are named like those of %s; kube-state-metrics would tell them apart", other)
		} else {
			b := m.bounds(i)
			for _, other := range clusters[1:] {
				b = b.and(other.bounds(i))
			}
			a.advise(r, o, b)
		}
		rows = append(rows, r)
	}
	for _, m := range clusters {
		m.holdToPodMost(rows)
	}
	return append(rows, a.beside(o, containers)...)
}

// beside lists what runs now and is in none of the manifests that were read. Its heap is not known, so it gets no advice.
func (a *adviser) beside(o *object.Object, containers map[string][]*reading) (rows []*Row) {
	for _, r := range a.unlisted(o, containers) {
		if r.Measured != nil && r.Measured.Running > 0 {
			if r.Advised != r.Present {
				r.Advised, r.Tentative = r.Present, r.Advised.MemoryLimit
			}
			r.note("not in a manifest: it is injected, or an operator makes its pods")
			rows = append(rows, r)
		}
	}
	return rows
}

// unlisted sizes containers that only Prometheus knows.
func (a *adviser) unlisted(o *object.Object, containers map[string][]*reading) (rows []*Row) {
	brief := slices.Contains([]string{object.KindJob, object.KindCronJob, object.KindScaledJob}, o.Kind)
	for _, name := range slices.Sorted(maps.Keys(containers)) {
		r := a.newRow(o.Key, name, containers[name])
		// A bare pod or a Job that has ended will not be run again.
		ended := r.Measured == nil && !r.Killed || r.Measured != nil && r.Measured.Running == 0 && (o.Kind == object.KindPod || o.Kind == object.KindJob)
		if !ended {
			a.advise(r, o, bounds{brief: brief})
			rows = append(rows, r)
		}
	}
	return rows
}

func (a *adviser) advise(r *Row, o *object.Object, b bounds) {
	r.Advised = r.Present
	switch {
	case r.Killed:
		r.note("its real peak is unknown, since it was OOM-killed; raise the limit, and measure again")
		return
	case r.Measured == nil:
		r.note("no data")
		return
	}
	sizing, err := Calculate(Measurements{PeakBytes: r.Measured.PeakBytes}, a.BufferBytes, a.Rules.BufferShare(o, r.Container))
	if err != nil {
		r.note("it uses less than 1Mi, as a placeholder does")
		return
	}
	measuredMiB := max(sizing.NeedMiB+b.volumesMiB, a.SmallestMiB)
	if lack := a.lack(r.Measured, b.brief); lack != "" {
		r.Tentative = max(measuredMiB, b.leastMiB) * capacity.MiB
		r.note("%s", lack)
		return
	}
	if limit := r.Present.MemoryLimit; r.Measured.PeakBytes <= limit && r.Measured.PeakBytes > limit/100*a.AtLimitPercent {
		r.note("its peak is at its limit, so it may want more than it showed")
	}
	b.running(r.Measured.runtime)
	a.adviseMemory(r, measuredMiB, b)
	a.adviseCPU(r, b)
}

// near reports a present value so close to the wanted one that it is not worth a rollout.
func (a *adviser) near(present, wanted int64) bool {
	return max(present-wanted, wanted-present) <= wanted*a.NearPercent/100
}

func (a *adviser) adviseMemory(r *Row, measuredMiB int64, b bounds) {
	limit, wanted := r.Present.MemoryLimit, max(measuredMiB, b.leastMiB)*capacity.MiB
	if limit > wanted && a.near(limit, wanted) {
		wanted = limit
	}
	switch {
	case wanted == limit && r.Present.MemoryRequest == limit:
	case b.fixed != "":
		r.note("memory kept: %s", b.fixed)
	case b.onlyRaised != "" && limit == 0:
		r.note("no limit set: %s", b.onlyRaised)
	case b.onlyRaised != "" && wanted < limit:
		r.note("memory not lowered: %s", b.onlyRaised)
	case b.most > 0 && wanted > b.most:
		r.note("it needs %s, and the LimitRange allows %s", capacity.FormatMiB(wanted), capacity.FormatMiB(b.most))
	default:
		if r.Advised.MemoryRequest, r.Advised.MemoryLimit = wanted, wanted; b.leastMiB > measuredMiB {
			r.note("the limit must hold %s", b.least)
		} else if b.volumesMiB > 0 {
			r.note("with %dMi for memory volumes", b.volumesMiB)
		}
	}
}

func (a *adviser) adviseCPU(r *Row, b bounds) {
	// A rate over 15 minutes says little of a run that may be shorter.
	if r.Measured.CPU == 0 || b.brief {
		return
	}
	wanted := max(r.Measured.CPU, b.leastCPU, min(cmp.Or(r.Present.CPURequest, a.SmallestMillicores), a.SmallestMillicores))
	if b.cpuLimit > 0 {
		wanted = min(wanted, b.cpuLimit)
	}
	switch {
	case a.near(r.Present.CPURequest, wanted):
	case b.cpuFixed != "":
		r.note("CPU kept: %s", b.cpuFixed)
	default:
		r.Advised.CPURequest = wanted
	}
}
