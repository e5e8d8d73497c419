package size

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"headroom/internal/budget"
	"headroom/internal/capacity"
	"headroom/internal/engine"
	"headroom/internal/facts"
	"headroom/internal/insight"
	"headroom/internal/memory"
	"headroom/internal/object"
	"headroom/internal/settings"
)

// described is a workload as the rules see it in one cluster.
type described struct {
	*Scope
	ledger     *budget.Ledger
	workload   *object.Object
	pod        *object.Pod
	containers []facts.Container
	ranges     []*object.Object
}

func (s *Scope) manifestsOf(o *object.Object) (all []*described) {
	for _, ledger := range s.ledgersOf(o) {
		subject := facts.Subject{Ledger: ledger, Object: o}
		source := facts.Of(subject, s.Rules.Knowledge(), s.Rules.Evaluate(subject, engine.User{}, time.Now(), ""))
		all = append(all, &described{s, ledger, o, source.Object.Pod(), source.Containers(), ledger.InNamespace(object.KindLimitRange, o.Namespace)})
	}
	return all
}

// killed reports what the status of a pod in the input tells.
func (d *described) killed(c *object.Container) bool {
	return slices.ContainsFunc(d.ledger.Killed(d.workload), func(pod *object.Instance) bool {
		return slices.ContainsFunc(pod.Kills, func(kill object.Kill) bool { return kill.Container == c.Name })
	})
}

func (d *described) bounds(i int) bounds {
	spec, c := &d.pod.Containers[i], &d.containers[i]
	b := bounds{brief: spec.Role == object.RoleInit || d.workload.Workload.Job != nil, cpuLimit: spec.CPU.Limit.Amount()}
	d.doubt(&b, spec, c)
	for _, volume := range memory.VolumesOf(d.pod, spec) {
		b.volumesMiB += capacity.CeilDiv(volume.Bytes, capacity.MiB)
	}
	if c.Account != nil {
		b.raise(c.Account.Least.MiB, terms(c.Account.Least))
		if c.Account.Open {
			b.fixed = "its declared formula rests on a figure that is not stated"
		}
	}
	if d.pod.Memory != (object.Resource{}) {
		b.fixed = "the pod has memory of its own, which bounds its containers"
	}
	switch {
	case d.pod.CPU != (object.Resource{}):
		b.cpuFixed = "the pod has CPU of its own, which bounds its containers"
	case spec.CPU.Reserved() != nil && d.scalesBy("cpu", spec):
		b.cpuFixed = "an autoscaler's target is a share of the request"
	case b.cpuLimit > 0 && spec.CPU.Reserved().Amount() == b.cpuLimit:
		b.cpuFixed = "the request equals the limit"
	}
	for _, o := range d.ranges {
		b.under(o)
	}
	return b
}

func (b *bounds) raise(mebibytes int64, what string) {
	if mebibytes > b.leastMiB {
		b.leastMiB, b.least = mebibytes, what
	}
}

// under keeps within a LimitRange, outside which no pod would be made.
func (b *bounds) under(o *object.Object) {
	least := gjson.GetBytes(o.Raw, `spec.limits.#(type=="Container").min`)
	if amount, err := object.ParseQuantity(least.Get("memory").String()); err == nil {
		b.raise(capacity.CeilDiv(amount.Value(), capacity.MiB), "the LimitRange's minimum")
	}
	if amount, err := object.ParseQuantity(least.Get("cpu").String()); err == nil {
		b.leastCPU = max(b.leastCPU, amount.MilliValue())
	}
	if most := o.LimitRange.ContainerMost; most > 0 {
		b.most = min(cmp.Or(b.most, most), most)
	}
}

func terms(sum memory.Sum) string {
	parts := make([]string, len(sum.Parts))
	for i, part := range sum.Parts {
		parts[i] = fmt.Sprintf("%dMi %s", part.MiB, part.What)
	}
	return strings.Join(parts, " + ")
}

// doubt adds what makes the measured peak no guide to a smaller limit.
func (d *described) doubt(b *bounds, spec *object.Container, c *facts.Container) {
	sources := &lookups{Sources: d.ledger.Sources(d.workload.Namespace)}
	read := d.Rules.Knowledge().Read(d.pod, spec, sources)
	read.Settings().Variables()
	read.Settings().Files()
	// The heap that it starts with is no cap.
	caps := slices.DeleteFunc(slices.Clone(c.Heaps), func(h insight.Heap) bool { return h.Initial })
	for _, h := range caps {
		b.capped = append(b.capped, h.Runtime)
	}
	switch {
	case slices.ContainsFunc(c.Heaps, func(h insight.Heap) bool { return h.Percent != "" && !h.Soft }):
		b.onlyRaised = "its heap is a share of the limit, and would shrink with it"
	case sources.missing != "":
		b.onlyRaised = "ConfigMap " + sources.missing + " could hold a heap cap; give it with --with or --cluster"
	case c.Account != nil && c.Account.Hidden:
		b.onlyRaised = "a setting that cannot be read could raise its declared need"
	case spec.Memory.Reserved() != nil && d.scalesBy("memory", spec):
		b.onlyRaised = "an autoscaler's target is a share of the request"
	}
	for _, name := range read.HeapRuntimes() {
		b.running(name)
	}
	if secret := read.HidingSecret(caps); secret != "" {
		b.onlyRaised = cmp.Or(b.onlyRaised, "Secret "+secret+" could hold a heap cap or a count of workers; give it with --with")
	}
}

// lookups remembers a ConfigMap that was asked for in vain.
type lookups struct {
	settings.Sources
	missing string
}

// Kubernetes makes this one in every namespace, and mounts it in every pod.
const clusterAuthority = "kube-root-ca.crt"

func (l *lookups) ConfigMap(name string) *object.Data {
	data := l.Sources.ConfigMap(name)
	if data == nil && name != clusterAuthority {
		l.missing = cmp.Or(l.missing, name)
	}
	return data
}

// scalesBy reports an autoscaler that holds use at a share of the request. Sizing by that use would chase its own tail.
func (d *described) scalesBy(resource string, c *object.Container) bool {
	return slices.ContainsFunc(append(d.ledger.Borrowers(d.workload.Key), d.workload), func(target *object.Object) bool {
		scaler := d.ledger.Autoscaler(target.Key)
		return scaler != nil && slices.ContainsFunc(scaler.Autoscaler.Metrics, func(m object.Metric) bool {
			return m.Resource == resource && m.Utilization && cmp.Or(m.Container, c.Name) == c.Name
		})
	})
}

// holdToPodMost takes back advice on memory whose sum a LimitRange would refuse.
func (d *described) holdToPodMost(rows []*Row) {
	advised := *d.pod
	advised.Containers = slices.Clone(d.pod.Containers)
	for i, r := range rows {
		advised.Containers[i].Memory.Limit = &object.Quantity{Value: r.Advised.MemoryLimit}
	}
	for _, o := range d.ranges {
		if most := o.LimitRange.PodMost; most == 0 || advised.Totals().MemoryLimit <= most {
			continue
		}
		for _, r := range rows {
			if r.Advised.MemoryLimit > r.Present.MemoryLimit {
				r.note("it needs %s, and the LimitRange allows the whole pod %s", capacity.FormatMiB(r.Advised.MemoryLimit), capacity.FormatMiB(o.LimitRange.PodMost))
				r.Advised.MemoryRequest, r.Advised.MemoryLimit = r.Present.MemoryRequest, r.Present.MemoryLimit
			}
		}
	}
}
