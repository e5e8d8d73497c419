package inventory

import (
	"slices"
	"time"

	"headroom/internal/capacity"
	"headroom/internal/object"
	"headroom/internal/spelling"
)

// Write describes the admission of an object, as opposed to its audit.
type Write struct {
	// Old returns the stored object, or nil for a create. It is called only if there are claims.
	Old func() *object.Object
	// Objects just read from the API server, which the inventory may not have yet.
	Fresh []*object.Object
}

// Scope is the inventory as one object sees it, with that object in its place.
type Scope struct {
	Object *object.Object
	write  *Write
	after  view
}

// Around returns the scope of an object. write is nil in an audit.
func (inv *Inventory) Around(o *object.Object, write *Write) Scope {
	v := view{inv: inv}
	if write != nil {
		for _, fresh := range write.Fresh {
			v.over = append(v.over, overlay{fresh.Key, fresh})
		}
	}
	return Scope{o, write, v.with(o.Key, o)}
}

func (s Scope) lock() (unlock func()) {
	s.after.inv.mu.RLock()
	return s.after.inv.mu.RUnlock
}

// Hosts returns the index of host names.
func (s Scope) Hosts() Hosts { return s.after.inv.Hosts() }

// Held is a claim that depends on the object, with the limits that it must fit.
type Held struct {
	Claim
	// The workload that holds the claim, as kind and name; absent if that is the object itself.
	Workload string `json:"workload,omitempty"`
	// No such budget is known, so there are no links.
	Unknown bool   `json:"unknown,omitempty"`
	Links   []Link `json:"links"`
	// Where a link is over: the largest count, in the terms of pods.basis, at which none is. -1 if there is none.
	Fits int64 `json:"fits"`
	// The write under admission raises the claim. Never set in an audit.
	Raised bool `json:"raised,omitempty"`
	// For a budget that is not known, the one that was probably meant.
	Nearest string `json:"nearest,omitempty"`
}

func distinct(keys []object.Key) []object.Key {
	if len(keys) < 2 {
		return keys
	}
	return slices.Compact(slices.SortedFunc(slices.Values(keys), object.Key.Compare))
}

// ledgers returns the sums after and before the write, with the reservations on these budgets' chains.
func (s Scope) ledgers(holders []object.Key, budgets []string) (after, before ledger) {
	after = s.after.ledger(holders)
	if s.write == nil {
		return after, after
	}
	before = s.after.with(s.Object.Key, s.write.Old()).ledger(holders)
	var roots []*object.Object
	for _, budget := range budgets {
		if chain := s.after.chain(budget); len(chain) > 0 && !slices.Contains(roots, root(chain)) {
			roots = append(roots, root(chain))
		}
	}
	own := func(key object.Key) bool { return key == s.Object.Key || slices.Contains(holders, key) }
	// A Job's siblings may have taken the room that its CronJob's claim leaves, so they count as part of its rise.
	ownOrSibling := func(key object.Key) bool {
		return own(key) || linkOf(s.Object).relation == madeBy && key.Kind == object.KindJob && key.Namespace == s.Object.Namespace
	}
	now := time.Now()
	for _, o := range roots {
		after.reserve(o, own, now)
		before.reserve(o, ownOrSibling, now)
	}
	return after, before
}

// Claims returns the claims that depend on the object: its own, its target's, or its owner's.
func (s Scope) Claims() (held []Held) {
	defer s.lock()()
	holders := distinct(s.after.holders(s.Object))
	var budgets []string
	for _, holder := range holders {
		for _, claim := range s.after.heldBy(holder) {
			held, budgets = append(held, Held{Claim: claim}), append(budgets, claim.Budget)
		}
	}
	if len(held) == 0 {
		return nil
	}
	if s.write != nil {
		// An autoscaler that moves to another target frees its old one.
		holders = distinct(append(holders, s.after.holders(s.write.Old())...))
	}
	after, before := s.ledgers(holders, budgets)
	fits := map[object.Key]int64{}
	for i := range held {
		h := &held[i]
		s.describe(h, after, before)
		if slices.ContainsFunc(h.Links, Link.Exceeded) {
			if _, known := fits[h.Holder]; !known {
				fits[h.Holder] = after.largestFitting(s.after.heldBy(h.Holder), h.Pods.Count)
			}
			h.Fits = fits[h.Holder]
		}
	}
	return held
}

