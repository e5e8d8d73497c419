package budget

import (
	"slices"

	"headroom/internal/capacity"
	"headroom/internal/index"
	"headroom/internal/object"
	"headroom/internal/spelling"
)

// Change is the sums around one object, before and after a write to it. In an audit there is no before.
type Change struct {
	Write
	before, after *reader
	holders       []object.Key
	counted       []Dependent // once they have been asked for
}

// Involves reports whether any claim or limit depends on an object, so that its change is worth working out.
func (l *Ledger) Involves(o *object.Object) bool {
	if o.Budget != nil || o.Workload != nil && (o.Workload.TemplateFrom != nil || len(l.opens(o, o).clients) > 0 || len(l.reader.Read(&l.Index, o).Servers) > 0) {
		return true
	}
	return o.Data == nil && (l.HasClaims() || o.Database != nil) && slices.ContainsFunc(l.Dependents(o), func(holder object.Key) bool {
		return l.account(holder) != noAccount || len(l.poolersIn(holder)) > 0
	})
}

// Audit returns the sums with an object in its place.
func (l *Ledger) Audit(o *object.Object) *Change {
	after := l.with(o, o)
	return &Change{Write: Write{Object: o}, after: after.read(), holders: index.Distinct(after.Dependents(o))}
}

// AuditAmong is Audit where only some objects are judged. An excess behind a full pooler is that pooler's finding. If the
// pooler is not judged, the object answers for what it adds, as it would if it were created.
func (l *Ledger) AuditAmong(o *object.Object, judged map[object.Key]bool) *Change {
	c := l.Audit(o)
	untold := func(limit Limit) bool {
		return limit.Exceeded() && limit.Shielded && !judged[limit.shield.Runner] && !judged[index.BudgetKey(limit.shield.Pooler)]
	}
	if o.Budget == nil && slices.ContainsFunc(c.dependents(), func(d Dependent) bool { return slices.ContainsFunc(d.Limits, untold) }) {
		return l.Change(l.NewWrite(o, nil))
	}
	return c
}

// Change returns the sums before and after a write. Any other update of the same object is left out of both, since
// only one of the two can be stored.
func (l *Ledger) Change(w Write) *Change {
	before := l.with(w.Object, w.truth)
	adopted := before
	if len(w.adopts) > 0 {
		adopted = before.forkForSums()
		adopted.Delete(w.adopts...)
	}
	c := adopted.Audit(w.Object)
	c.Write, c.before = w, before.read()
	return c
}

// Dependent is a claim that depends on the object, with the limits that it must fit.
type Dependent struct {
	Claim
	// The workload that holds the claim, as kind and name; absent if that is the object itself.
	Workload string `json:"workload,omitempty"`
	// No such budget is known, so there are no links.
	Unknown bool `json:"unknown,omitempty"`
	// The limits on the way to the database, in order.
	Limits []Limit `json:"links"`
	// Where a link is over: the largest count, in the terms of pods.basis, at which none is. -1 if there is none.
	Fits int64 `json:"fits"`
	// The write under admission raises the claim. Never set in an audit.
	Raised bool `json:"raised,omitempty"`
	// The write declares it for pods that it leaves as they are.
	Declares bool `json:"declares,omitempty"`
	// In words, where the number was read, and the setting to change.
	Source  string `json:"source"`
	Setting string `json:"setting,omitempty"`
	// The count before a write that lowers it, and what set that.
	WasCount int64  `json:"was_count,omitempty"`
	WasBasis string `json:"was_basis,omitempty"`
	// For a budget that is not known, the one that was probably meant.
	Nearest string `json:"nearest,omitempty"`

	tier tier
}

// dependents returns the claims that depend on the object and that a budget counts, without the advice that only a
// message needs.
func (c *Change) dependents() (all []Dependent) {
	if c.counted != nil {
		return c.counted
	}
	for _, holder := range c.holders {
		for _, d := range c.after.counted(holder) {
			if d.Unknown = len(d.Limits) == 0; holder != c.Object.Key {
				d.Workload = holder.Kind + " " + holder.Name
			}
			for i := range d.Limits {
				d.Limits[i].Closed = d.Pooler == "" && !c.after.Get(index.BudgetKey(d.Limits[i].Budget)).Budget.Admits(c.Object.Namespace)
			}
			if d.Declares = slices.Contains(c.added, d.Budget); c.before != nil {
				c.compare(&d)
			}
			all = append(all, d)
		}
	}
	c.counted = all
	return all
}

