package plan

import (
	"cmp"
	"fmt"
	"slices"

	"headroom/internal/api"
	"headroom/internal/budget"
	"headroom/internal/connections"
	"headroom/internal/directory"
	"headroom/internal/object"
)

// Budget is a ConnectionBudget, a found server or an outside host, with all that draws on it.
type Budget struct {
	Name string `json:"name"`
	// Set where a repository deploys to several.
	Cluster string `json:"cluster,omitempty"`
	// That of the capacity, and in words where it was read.
	Basis   api.Basis `json:"basis"`
	Source  string    `json:"source"`
	Service string    `json:"service,omitempty"`
	// What runs the server, if that was found.
	Object *api.Reference `json:"object,omitzero"`
	// For one instance.
	MaxConnections int64 `json:"maxConnections,omitzero"`
	// It and the headroom are absent where the basis is unknown.
	Capacity *int64 `json:"capacity,omitzero"`

	// These four and Claims are of what is enforced, which is nothing without a ConnectionBudget.
	Now      int64  `json:"demandNow"`
	Peak     int64  `json:"demandPeak"`
	Headroom *int64 `json:"headroom,omitzero"`
	Exceeded bool   `json:"exceeded"`

	// These and Shares are of every sized client.
	Estimate      int64     `json:"estimate"`
	EstimateNow   int64     `json:"estimateNow"`
	EstimateBasis api.Basis `json:"estimateBasis"`
	Unsized       int64     `json:"unsized"`
	// By how much the estimate is above a limit, and what to change then.
	Over   int64  `json:"over,omitzero"`
	Advice string `json:"advice,omitempty"`

	// Its demands and claims are the least that they can be, and its headroom the most.
	Partial bool `json:"partial,omitzero"`
	// For a pooler. Of several upstreams, this is the first.
	Upstream          string `json:"upstream,omitempty"`
	Mode              string `json:"mode,omitempty"`
	ServerConnections int64  `json:"serverConnections,omitzero"`
	// The demand that needs a server connection each: all of a session pooler's, and what a pinning one pins.
	Held int64 `json:"held,omitzero"`
	// The largest first.
	Claims []Claim `json:"claims"`
	Shares []Claim `json:"shares"`

	id        string // its name in the ledger
	upstreams []string
	counts    api.Basis
	// The estimate as a share of the tightest limit.
	use float64
}

// Declared reports whether it is a ConnectionBudget.
func (b *Budget) Declared() bool { return b.Basis == api.Declared }

// Overrun reports whether the estimate is above one of its limits.
func (b *Budget) Overrun() bool { return b.Over > 0 }

func (b *Budget) limit() int64 { return *cmp.Or(b.Capacity, new(int64)) }

// Claim is what a workload, or a pooler on behalf of its own claims, may open.
type Claim struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Now       int64  `json:"now"`
	Peak      int64  `json:"peak"`
	// How the peak comes about.
	Arithmetic string    `json:"arithmetic"`
	Basis      api.Basis `json:"basis"`
	Source     string    `json:"source"`

	pooler string
}

// Who names the claimant.
func (c Claim) Who() string {
	return object.Key{Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}.String()
}

func largestFirst(claims []Claim) []Claim {
	slices.SortStableFunc(claims, func(x, y Claim) int { return cmp.Compare(y.Peak, x.Peak) })
	return claims
}

// way returns a budget and all that lie behind it.
func (p *Plan) way(id string) (way []*Budget) {
	for ids := []string{id}; len(ids) > 0; ids = ids[1:] {
		if b := p.byID[ids[0]]; b != nil && !slices.Contains(way, b) {
			way, ids = append(way, b), append(ids, b.upstreams...)
		}
	}
	return way
}

func (p *Plan) addBudgets(ledger *budget.Ledger) {
	estimates := ledger.Estimates()
	p.byID = map[string]*Budget{}
	for i := range estimates {
		b := budgetOf(&estimates[i])
		p.Budgets, p.byID[b.id] = append(p.Budgets, b), b
	}
	for _, s := range ledger.Standings() {
		b, own := p.byID[s.Name], s.Limits[0]
		b.Now, b.Peak, b.Headroom, b.Exceeded = s.Now, own.Demand, new(own.Capacity-own.Demand), s.Exceeded()
		if len(s.Limits) > 1 {
			b.Held = s.Limits[1].Demand
		}
	}
	for i := range estimates {
		e := &estimates[i]
		b := p.byID[e.Name]
		for _, part := range e.Parts {
			for _, c := range ledger.ClientsOf(part.Holder) {
				if c.Budget == e.Name && part.Pooler == "" {
					part.Source = sourceOf(c)
				}
			}
			p.addPart(b, part)
		}
		if largestFirst(b.Claims); b.Overrun() {
			b.Advice = advice(ledger, e)
		}
	}
	for _, c := range ledger.Claims() {
		switch left := fmt.Sprintf("the claim of %s on %s is not counted: ", c.Holder, c.Budget); {
		case p.byID[c.Budget] == nil:
			p.Skipped = append(p.Skipped, left+"no such budget is known")
		case uncountedPods(c.Pods) != "":
			p.Skipped = append(p.Skipped, left+uncountedPods(c.Pods))
		}
	}
}

