package inventory

import (
	"slices"
	"strings"

	"headroom/internal/capacity"
	"headroom/internal/object"
)

// Claim is what one workload may open to one budget.
type Claim struct {
	Holder object.Key `json:"-"`
	Budget string     `json:"budget"`
	PerPod int64      `json:"per_pod"`
	Pods   Pods       `json:"pods"`
	// Peak pods x connections per pod.
	Total int64 `json:"total"`
	// The session features that the workload declares.
	Features []string `json:"features,omitempty"`
}

// at returns the claim of the same workload at another count.
func (c Claim) at(count int64) Claim {
	c.Pods = c.Pods.At(count)
	c.Total = capacity.Times(c.Pods.Peak, c.PerPod)
	return c
}

// sum is the total of some claims.
type sum struct {
	peak     int64
	stateful int64 // the part of peak from workloads with session features
	now      int64
}

// Now returns the claim at the workload's present size.
func (c Claim) Now() int64 { return min(capacity.Times(c.Pods.Now, c.PerPod), c.Total) }

func (c Claim) sum() sum {
	s := sum{peak: c.Total, now: c.Now()}
	if len(c.Features) > 0 {
		s.stateful = c.Total
	}
	return s
}

func (s sum) plus(other sum, sign int64) sum {
	return sum{s.peak + sign*other.peak, s.stateful + sign*other.stateful, s.now + sign*other.now}
}

func addClaims(sums map[string]sum, claims []Claim, sign int64) {
	for _, claim := range claims {
		if sums[claim.Budget] = sums[claim.Budget].plus(claim.sum(), sign); sums[claim.Budget] == (sum{}) {
			delete(sums, claim.Budget)
		}
	}
}

func claimOn(claims []Claim, budget string) Claim {
	if i := slices.IndexFunc(claims, func(c Claim) bool { return c.Budget == budget }); i >= 0 {
		return claims[i]
	}
	return Claim{}
}

// keepLarger adds a claim to a workload's, unless it has a larger one on that budget.
func keepLarger(claims []Claim, claim Claim) []Claim {
	i := slices.IndexFunc(claims, func(c Claim) bool { return c.Budget == claim.Budget })
	if i < 0 {
		return append(claims, claim)
	}
	if claim.Total > claims[i].Total {
		claims[i] = claim
	}
	return claims
}

// heldBy returns a workload's claims: over all its copies, the largest on each budget.
func (v view) heldBy(holder object.Key) (claims []Claim) {
	if o, found := v.laidOver(holder); found {
		return v.claimsOf(o)
	}
	for _, o := range v.inv.objects[holder] {
		for _, claim := range v.claimsOf(o) {
			claims = keepLarger(claims, claim)
		}
	}
	return claims
}

func (v view) claimsOf(o *object.Object) (claims []Claim) {
	if o == nil || o.Workload == nil || o.Workload.Finished || o.Replica() || v.owner(o) != nil {
		return nil
	}
	connections, features := v.declared(o)
	if len(connections) > 0 {
		pods := v.pods(o)
		for _, c := range connections {
			claims = append(claims, Claim{Holder: o.Key, Budget: c.Budget, PerPod: c.PerPod, Pods: pods, Features: features}.at(pods.Count))
		}
	}
	if o.Workload.Job != nil {
		for _, claim := range v.claimsOfJobs(o) {
			if !claimOn(claims, claim.Budget).Pods.Unbounded {
				claims = keepLarger(claims, claim)
			}
		}
	}
	return claims
}

// declared returns a workload's declarations. A borrowed pod template is innermost, so it wins.
func (v view) declared(o *object.Object) ([]object.Connections, []string) {
	connections, features := o.Declared.Connections, o.Declared.Features
	if source := &v.template(o).Declared; source != &o.Declared {
		if connections == nil || strings.HasPrefix(source.ConnectionsField, "spec.") {
			connections = source.Connections
		}
		if features == nil || strings.HasPrefix(source.FeaturesField, "spec.") {
			features = source.Features
		}
	}
	return connections, features
}

// claimsOfJobs sums what an owner's unfinished Jobs declare themselves, which an edit by hand or to the owner can
// make more than the owner declares.
func (v view) claimsOfJobs(owner *object.Object) (claims []Claim) {
	for _, job := range v.unfinishedJobs(owner) {
		for _, c := range job.Declared.Connections {
			claim := claimOn(claims, c.Budget)
			pods := claim.Pods.Count + job.Workload.Replicas
			claim.Holder, claim.Budget, claim.PerPod = owner.Key, c.Budget, max(claim.PerPod, c.PerPod)
			claim.Pods, claim.Features = Pods{Basis: "unfinished", Times: 1, Now: pods}, owner.Declared.Features
			claims = keepLarger(claims, claim.at(pods))
		}
	}
	return claims
}

// Claims returns every claim, sorted by holder.
func (inv *Inventory) Claims() (claims []Claim) {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	for _, held := range inv.claims {
		claims = append(claims, held...)
	}
	slices.SortStableFunc(claims, func(a, b Claim) int { return a.Holder.Compare(b.Holder) })
	return claims
}

// HasClaims reports whether any workload claims anything.
func (inv *Inventory) HasClaims() bool {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return len(inv.claims) > 0
}