func (s Scope) describe(h *Held, after, before ledger) {
	if h.Holder != s.Object.Key {
		h.Workload = h.Holder.Kind + " " + h.Holder.Name
	}
	h.Links = after.links(h.Budget, len(h.Features) > 0)
	for i := range h.Links {
		h.Links[i].Closed = !after.get(budgetKey(h.Links[i].Budget)).Budget.Admits(s.Object.Namespace)
	}
	if s.write != nil {
		// A claim that had no bound counted as nothing, but giving it one raises nothing.
		if was := claimOn(before.heldBy(h.Holder), h.Budget); !was.Pods.Unbounded || h.PerPod > was.PerPod {
			markRaised(h.Links, before)
			h.Raised = h.Total > was.Total || h.PerPod > was.PerPod || h.sum().stateful > was.sum().stateful
		}
	}
	if len(h.Links) == 0 {
		h.Unknown, h.Nearest = true, s.nearestBudget(h.Budget)
	}
}

func (l ledger) largestFitting(claims []Claim, limit int64) int64 {
	return capacity.Largest(limit, func(count int64) bool {
		resized := l.resized(claims, count)
		return !slices.ContainsFunc(claims, func(c Claim) bool {
			return c.PerPod > 0 && slices.ContainsFunc(resized.links(c.Budget, len(c.Features) > 0), Link.Exceeded)
		})
	})
}

func (s Scope) nearestBudget(name string) string {
	var names []string
	for o := range s.after.inv.shelves[kindShelf(object.KindBudget, "")] {
		if o.Key != s.Object.Key {
			names = append(names, o.Name)
		}
	}
	return spelling.Nearest(name, names)
}

// Exhaustion returns the smallest size at which a workload's pods overrun a limit while all others stay as they
// are now, and that limit's budget. The size is 0 if its maximum does not.
func (s Scope) Exhaustion() (size int64, budget string) {
	defer s.lock()()
	claims := s.after.heldBy(s.Object.Key)
	overrun := func(count int64) string {
		l := s.after.ledger(nil)
		for _, claim := range claims {
			l.shift[claim.Budget] = sum{now: capacity.Times(count, claim.PerPod) - claim.sum().now}
		}
		for _, claim := range claims {
			for _, link := range l.links(claim.Budget, len(claim.Features) > 0) {
				if claim.PerPod > 0 && min(l.demand(link.Budget).now, link.Demand) > link.Capacity {
					return link.Budget
				}
			}
		}
		return ""
	}
	most := s.after.pods(s.Object).Count
	if size = max(capacity.Largest(most, func(count int64) bool { return overrun(count) == "" })+1, 1); size > most {
		return 0, ""
	}
	return size, overrun(size)
}

// Chain is a budget's place among the others.
type Chain struct {
	// The budget and its known upstreams, in order.
	Names []string `json:"names"`
	// Its upstreams lead back to it.
	Cycle bool `json:"cycle,omitempty"`
	// Its upstream, if no such budget is known.
	UnknownUpstream string `json:"unknown_upstream,omitempty"`
	// The upstream that was probably meant.
	Nearest string `json:"nearest,omitempty"`
	Links   []Link `json:"links"`
}

// Chain describes a ConnectionBudget. It is nil for any other kind.
func (s Scope) Chain() *Chain {
	if s.Object.Budget == nil {
		return nil
	}
	defer s.lock()()
	after, before := s.ledgers(nil, []string{s.Object.Name})
	budgets, chain := s.after.chain(s.Object.Name), &Chain{Links: after.links(s.Object.Name, true)}
	markRaised(chain.Links, before)
	for _, o := range budgets {
		chain.Names = append(chain.Names, o.Name)
	}
	chain.Cycle = budgets[len(budgets)-1].Budget.Upstream == s.Object.Name && s.Object.Name != ""
	if upstream := s.Object.Budget.Upstream; upstream != "" && len(budgets) == 1 && !chain.Cycle {
		chain.UnknownUpstream, chain.Nearest = upstream, s.nearestBudget(upstream)
	}
	return chain
}

// Claimed reports whether a budget is claimed for the object's pods: by itself, its owner, or a Rollout that runs them.
// A claim with a bad value may name any budget.
func (s Scope) Claimed(budget string) bool {
	defer s.lock()()
	return slices.ContainsFunc(append(s.after.linked(borrowsTemplate, s.Object.Key), s.Object, s.after.owner(s.Object)), func(o *object.Object) bool {
		return o != nil && (o.Declared.ConnectionsField != "" && o.Declared.Connections == nil ||
			slices.ContainsFunc(o.Declared.Connections, func(c object.Connections) bool { return c.Budget == budget }))
	})
}
