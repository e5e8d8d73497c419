package budget

import (
	"cmp"
	"slices"
	"strconv"

	"headroom/internal/api"
	"headroom/internal/connections"
	"headroom/internal/directory"
	"headroom/internal/object"
)

// account is one workload's claims, and what must be remembered to work out its next ones. It is never changed.
type account struct {
	holder object.Key
	uid    string
	claims [estimateTier][]Claim
	// Those of its first copy.
	clients []directory.Client
	pods    Pods
	// Its revision does not say all that is declared for the present template.
	unrecorded bool
	// What its pods open, under the digest of its template.
	present object.Earlier
	// The revision that runs that template, where the digests cannot tell.
	revision string
	// The same for the earlier templates that may still have pods. A revision need not say what the workload
	// declared while it ran.
	remembered []object.Earlier
}

var noAccount = &account{}

func (l *Ledger) account(holder object.Key) *account {
	return cmp.Or(l.accounts.Get(holder, 0), noAccount)
}

// earlierPods is the pods of one earlier template, or of one Job.
type earlierPods struct {
	object.Earlier
	// Those that exist, and those that their revision wants. Both are 0 where none can be seen, but some may exist.
	pods, wanted int64
	// Those that its controller holds on to.
	held int64
}

// newAccount works out a workload's claims: over all its copies, the largest on each budget.
func (l *Ledger) newAccount(holder object.Key, before *account) *account {
	var after *account
	for _, o := range l.Copies(holder) {
		if o.Workload == nil || o.Workload.Finished || l.SurelyOwned(o) {
			continue
		}
		for _, source := range l.Templates(o) {
			next := l.accountOf(o, source, before)
			if after == nil {
				after = next
				continue
			}
			after.join(next)
		}
	}
	if after == nil || len(after.claims[assumedTier])+len(after.clients) == 0 {
		return noAccount
	}
	return after
}

// join adds another copy of the workload.
func (a *account) join(other *account) {
	for t := range a.claims {
		a.claims[t] = slices.Clone(a.claims[t]) // tiers share theirs
		for _, claim := range other.claims[t] {
			a.claims[t] = joinClaim(a.claims[t], claim)
		}
	}
	for _, c := range other.clients {
		if i := slices.IndexFunc(a.clients, func(own directory.Client) bool { return own.Budget == c.Budget }); i < 0 {
			a.clients = append(a.clients, c)
		} else if c.PerPod > a.clients[i].PerPod {
			a.clients[i] = c
		}
	}
}

// figureOn returns where its number for a budget was read.
func (a *account) figureOn(budget string) connections.Figure {
	if i := slices.IndexFunc(a.clients, func(c directory.Client) bool { return c.Budget == budget }); i >= 0 {
		return a.clients[i].Figure()
	}
	return connections.Figure{Source: "the pods of an earlier template"}
}

// accountOf works out the account of one copy of a workload, which runs the template of source.
func (l *Ledger) accountOf(o, source *object.Object, before *account) *account {
	if before.uid != o.UID && o.UID != "" {
		before = noAccount
	}
	d, history, jobs := l.opens(o, source), l.History(o), []*object.Object(nil)
	if i := o.Instance; i != nil && len(d.clients) == 0 && l.Revision(i.Revision) != nil {
		d.connections = l.Revision(i.Revision).Connections // a pod that its StatefulSet has left
	}
	if o.Workload.Job != nil {
		jobs = l.jobs(o.Key)
	}
	a := &account{holder: o.Key, uid: o.UID, clients: d.clients, present: d.earlier(0), remembered: before.remembered}
	// A digest takes time to make from a file or a review, and is of use only beside others.
	if source.Raw == nil || before.present.Template != 0 || len(history)+len(jobs) > 0 {
		a.present.Template = source.Template()
	}
	if a.present.Template == before.present.Template {
		a.revision = before.revision
	} else if before.present.Template != 0 {
		a.remembered = append([]object.Earlier{before.present}, a.remembered...)
	}
	if progress := o.Workload.Progress; !progress.Behind && progress.Current != "" {
		a.revision = progress.Current
	}
	a.remembered = slices.Concat(a.remembered, l.published(o))
	earlier := a.earlierPods(l, o, history, jobs)
	found := o.Workload.Earlier
	if source != o {
		found = slices.Concat(found, source.Workload.Earlier)
	}
	for _, running := range found {
		earlier = append(earlier, earlierPods{Earlier: running})
	}
	earlier = append(earlier, a.compareRevision(o, history)...)
	if len(d.connections)+len(d.clients)+len(earlier) > 0 {
		a.pods = l.Pods(o)
		a.claims = claimsOf(o, a.pods, d, a.heldPods(l, o, history), earlier)
	}
	return a
}

func (a *account) isPresent(r *object.Revision) bool {
	return r.Template == a.present.Template || r.Key.Name == a.revision
}

// held returns the pods of a revision that can outlast a lower peak. A stuck rollout keeps what its ReplicaSets want, and
// a StatefulSet removes no pod while an earlier one is unready.
func (l *Ledger) held(o *object.Object, r *object.Revision) int64 {
	if r.Key.Kind == object.KindRevision && o.Is(object.Scalable) {
		return l.Running(r)
	}
	return r.Replicas
}

