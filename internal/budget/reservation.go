package budget

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"headroom/internal/api"
	"headroom/internal/capacity"
	"headroom/internal/object"
)

// Reservation stands for a write from its admission until there is evidence of what became of it. It holds the
// factors that the write sets, and not a number of connections: so a workload and its autoscaler, or a pooler and
// its client, multiply as they will once both are stored.
type Reservation struct {
	// Tells two reviews of one write apart.
	ID     string     `json:"id"`
	Object object.Key `json:"object"`
	UID    string     `json:"uid,omitzero"`
	// The resource version that the write replaces; absent for a create.
	Replaces int64 `json:"replaces,omitzero"`
	factors
}

// factors is all that sums take from an object. But for a budget's names, each part is bounded in size.
type factors struct {
	Workload   *workloadFactors   `json:"workload,omitzero"`
	Autoscaler *autoscalerFactors `json:"autoscaler,omitzero"`
	Budget     *budgetFactors     `json:"budget,omitzero"`
}

type workloadFactors struct {
	Replicas int64          `json:"replicas"`
	Surge    capacity.Surge `json:"surge,omitzero"`
	// For a CronJob or ScaledJob: its Jobs at once.
	Runs *int64 `json:"runs,omitzero"`
	// For a Job: the CronJob that it counts for.
	Owner        *object.Owner `json:"owner,omitzero"`
	TemplateFrom *object.Key   `json:"templateFrom,omitzero"`
	// For a Rollout with such a template: the budgets that it names without a number.
	Named []string `json:"named,omitzero"`
	// What its pods open, and whether the template itself declares that.
	object.Earlier
	OnTemplate bool             `json:"onTemplate,omitzero"`
	Running    []object.Earlier `json:"running,omitzero"`
}

type autoscalerFactors struct {
	Target object.Key `json:"target"`
	Most   int64      `json:"most"`
}

type budgetFactors struct {
	Capacity          int64      `json:"capacity"`
	Upstream          string     `json:"upstream,omitzero"`
	Mode              string     `json:"mode,omitzero"`
	ServerConnections int64      `json:"serverConnections,omitzero"`
	Instances         int64      `json:"instances,omitzero"`
	Workload          object.Key `json:"workload,omitzero"`
	Counts            api.Basis  `json:"counts,omitzero"`
	// The names that make a workload its client, where it or an upstream may count what is read. A reservation has
	// only those that the write adds, since the stored version stays beside it.
	Hosts   []string `json:"hosts,omitzero"`
	Secrets []string `json:"secrets,omitzero"`
}

// clip cuts a name that is too long to be any object's, and leaves it too long.
func clip(name string) string { return name[:min(len(name), object.LongestName+1)] }

func clipKey(key object.Key) object.Key {
	return object.Key{Kind: clip(key.Kind), Namespace: clip(key.Namespace), Name: clip(key.Name)}
}

func (l *Ledger) factorsOf(o *object.Object) (f factors) {
	switch {
	case o == nil:
	case o.Autoscaler != nil:
		f.Autoscaler = &autoscalerFactors{clipKey(o.Autoscaler.Target), o.Autoscaler.Most()}
	case o.Budget != nil:
		b := o.Budget
		f.Budget = &budgetFactors{b.Capacity, clip(b.Upstream), b.Mode, b.ServerConnections, b.Instances, clipKey(*cmp.Or(b.Workload, new(object.Key))), b.Counts, nil, nil}
		if tierOf(b.Counts) > declaredTier || b.Upstream != "" {
			f.Budget.Hosts, f.Budget.Secrets = b.Hosts, b.Secrets
		}
	case o.Workload != nil && !o.Workload.Finished:
		w := o.Workload
		f.Workload = &workloadFactors{
			Replicas: l.replicas(o), Surge: w.Surge, Earlier: l.opens(o, o).earlier(0), OnTemplate: onTemplate(o.Declared.ConnectionsField), Running: w.Earlier,
		}
		if count, _ := runs(w); w.Cron != nil || w.Queue != nil {
			f.Workload.Runs = &count
		} else if owner := o.Controller; w.Job != nil && owner != nil {
			f.Workload.Owner = &object.Owner{Kind: clip(owner.Kind), Name: clip(owner.Name), UID: clip(owner.UID)}
		}
		if w.TemplateFrom != nil {
			f.Workload.TemplateFrom, f.Workload.Named = new(clipKey(*w.TemplateFrom)), o.Declared.Named
		}
	}
	return f
}

