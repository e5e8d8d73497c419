package inventory

import (
	"headroom/internal/api"
	"headroom/internal/capacity"
	"headroom/internal/object"
)

// Hold is what a write raises, and so must reserve. Its reservation lacks the writes and the expiry.
type Hold struct {
	api.Reservation
	// The budget that keeps the chain's reservations; empty if the claimed budget is not known.
	Root string
}

// Holds returns what the write under admission must reserve.
func (s Scope) Holds() (holds []Hold) {
	if s.Object.Budget != nil {
		return s.poolerHolds()
	}
	claims := s.Claims()
	defer s.lock()()
	for _, h := range claims {
		holder, connections := h.Holder, h.Total
		if s.Object.Kind == object.KindJob && holder != s.Object.Key && s.write.Old() == nil {
			// Jobs that are started together each fit their CronJob's claim alone, so each reserves for itself.
			holder, connections = s.Object.Key, capacity.Times(s.Object.Workload.Replicas, h.PerPod)
		} else if !h.Raised {
			continue
		}
		holds = append(holds, s.after.hold(h.Budget, holder, sum{connections, min(connections, h.sum().stateful), 0}))
	}
	return holds
}

func (s Scope) poolerHolds() []Hold {
	pooler, old := s.Object, s.write.Old()
	if pooler.Budget.Upstream == "" {
		return nil
	}
	defer s.lock()()
	demand := s.after.ledger(nil).demand(pooler.Name)
	opened := demand.through(pooler.Budget)
	if opened.peak == 0 || old != nil && old.Budget.Upstream == pooler.Budget.Upstream && demand.through(old.Budget).peak >= opened.peak {
		return nil
	}
	return []Hold{s.after.hold(pooler.Budget.Upstream, pooler.Key, opened)}
}

func (v view) hold(budget string, holder object.Key, claim sum) Hold {
	h := Hold{Reservation: api.Reservation{Budget: budget, Workload: api.Reference(holder), Connections: claim.peak, Stateful: claim.stateful > 0}}
	if chain := v.chain(budget); len(chain) > 0 {
		// More than the capacity, which break glass can admit, would hold back nothing more.
		h.Root, h.Connections = root(chain).Name, min(claim.peak, chain[0].Budget.Capacity)
	}
	return h
}

// observed returns what a workload or a pooler claims on a budget in the stored sums.
func (inv *Inventory) observed(holder object.Key, budget string) sum {
	stored := view{inv: inv}
	if pooler := stored.get(holder); pooler != nil && pooler.Budget != nil && pooler.Budget.Upstream == budget {
		return stored.ledger(nil).demand(pooler.Name).through(pooler.Budget)
	}
	return claimOn(inv.claims[holder], budget).sum()
}
