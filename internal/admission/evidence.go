package admission

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"headroom/internal/budget"
	"headroom/internal/object"
)

const (
	// An API server gives a write up after 34 seconds. Past this, what it holds is evidence that a write was lost.
	longestWrite  = 40 * time.Second
	sweepInterval = time.Second
	// A store holds 256 KiB. One namespace may fill half of this, so that it cannot shut out the others.
	mostReservedBytes  = 200 << 10
	mostNamespaceBytes = mostReservedBytes / 2
)

// passed reports whether an object shows a write to be over. An update can be stored only over the version that it
// replaces, so any later one is evidence, whoever wrote it.
func passed(r *budget.Reservation, o *object.Object) (version int64, over bool) {
	if o != nil && o.UID == r.UID && o.Version > r.Replaces {
		return o.Version, true
	}
	return 0, false
}

// note is what this replica knows of a reservation, beside what is shared.
type note struct {
	budget.Reservation
	// By this replica's own clock, so that no two clocks are ever compared.
	firstSeen time.Time
	size      int
	// The API server has been asked what became of the write, and version is the evidence.
	asked   bool
	version int64
}

type notes struct {
	mu   sync.Mutex
	byID map[string]*note
}

func sizeOf(r *budget.Reservation) int {
	encoded, _ := json.Marshal(r, object.JSONOptions) // it holds only text and numbers
	return len(encoded)
}

func (n *notes) update(reservations []budget.Reservation, now time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	kept := make(map[string]*note, len(reservations))
	for i, r := range reservations {
		if kept[r.ID] = n.byID[r.ID]; kept[r.ID] == nil {
			kept[r.ID] = &note{Reservation: r, firstSeen: now, size: sizeOf(&reservations[i])}
		}
	}
	n.byID = kept
}

func (n *notes) of(id string) note {
	n.mu.Lock()
	defer n.mu.Unlock()
	return *n.byID[id]
}

func (n *notes) ended(r *budget.Reservation) (version int64, over bool) {
	known := n.of(r.ID)
	return known.version, known.asked
}

func (n *notes) anyNewBudget(reservations []budget.Reservation, now time.Time) bool {
	for _, r := range reservations {
		if r.Budget != nil && now.Sub(n.of(r.ID).firstSeen) < grace {
			return true
		}
	}
	return false
}

func (n *notes) overdue(now time.Time) (late []*note) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, known := range n.byID {
		if !known.asked && now.Sub(known.firstSeen) > longestWrite {
			late = append(late, known)
		}
	}
	return late
}

// checkOverdue asks the API server what became of the writes that no watch has shown. Without an answer they stay reserved.
func (c *committer) checkOverdue(ctx context.Context) {
	for sleep(ctx, sweepInterval) {
		for _, late := range c.notes.overdue(c.cache.now()) {
			soon, cancel := context.WithTimeout(ctx, storeTimeout)
			o, err := c.store.Get(soon, late.Object)
			if cancel(); err == nil {
				c.notes.mu.Lock()
				late.version, _ = passed(&late.Reservation, o)
				late.asked = true
				c.notes.mu.Unlock()
			}
		}
	}
}

// room is the bytes that reservations take, by namespace.
type room struct {
	total       int
	byNamespace map[string]int
}

func (n *notes) roomBeside(reservations []budget.Reservation) *room {
	r := &room{byNamespace: map[string]int{}}
	for i := range reservations {
		size := n.of(reservations[i].ID).size
		r.total, r.byNamespace[reservations[i].Object.Namespace] = r.total+size, r.byNamespace[reservations[i].Object.Namespace]+size
	}
	return r
}

// Only the names of a budget can come to this.
var errTooLarge = fmt.Errorf("it adds over %d KiB of hosts and secrets at once; add them in several writes", mostNamespaceBytes>>10)

func (r *room) take(namespace string, size int) error {
	switch {
	case size > mostNamespaceBytes:
		return errTooLarge
	case r.total+size > mostReservedBytes || r.byNamespace[namespace]+size > mostNamespaceBytes:
		return errFull
	}
	r.total, r.byNamespace[namespace] = r.total+size, r.byNamespace[namespace]+size
	return nil
}