// covers reports whether no sum can be higher with other than with f, whatever else the cluster holds.
func (f factors) covers(other factors) bool {
	switch {
	case other.Autoscaler != nil:
		return f.Autoscaler != nil && f.Autoscaler.Target == other.Autoscaler.Target && f.Autoscaler.Most >= other.Autoscaler.Most
	case other.Budget != nil:
		return f.Budget != nil && f.Budget.Capacity <= other.Budget.Capacity && tierOf(f.Budget.Counts) >= tierOf(other.Budget.Counts) &&
			f.Budget.opensAsMuchAs(other.Budget)
	case other.Workload != nil:
		return f.Workload != nil && f.Workload.Replicas >= other.Workload.Replicas && f.Workload.coversEachPod(other.Workload)
	}
	return true
}

func (f *budgetFactors) opensAsMuchAs(other *budgetFactors) bool {
	return other.Upstream == "" || f != nil && f.Upstream == other.Upstream && f.Mode == other.Mode && f.ServerConnections >= other.ServerConnections &&
		f.Workload == other.Workload && (other.Workload.Name == "" || f.Instances <= other.Instances)
}

// coversEachPod is covers, but for the number of replicas.
func (f *workloadFactors) coversEachPod(other *workloadFactors) bool {
	return f.Surge.Covers(other.Surge) && (other.Runs == nil || *f.Runs >= *other.Runs) && reflect.DeepEqual(f.TemplateFrom, other.TemplateFrom) &&
		slices.Equal(f.Named, other.Named) && within(other.Connections, f.Connections) && (f.Stateful || !other.Stateful) && f.OnTemplate == other.OnTemplate &&
		(!other.Surge.KeepsSets || f.Template == other.Template)
}

// object returns the copy that stands in for the write.
func (r *Reservation) object() *object.Object {
	o := object.New(r.Object, r.UID)
	o.InFlight = true
	switch {
	case r.Autoscaler != nil:
		o.Autoscaler = &object.Autoscaler{Target: r.Autoscaler.Target, MaxField: "maxReplicas", ScaleUp: capacity.ScaleUp{Min: 1, Max: r.Autoscaler.Most}}
	case r.Budget != nil:
		f := r.Budget
		o.Budget = &object.Budget{Capacity: f.Capacity, Counts: f.Counts, Upstream: f.Upstream, Mode: f.Mode, ServerConnections: f.ServerConnections, Instances: f.Instances}
		if o.Budget.Hosts, o.Budget.Secrets = f.Hosts, f.Secrets; f.Workload.Name != "" {
			o.Budget.Workload = &f.Workload
		}
	case r.Workload != nil:
		f := r.Workload
		w := &object.Workload{Replicas: f.Replicas, Surge: f.Surge, TemplateFrom: f.TemplateFrom, Earlier: f.Running, Progress: object.Progress{Behind: true}}
		if w.SetTemplate(f.Template); !o.Is(object.Scalable) && !o.Is(object.PerNode) {
			w.Job = &object.Job{}
		}
		if f.Runs != nil {
			w.Cron = &object.Cron{Runs: *f.Runs, Suspended: *f.Runs == 0}
		}
		if o.Workload, o.Controller, o.Declared.Connections = w, f.Owner, f.Connections; f.Stateful {
			o.Declared.Features = []string{"session features"}
		}
		if o.Declared.Named = f.Named; f.OnTemplate {
			o.Declared.ConnectionsField, o.Declared.FeaturesField = "spec.template", "spec.template"
		}
	}
	return o
}

// Reserving returns the ledger with some writes in flight. Its sums hold whichever of them are stored.
func (l *Ledger) Reserving(reservations ...Reservation) *Ledger {
	if len(reservations) == 0 {
		return l
	}
	fork := l.forkForSums()
	fork.stored = cmp.Or(l.stored, l)
	var affected []object.Key
	for i := range reservations {
		o := reservations[i].object()
		fork.relinks = fork.relinks || l.Tables() != nil && o.Budget != nil && reservations[i].Budget.hasNames()
		fork.Add(o)
		affected = append(affected, fork.Dependents(o)...)
	}
	fork.recount(affected)
	return fork
}

func (f *budgetFactors) hasNames() bool { return len(f.Hosts)+len(f.Secrets) > 0 }

