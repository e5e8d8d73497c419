package inventory

import (
	"slices"
	"time"

	"headroom/internal/api"
	"headroom/internal/object"
)

// ReservationLife is how long a reservation holds if its write never lands.
const ReservationLife = 20 * time.Second

// grave is the last that was seen of a deleted object.
type grave struct {
	version int64
	at      time.Time
}

// bury remembers a deleted object, so that the reservation of its creation is known to be spent.
func (inv *Inventory) bury(o *object.Object) {
	now := time.Now()
	if now.Sub(inv.sweptAt) > ReservationLife {
		inv.sweptAt = now
		for uid, g := range inv.deleted {
			if now.Sub(g.at) > 2*ReservationLife {
				delete(inv.deleted, uid)
			}
		}
	}
	if o.UID != "" {
		inv.deleted[o.UID] = grave{o.Version, now}
	}
}

// passed returns the version at which the inventory moved past a write, which has then either landed or never can.
func (inv *Inventory) passed(write api.Write) (version int64, past bool) {
	if g, gone := inv.deleted[write.UID]; gone {
		return g.version, true
	}
	if o := (view{inv: inv}).get(object.Key(write.Object)); o != nil && o.UID == write.UID && o.Version > write.Replaces {
		return o.Version, true
	}
	return 0, false
}

// settled reports a reservation that the observed claims have taken the place of.
func (inv *Inventory) settled(r api.Reservation) bool {
	return !slices.ContainsFunc(r.Writes, func(write api.Write) bool { _, past := inv.passed(write); return !past })
}

// reserve adds to the ledger what other workloads have reserved on a root beyond their observed claims.
func (l ledger) reserve(root *object.Object, except func(object.Key) bool, now time.Time) {
	type holding struct {
		workload object.Key
		budget   string
	}
	counted := map[holding]sum{}
	for _, r := range root.Budget.Status.Reservations {
		h := holding{object.Key(r.Workload), r.Budget}
		if !r.Expires.After(now) || except(h.workload) || l.inv.settled(r) {
			continue
		}
		before, seen := counted[h]
		if !seen {
			before = l.inv.observed(h.workload, h.budget)
		}
		after := before
		if after.peak = max(before.peak, r.Connections); r.Stateful {
			after.stateful = max(before.stateful, r.Connections)
		}
		counted[h], l.shift[h.budget] = after, l.shift[h.budget].plus(after, 1).plus(before, -1)
	}
}

// Tidied returns a status without the reservations that have expired or that this inventory has seen land.
// Another replica may not have seen those yet, so a watermark makes it wait until it has.
func (inv *Inventory) Tidied(status api.BudgetStatus, now time.Time) api.BudgetStatus {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	marks := slices.DeleteFunc(slices.Clone(status.Watermarks), func(w api.Watermark) bool { return !w.Expires.After(now) })
	status.Reservations = slices.DeleteFunc(slices.Clone(status.Reservations), func(r api.Reservation) bool {
		if !r.Expires.After(now) {
			return true
		}
		if !inv.settled(r) {
			return false
		}
		for _, write := range r.Writes {
			i := slices.IndexFunc(marks, func(w api.Watermark) bool { return w.Kind == write.Object.Kind })
			if i < 0 {
				i, marks = len(marks), append(marks, api.Watermark{Kind: write.Object.Kind})
			}
			version, _ := inv.passed(write)
			if marks[i].Version = max(marks[i].Version, version); r.Expires.After(marks[i].Expires.Time) {
				marks[i].Expires = r.Expires
			}
		}
		return true
	})
	status.Watermarks = marks
	return status
}

// CaughtUp reports whether the inventory has seen every write whose reservation was taken off a status.
func (inv *Inventory) CaughtUp(status api.BudgetStatus, now time.Time) bool {
	inv.mu.RLock()
	defer inv.mu.RUnlock()
	return !slices.ContainsFunc(status.Watermarks, func(w api.Watermark) bool {
		return w.Expires.After(now) && inv.versions[w.Kind] < w.Version
	})
}