// heldPods returns those of the present template. Its ReplicaSet follows a lower count at once.
func (a *account) heldPods(l *Ledger, o *object.Object, history []*object.Revision) (pods int64) {
	for _, r := range history {
		if a.isPresent(r) {
			pods += l.held(o, r) - max(r.Replicas-o.Workload.Replicas, 0)
		}
	}
	return pods
}

// compareRevision holds a StatefulSet's or DaemonSet's own annotation against that of the revision which it runs.
// An undo restores only the template, and leaves the annotation that was written for the revision after it. Such
// pods open what their own revision says.
func (a *account) compareRevision(o *object.Object, history []*object.Revision) []earlierPods {
	i := slices.IndexFunc(history, func(r *object.Revision) bool { return r.Template == a.present.Template })
	if i < 0 || history[i].Key.Kind != object.KindRevision || onTemplate(o.Declared.ConnectionsField) {
		return nil
	}
	own, claims := history[i], o.Declared.Connections
	a.unrecorded = !within(claims, own.Connections)
	others := slices.Delete(slices.Clone(history), i, i+1)
	if len(others) == 0 || len(claims) == 0 || !slices.Equal(others[len(others)-1].Connections, claims) || within(own.Connections, claims) {
		return nil
	}
	return []earlierPods{{Earlier: own.Earlier}}
}

// earlierPods returns the pods that do not run the present template, and forgets the templates that have none.
func (a *account) earlierPods(l *Ledger, o *object.Object, history []*object.Revision, jobs []*object.Object) (earlier []earlierPods) {
	known := a.remembered
	a.remembered = nil
	recall := func(template object.Digest, fallback object.Earlier) object.Earlier {
		i := slices.IndexFunc(known, func(e object.Earlier) bool { return e.Template == template })
		if i < 0 || template == a.present.Template {
			return fallback
		}
		if !slices.ContainsFunc(a.remembered, func(e object.Earlier) bool { return e.Template == template }) {
			a.remembered = append(a.remembered, known[i])
		}
		return known[i]
	}
	for _, job := range jobs {
		opens := l.opens(job, job).earlier(0)
		if len(known) > 0 {
			opens.Connections = larger(opens.Connections, recall(job.Template(), object.Earlier{}).Connections)
		}
		if len(opens.Connections) > 0 {
			earlier = append(earlier, earlierPods{Earlier: opens, pods: job.Workload.Replicas})
		}
	}
	progress, seen := o.Workload.Progress, int64(0)
	for i, r := range history {
		if a.isPresent(r) {
			continue
		}
		scalable := r.Key.Name == progress.Partition || progress.Paused && i == len(history)-1 && !slices.ContainsFunc(history, a.isPresent)
		if pods := l.Running(r); pods > 0 || scalable {
			earlier, seen = append(earlier, earlierPods{recall(r.Template, l.opensIn(r)), pods, r.Replicas, l.held(o, r)}), seen+pods
		}
	}
	// Watches lag each by itself. Until the pods that the workload's status tells of are seen, they may be of any template.
	if progress.Behind || progress.EarlierPods > seen {
		for _, e := range known {
			earlier = append(earlier, earlierPods{Earlier: recall(e.Template, object.Earlier{})})
		}
	}
	return earlier
}

// published returns what the budgets' status remembers of a workload.
func (l *Ledger) published(o *object.Object) (all []object.Earlier) {
	for _, budget := range l.Remembering(o.Key) {
		for _, entry := range budget.Budget.Status.Earlier {
			digest, err := strconv.ParseUint(entry.Template, 16, 64)
			if err != nil || object.Key(entry.Workload) != o.Key || entry.UID != o.UID {
				continue
			}
			i := slices.IndexFunc(all, func(e object.Earlier) bool { return e.Template == object.Digest(digest) })
			if i < 0 {
				i, all = len(all), append(all, object.Earlier{Template: object.Digest(digest)})
			}
			all[i].Connections = append(all[i].Connections, object.Connections{Budget: budget.Name, PerPod: entry.PerPod, Basis: entry.Basis})
			all[i].Stateful = all[i].Stateful || entry.Stateful
		}
	}
	return all
}

// Earlier returns, by budget, what its status must remember: the earlier templates of the workloads that now
// open less, and the present ones that were annotated after their revision was made. Each list is sorted.
func (l *Ledger) Earlier() map[string][]api.EarlierPods {
	all, r := map[string][]api.EarlierPods{}, l.read()
	for a := range l.accounts.Values() {
		add := func(e object.Earlier, connections []object.Connections) {
			for _, c := range connections {
				all[c.Budget] = append(all[c.Budget], api.EarlierPods{
					Workload: api.Reference(a.holder), UID: a.uid, Template: strconv.FormatUint(uint64(e.Template), 16),
					PerPod: c.PerPod, Basis: c.Basis, Stateful: e.Stateful,
				})
			}
		}
		for _, e := range a.remembered {
			enforced := slices.DeleteFunc(slices.Clone(e.Connections), func(c object.Connections) bool { return !r.enforces(c) })
			if !within(enforced, a.present.Connections) || e.Stateful && !a.present.Stateful {
				add(e, enforced)
			}
		}
		if a.unrecorded {
			add(a.present, upTo(declaredTier, a.present.Connections))
		}
	}
	for _, entries := range all {
		slices.SortFunc(entries, func(a, b api.EarlierPods) int {
			return cmp.Or(object.Key(a.Workload).Compare(object.Key(b.Workload)), cmp.Compare(a.Template, b.Template), cmp.Compare(a.Basis, b.Basis))
		})
	}
	return all
}
