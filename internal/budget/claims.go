package budget

import (
	"cmp"
	"slices"
	"strings"

	"headroom/internal/api"
	"headroom/internal/capacity"
	"headroom/internal/directory"
	"headroom/internal/object"
)

// Claim is what one workload may open to one budget.
type Claim struct {
	Holder object.Key `json:"-"`
	Budget string     `json:"budget"`
	PerPod int64      `json:"per_pod"`
	// declared, stated or assumed.
	Basis api.Basis `json:"basis"`
	// Set where these are the server connections of a pooler that the workload runs: its budget.
	Pooler string `json:"pooler,omitempty"`
	// What a pod of an earlier template opens, while there are such pods and that is more.
	EarlierPerPod int64 `json:"earlier_per_pod,omitempty"`
	Pods          Pods  `json:"pods"`
	// Peak pods x connections per pod. A controller may scale an earlier template, so the larger of the two counts.
	Total int64 `json:"total"`
	// The total is what its remaining pods hold, which is more than that.
	Remaining bool `json:"remaining,omitempty"`
	// The session features that the workload declares.
	Features []string `json:"features,omitempty"`

	earlierStateful bool
	// What the pods that exist hold, for when the workload has since shrunk.
	running int64
	// What its unfinished Jobs open beyond per_pod. Nothing scales those.
	excess int64
	// The other copies of the workload.
	others sum
}

// at returns the claim of the same workload at another count.
func (c Claim) at(count int64) Claim {
	c.Pods = c.Pods.at(count)
	if c.Total = 0; !c.Pods.Unbounded {
		peak := capacity.Times(c.Pods.Peak, max(c.PerPod, c.EarlierPerPod)) + c.excess
		c.Total, c.Remaining = min(max(peak, c.running), capacity.Most), c.running > peak
	}
	return c
}

// Now returns the claim at the workload's present size.
func (c Claim) Now() int64 { return c.atSize(c.Pods.Now) }

func (c Claim) atSize(pods int64) int64 {
	return min(capacity.Times(pods, max(c.PerPod, c.EarlierPerPod))+c.excess, c.Total)
}

func (c Claim) stateful() bool { return len(c.Features) > 0 || c.earlierStateful }

func (c Claim) sum() sum {
	own := sum{loadOf(c.Total, c.stateful()), loadOf(capacity.Times(c.Pods.Peak, c.PerPod), len(c.Features) > 0), c.Now()}
	return own.join(c.others)
}

func claimOn(claims []Claim, budget string) Claim {
	if i := slices.IndexFunc(claims, func(c Claim) bool { return c.Budget == budget }); i >= 0 {
		return claims[i]
	}
	return Claim{}
}

// joinClaim adds the claim of one copy of a workload to those of the others. The largest on a budget stands for all.
func joinClaim(claims []Claim, claim Claim) []Claim {
	i := slices.IndexFunc(claims, func(c Claim) bool { return c.Budget == claim.Budget })
	if i < 0 {
		return append(claims, claim)
	}
	both := claims[i].sum().join(claim.sum())
	if claim.Total > claims[i].Total {
		claims[i] = claim
	}
	claims[i].others = both
	return claims
}

func perPodOn(connections []object.Connections, budget string) (perPod int64, named bool) {
	for _, c := range connections {
		if c.Budget == budget {
			return c.PerPod, true
		}
	}
	return 0, false
}

// larger returns, for each budget that either names, the larger number.
func larger(a, b []object.Connections) []object.Connections {
	joined := slices.Clone(a)
	for _, c := range b {
		if i := slices.IndexFunc(joined, func(j object.Connections) bool { return j.Budget == c.Budget && j.Basis == c.Basis }); i >= 0 {
			joined[i].PerPod = max(joined[i].PerPod, c.PerPod)
		} else {
			joined = append(joined, c)
		}
	}
	return joined
}

// declaration is what a workload's present pods open.
type declaration struct {
	connections []object.Connections
	features    []string
	// The budgets that its annotation names without a number.
	named   []string
	clients []directory.Client
}

func onTemplate(field string) bool { return strings.HasPrefix(field, "spec.") }