// counted returns a workload's claims and those of its poolers, each in the widest tier that a limit on its way
// enforces, and with the limits that count it.
func (r *reader) counted(holder object.Key) (all []Dependent) {
	keep := func(budget string, stateful bool, first tier) (limits []Limit, widest tier) {
		limits = slices.DeleteFunc(r.limits(budget, view{stateful: stateful}), func(limit Limit) bool { return limit.tier < first })
		for _, limit := range limits {
			widest = max(widest, limit.tier)
		}
		return limits, widest
	}
	a := r.account(holder)
	for _, claim := range a.claims[assumedTier] {
		first := tier(slices.IndexFunc(a.claims[:], func(claims []Claim) bool { return claimOn(claims, claim.Budget).Budget != "" }))
		if limits, t := keep(claim.Budget, claim.stateful(), first); t >= first {
			figure := a.figureOn(claim.Budget)
			all = append(all, Dependent{Claim: claimOn(a.claims[t], claim.Budget), Limits: limits, Source: figure.Source, Setting: figure.Setting, tier: t})
		}
	}
	for _, o := range r.openingsIn(holder) {
		if limits, t := keep(o.Upstream, false, tierOf(o.Basis)); len(limits) > 0 {
			all = append(all, Dependent{Claim: r.claimOf(&o, t), Limits: limits, Source: o.Source, Setting: o.Setting, tier: t})
		}
	}
	return all
}

// compare notes what the write does to a claim and its limits.
func (c *Change) compare(d *Dependent) {
	if d.Pooler != "" {
		d.Raised = !slices.ContainsFunc(c.before.openings(d.Pooler), func(o Opening) bool {
			return o.Upstream == d.Budget && o.Most >= capacity.Times(d.PerPod, d.Pods.Peak)
		})
		c.markRaised(d.Limits, false, false)
		return
	}
	before := c.before.account(d.Holder).claims[assumedTier]
	was := claimOn(c.before.account(d.Holder).claims[d.tier], d.Budget)
	// A claim that had no bound counted as nothing, but giving it one raises nothing.
	if was.Pods.Unbounded && d.PerPod <= was.PerPod {
		return
	}
	d.Raised = d.Total > was.Total || d.PerPod > max(was.PerPod, was.EarlierPerPod) || d.sum().peak.stateful > was.sum().peak.stateful
	if d.Pods.Count < was.Pods.Count {
		d.WasCount, d.WasBasis = was.Pods.Count, was.Pods.Basis
	}
	// A Job that is added runs beside those of its owner, and takes the place of none.
	noMorePods := len(before) > 0 && d.Pods.Peak <= before[0].Pods.Peak && (d.Holder == c.Object.Key || c.Object.Controller == nil)
	c.markRaised(d.Limits, noMorePods, noMorePods && c.returns(d.Holder))
}

// returns reports a write that goes back to what the pods of one earlier template open.
func (c *Change) returns(holder object.Key) bool {
	present := c.after.account(holder).present
	return slices.ContainsFunc(c.before.account(holder).remembered, func(e object.Earlier) bool {
		return within(present.Connections, e.Connections) && (e.Stateful || !present.Stateful)
	})
}

// markRaised compares each limit with what it was. While old and new pods run side by side the peak may rise, and
// that is no raise if there are no more pods and it settles no higher: so a move onto a pooler passes.
func (c *Change) markRaised(limits []Limit, noMorePods, returns bool) {
	for i := range limits {
		limit := &limits[i]
		was, is := c.before.demand(limit.Budget, limit.tier), c.after.demand(limit.Budget, limit.tier)
		settlesHigher := limit.of(is.settled) > limit.of(was.settled)
		limit.Raised = limit.Demand > limit.of(was.peak) && (settlesHigher || !noMorePods) ||
			settlesHigher && limit.of(is.settled) > limit.Capacity && !returns
		limit.Shielded = limit.Shielded && !limit.Raised
		if demand := limit.of(was.peak); demand > max(limit.of(is.settled), limit.Capacity) {
			limit.Was = demand
		}
	}
}

// Claims returns the claims that depend on the object: its own, its target's, or its owner's.
func (c *Change) Claims() []Dependent {
	if c == nil || c.Object.Budget != nil {
		return nil
	}
	all, fits := c.dependents(), map[object.Key]int64{}
	for i := range all {
		d := &all[i]
		if d.Unknown {
			d.Nearest = c.nearestBudget(d.Budget)
		}
		if !slices.ContainsFunc(d.Limits, Limit.Exceeded) {
			continue
		}
		if _, known := fits[d.Holder]; !known {
			fits[d.Holder] = c.after.largestFitting(d.Holder, d.Pods.Count, raisable(all, d.Holder))
		}
		d.Fits = fits[d.Holder]
	}
	return all
}

// raisable returns the limits that a workload's size has a part in.
func raisable(all []Dependent, holder object.Key) (limits []Limit) {
	for _, d := range all {
		for _, limit := range d.Limits {
			if d.Holder == holder && max(d.PerPod, d.EarlierPerPod) > 0 && !limit.Shielded {
				limits = append(limits, limit)
			}
		}
	}
	return limits
}

func (c *Change) nearestBudget(name string) string {
	var names []string
	for _, o := range c.after.OfKind(object.KindBudget) {
		if o.Key != c.Object.Key {
			names = append(names, o.Name)
		}
	}
	return spelling.Nearest(name, names)
}
