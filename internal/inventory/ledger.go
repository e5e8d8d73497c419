package inventory

import (
	"maps"
	"slices"

	"headroom/internal/api"
	"headroom/internal/object"
)

// Link is one limit that a claim must fit on its way to the database.
type Link struct {
	Budget string `json:"budget"`
	// connections: the budget's capacity. sessions: a session pooler's server connections.
	// pinned: a pinning pooler's server connections, against the claims that have session features.
	Limit    string `json:"limit"`
	Demand   int64  `json:"demand"`
	Capacity int64  `json:"capacity"`
	// By how much the demand is above the capacity, if it is.
	Over int64 `json:"over,omitempty"`
	// The budget's pooler mode, if it is a pooler.
	Mode string `json:"mode,omitempty"`
	// The budget does not list the object's namespace.
	Closed bool `json:"closed,omitempty"`
	// The write under admission raises the demand. Never set in an audit.
	Raised bool `json:"raised,omitempty"`
}

// Exceeded reports whether the demand is above the capacity.
func (l Link) Exceeded() bool { return l.Over > 0 }

func newLink(o *object.Object, limit string, demand, capacity int64) Link {
	return Link{Budget: o.Name, Limit: limit, Demand: demand, Capacity: capacity, Over: max(demand-capacity, 0), Mode: o.Budget.Mode}
}

// ledger reads the running sums through a view. Its cost does not depend on the number of claims.
type ledger struct {
	view
	shift map[string]sum // what the view adds to the stored sums
}

func (v view) ledger(holders []object.Key) ledger {
	l := ledger{v, map[string]sum{}}
	for _, holder := range holders {
		addClaims(l.shift, v.inv.claims[holder], -1)
		addClaims(l.shift, v.heldBy(holder), 1)
	}
	return l
}

// resized returns the ledger with one workload's claims at another count.
func (l ledger) resized(claims []Claim, count int64) ledger {
	resized := ledger{l.view, maps.Clone(l.shift)}
	for _, claim := range claims {
		addClaims(resized.shift, []Claim{claim}, -1)
		claim.Pods.Now = count
		addClaims(resized.shift, []Claim{claim.at(count)}, 1)
	}
	return resized
}

// demand is the claims on a budget, and what its poolers open. passed guards against a cycle.
func (l ledger) demand(budget string, passed ...string) sum {
	total := l.inv.sums[budget].plus(l.shift[budget], 1)
	for _, pooler := range l.linked(poolsFor, budgetKey(budget)) {
		if pooler.Name != budget && !slices.Contains(passed, pooler.Name) {
			total = total.plus(l.demand(pooler.Name, append(passed, budget)...).through(pooler.Budget), 1)
		}
	}
	return total
}

// through is what a pooler opens upstream for this demand.
func (s sum) through(pooler *object.Budget) sum {
	most := pooler.ServerConnections
	return sum{min(s.peak, most), min(s.stateful, most), min(s.now, most)}
}

// chain returns a budget and its upstreams, as far as they are known. In a cycle it stops before the first repeat.
func (v view) chain(budget string) (chain []*object.Object) {
	for o := v.get(budgetKey(budget)); o != nil && !slices.Contains(chain, o); o = v.get(budgetKey(o.Budget.Upstream)) {
		chain = append(chain, o)
	}
	return chain
}

// root returns the budget that holds the reservations of a chain. Every chain that ends in one cycle agrees on it.
func root(chain []*object.Object) *object.Object {
	last := chain[len(chain)-1]
	if start := slices.IndexFunc(chain, func(o *object.Object) bool { return o.Name == last.Budget.Upstream }); start >= 0 {
		return sorted(slices.Clone(chain[start:]))[0]
	}
	return last
}

// links returns the limits along a budget's chain. stateful adds those that only session features meet.
func (l ledger) links(budget string, stateful bool) (links []Link) {
	for _, o := range l.chain(budget) {
		b, demand := o.Budget, l.demand(o.Name)
		links = append(links, newLink(o, "connections", demand.peak, b.Capacity))
		if b.Mode == api.SessionMode {
			links = append(links, newLink(o, "sessions", demand.peak, b.ServerConnections))
		} else if b.Mode == api.PinningMode && stateful {
			links = append(links, newLink(o, "pinned", demand.stateful, b.ServerConnections))
		}
	}
	return links
}

// markRaised sets Raised on the links whose demand is above what it was before.
func markRaised(links []Link, before ledger) {
	for i := range links {
		earlier := before.demand(links[i].Budget)
		if links[i].Limit == "pinned" {
			earlier.peak = earlier.stateful
		}
		links[i].Raised = links[i].Demand > earlier.peak
	}
}

// Standing is the state of one budget.
type Standing struct {
	*object.Object
	// Its own limits: its capacity first, then that of a session or pinning pooler.
	Links []Link
	// The demand as things stand, rather than at peak.
	Now int64
}

// Exceeded reports whether the demand is above any of the budget's own limits.
func (s Standing) Exceeded() bool { return slices.ContainsFunc(s.Links, Link.Exceeded) }

// Standings returns the state of every budget, sorted by name. Reservations are not part of it.
func (inv *Inventory) Standings() (standings []Standing) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	l := view{inv: inv}.ledger(nil)
	for _, o := range inv.budgets() {
		own := slices.DeleteFunc(l.links(o.Name, true), func(link Link) bool { return link.Budget != o.Name })
		standings = append(standings, Standing{o, own, l.demand(o.Name).now})
	}
	return standings
}

func (inv *Inventory) budgets() []*object.Object {
	return sorted(slices.Collect(maps.Keys(inv.shelves[kindShelf(object.KindBudget, "")])))
}