// declared returns the declarations of a workload that runs the template of source. A borrowed template is
// innermost, so it wins.
func declared(o, source *object.Object) declaration {
	d := declaration{connections: o.Declared.Connections, features: o.Declared.Features, named: o.Declared.Named}
	if d.connections == nil && d.named == nil || source != o && onTemplate(source.Declared.ConnectionsField) {
		d.connections, d.named = source.Declared.Connections, source.Declared.Named
	}
	if d.features == nil || source != o && onTemplate(source.Declared.FeaturesField) {
		d.features = source.Declared.Features
	}
	return d
}

func (d declaration) earlier(template object.Digest) object.Earlier {
	return object.Earlier{Template: template, Connections: d.connections, Stateful: len(d.features) > 0}
}

// claimsOf returns the claims of one copy of a workload, in each tier. held counts pods of its present template.
func claimsOf(o *object.Object, pods Pods, d declaration, held int64, earlier []earlierPods) (claims [estimateTier][]Claim) {
	for _, group := range earlier {
		if o.Workload.Surge.KeepsSets {
			pods.kept += group.wanted
		}
	}
	for t := range estimateTier {
		adds := func(c object.Connections) bool { return tierOf(c.Basis) == t }
		if slices.ContainsFunc(d.connections, adds) || slices.ContainsFunc(earlier, func(e earlierPods) bool { return slices.ContainsFunc(e.Connections, adds) }) {
			claims[t] = claimsIn(t, o, pods, d, held, earlier)
		} else if t > declaredTier {
			claims[t] = claims[t-1]
		}
	}
	return claims
}

func claimsIn(t tier, o *object.Object, pods Pods, d declaration, held int64, earlier []earlierPods) (claims []Claim) {
	claimTo := func(c object.Connections) *Claim {
		i := slices.IndexFunc(claims, func(claim Claim) bool { return claim.Budget == c.Budget })
		if i < 0 {
			i, claims = len(claims), append(claims, Claim{Holder: o.Key, Budget: c.Budget, Basis: cmp.Or(c.Basis, api.Declared), Pods: pods})
		}
		return &claims[i]
	}
	for _, c := range upTo(t, d.connections) {
		claim := claimTo(c)
		claim.PerPod, claim.Features = c.PerPod, d.features
	}
	for _, group := range earlier {
		for _, c := range upTo(t, group.Connections) {
			if c.PerPod > 0 {
				claimTo(c).cover(group, c.PerPod, o.Workload.Job != nil)
			}
		}
	}
	for i := range claims {
		remaining := capacity.Times(held, claims[i].PerPod)
		for _, group := range earlier {
			perPod, _ := perPodOn(upTo(t, group.Connections), claims[i].Budget)
			remaining += capacity.Times(group.held, perPod)
		}
		claims[i].running = max(claims[i].running, remaining)
		claims[i] = claims[i].at(pods.Count)
	}
	return claims
}

// cover makes the claim hold some pods of an earlier template too.
func (c *Claim) cover(group earlierPods, perPod int64, areJobs bool) {
	c.earlierStateful = c.earlierStateful || group.Stateful
	switch {
	case perPod <= c.PerPod:
	case areJobs:
		c.excess += capacity.Times(group.pods, perPod-c.PerPod)
	default:
		c.EarlierPerPod, c.running = max(c.EarlierPerPod, perPod), c.running+capacity.Times(group.pods, perPod)
	}
}

// Claimed reports whether something else tells of an object's connections to a budget: it is a client of it, or its
// owner or a Rollout that runs its pods names it. A claim with a bad value may name any budget.
func (l *Ledger) Claimed(o *object.Object, budget string) bool {
	if o.Workload != nil && slices.ContainsFunc(l.opens(o, o).clients, func(c directory.Client) bool { return c.Budget == budget }) {
		return true
	}
	return slices.ContainsFunc(append(l.Borrowers(o.Key), o, l.Owner(o)), func(o *object.Object) bool {
		if o == nil {
			return false
		}
		_, sized := perPodOn(o.Declared.Connections, budget)
		return sized || slices.Contains(o.Declared.Named, budget) || o.Declared.ConnectionsField != "" && len(o.Declared.Connections)+len(o.Declared.Named) == 0
	})
}