// without returns the names that are not among some others, sorted.
func without(names, others []string) []string {
	if rest := sets.New(names...).Delete(others...); len(rest) > 0 {
		return sets.List(rest)
	}
	return nil
}

// Repeats reports whether this is another review of the same write, which the earlier reservation then adds nothing to.
func (r *Reservation) Repeats(earlier Reservation) bool {
	return r.Object == earlier.Object && r.UID == earlier.UID && r.Replaces == earlier.Replaces && reflect.DeepEqual(r.factors, earlier.factors)
}

// Reservation returns what stands for the write while it is in flight, or nil if it raises no factor. rise is false
// where the write raises none but within a claim that is counted already, as an autoscaler's scaling does.
func (c *Change) Reservation() (r *Reservation, rise bool) {
	o, l := c.Object, c.after.Ledger
	next, old, truth := l.factorsOf(o), l.factorsOf(c.Old), l.factorsOf(c.truth)
	if next.Workload != nil && next.Workload.Surge.KeepsSets && old.Workload != nil {
		next.Workload.Template, old.Workload.Template = o.Template(), c.Old.Template()
		truth.Workload.Template = old.Workload.Template
	}
	if next.Workload != nil {
		next.Workload.Connections = slices.Concat(next.Workload.Connections, c.widening())
	}
	// Other replicas wait for a budget that is in flight, so that it counts for what follows it in the same apply.
	if old.covers(next) && (o.Budget == nil || sameSpec(o.Budget, c.Old.Budget)) {
		return nil, false
	}
	r = &Reservation{Object: clipKey(o.Key), UID: clip(o.UID), factors: next}
	if c.Old != nil {
		r.UID, r.Replaces = clip(c.Old.UID), c.Old.Version
	}
	switch {
	case o.Budget != nil:
		if was := old.Budget; was != nil {
			next.Budget.Hosts, next.Budget.Secrets = without(next.Budget.Hosts, was.Hosts), without(next.Budget.Secrets, was.Secrets)
		}
		return r, !truth.Budget.opensAsMuchAs(next.Budget) || next.Budget.hasNames() && l.EnforcesRead()
	case o.Autoscaler != nil:
		return r, true
	}
	next.Workload.Template = o.Template()
	return r, c.rises(truth.Workload, next.Workload)
}

// rises reports a write that raises a claim, or any factor of a workload that a budget may count. This ledger may lack
// the budget, the autoscaler or the borrowed template that would make a claim of that factor. Only replicas within an
// autoscaler's maximum are sure to be counted already.
func (c *Change) rises(was, is *workloadFactors) bool {
	o := c.Object
	mayCount := len(c.dependents())+len(o.Declared.Connections) > 0 || is.TemplateFrom != nil || o.StartedByHand() ||
		slices.ContainsFunc(is.Connections, isRead) && c.after.EnforcesRead()
	if !mayCount || was == nil {
		return mayCount
	}
	counted := was.Replicas
	if scaler := c.after.Autoscaler(o.Key); scaler != nil && o.Is(object.Scalable) {
		counted = max(counted, scaler.Autoscaler.Most())
	}
	if _, bounded := runs(c.truth.Workload); !bounded {
		was.Runs = is.Runs // any number is fewer
	}
	return is.Replicas > counted || !was.coversEachPod(is) || slices.ContainsFunc(c.dependents(), func(d Dependent) bool { return d.Raised })
}

// widening returns, as claims of the workload, what the write adds to the pools of found poolers: by a larger size,
// or by a new user. A reservation has no settings to read that from, so it holds the worst case upstream.
func (c *Change) widening() (claims []object.Connections) {
	for _, d := range c.dependents() {
		pooler := cmp.Or(d.Pooler, d.Budget)
		for _, is := range c.after.openings(pooler) {
			more := is.Each
			for _, was := range c.before.openings(pooler) {
				if was.Upstream == is.Upstream {
					more -= was.Each
				}
			}
			if more > 0 && d.Pods.Peak > 0 && is.Basis != api.Declared && is.Basis != api.Unknown && (d.Pooler == "" || d.Budget == is.Upstream) {
				claims = append(claims, object.Connections{Budget: is.Upstream, PerPod: capacity.CeilDiv(capacity.Times(more, is.Pods.Peak), d.Pods.Peak), Basis: is.Basis})
			}
		}
	}
	return claims
}

func sameSpec(a, b *object.Budget) bool {
	x, y := *a, *b
	x.Status = y.Status
	return reflect.DeepEqual(x, y)
}