// uncountedPods says why a workload's pods cannot be counted. It is empty if they can.
func uncountedPods(pods budget.Pods) string {
	switch {
	case pods.Unbounded:
		return "nothing bounds its Jobs"
	case pods.Unknown:
		return "files do not show how many nodes it runs on"
	}
	return ""
}

func budgetOf(e *budget.Estimate) *Budget {
	b := &Budget{id: e.Name, Name: directory.Shown(e.Name), Estimate: e.Peak, EstimateNow: e.Now, Unsized: e.Unsized, EstimateBasis: api.Declared}
	b.Basis, b.Source = e.Basis()
	if len(e.Servers) > 0 {
		server := e.Servers[0]
		b.Service, b.MaxConnections, b.Object = server.Service, server.MaxConnections, new(api.Reference(server.Runner.Key))
		if server.Pooler != nil {
			b.Mode = server.Pooler.Mode
		}
	}
	if e.Declared != nil {
		declared := e.Declared.Budget
		b.MaxConnections, b.Mode, b.counts = declared.MaxConnections, cmp.Or(declared.Mode, b.Mode), declared.Counts
		b.Object = cmp.Or(b.Object, (*api.Reference)(declared.Workload))
	}
	for i, limit := range e.Limits {
		if i == 0 {
			b.Capacity, b.Headroom = new(limit.Capacity), new(limit.Capacity)
		}
		b.Over, b.use = cmp.Or(b.Over, limit.Over), max(b.use, float64(limit.Demand)/float64(max(limit.Capacity, 1)))
	}
	for _, opening := range e.Openings {
		if b.ServerConnections += opening.Most; opening.Upstream != "" {
			b.Upstream, b.upstreams = cmp.Or(b.Upstream, directory.Shown(opening.Upstream)), append(b.upstreams, opening.Upstream)
		}
	}
	sized := false
	for _, part := range e.Parts {
		if uncountedPods(part.Pods) == "" {
			b.EstimateBasis, sized = api.Weaker(b.EstimateBasis, part.Basis), true
		}
	}
	if !sized && b.Unsized > 0 {
		b.EstimateBasis = api.Unknown
	}
	return b
}

func (p *Plan) addPart(b *Budget, part budget.Part) {
	if uncountedPods(part.Pods) != "" {
		return
	}
	share := Claim{part.Holder.Kind, part.Holder.Namespace, part.Holder.Name, part.Present, part.Total, arithmetic(part.Claim), part.Basis, part.Source, part.Pooler}
	enforced := share
	enforced.Now, enforced.Peak = min(part.Present, part.Enforced), part.Enforced
	if pooler := p.byID[part.Pooler]; pooler != nil {
		if pooler.Service == connections.PgBouncer {
			b.Service = cmp.Or(b.Service, connections.PostgreSQL)
		}
		most := part.PerPod * part.Pods.Peak
		through := func(c *Claim, clients int64) {
			c.Kind, c.Namespace, c.Name = "pooler", "", pooler.Name
			c.Arithmetic = fmt.Sprintf("%d clients on at most %d server connections", clients, most)
		}
		through(&share, pooler.Estimate)
		if through(&enforced, pooler.Estimate); pooler.Declared() && pooler.counts == b.counts {
			through(&enforced, pooler.Peak)
			enforced.Now = min(enforced.Now, pooler.Now)
		}
		// Unless its sized clients fill it, what a pooler opens is no better founded than they are.
		if pooler.Unsized > 0 && pooler.Estimate < most {
			share.Basis, share.Arithmetic = api.Weaker(share.Basis, api.Assumed), fmt.Sprintf("unsized clients are taken to fill its %d server connections", most)
		} else if weaker := api.Weaker(share.Basis, pooler.EstimateBasis); weaker != share.Basis {
			share.Basis, share.Source = weaker, "its clients' pools, within "+share.Source
		}
		b.EstimateBasis = api.Weaker(b.EstimateBasis, share.Basis)
	} else if part.Enforced > 0 && part.Enforced < part.Total && part.Pods.Peak > 0 {
		each := part.Enforced / part.Pods.Peak
		enforced.Now, enforced.Basis, enforced.Arithmetic = min(part.Pods.Now*each, part.Enforced), b.counts, fmt.Sprintf("%s x %d", pods(part.Pods.Peak), each)
	}
	if b.Shares = append(b.Shares, share); b.Declared() && (part.Enforced > 0 || part.Basis == api.Declared) {
		b.Claims = append(b.Claims, enforced)
	}
}
