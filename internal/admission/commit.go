package admission

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"headroom/internal/budget"
)

const (
	mostQueued   = 1024
	storeTimeout = 3 * time.Second
)

// wait is why a reservation cannot be made just yet.
type wait string

func (w wait) Error() string { return string(w) }

func isWait(err error) bool {
	_, is := errors.AsType[wait](err)
	return is
}

const (
	errInFlight wait = "other writes to the same budget are still in flight"
	errFull     wait = "too many writes are in flight"
)

var errSlow = errors.New("the API server is slow to answer")

func errBehind(kinds []string) error {
	return wait("this replica's watch of " + strings.Join(kinds, ", ") + " is behind, so it cannot vouch for its sums")
}

// required reports a write that may be admitted only with its reservation.
func (r *Reserve) required() bool { return r.rise && r.enforced }

// ticket is one decision, on its way into a batch.
type ticket struct {
	*Reserve
	// The verdict is a refusal. Nothing is reserved, and it is only held against what other replicas have admitted.
	denied bool
	// The write has waited long enough for what is in flight.
	hurried bool
	// Its review has been answered.
	left atomic.Bool
	done chan result
}

type result struct {
	err error
	// The sums with the writes in flight, where those change the outcome.
	inFlight *budget.Ledger
}

// committer puts reservations into the store. Those that arrive during one swap go into the next together, as
// ResourceQuota admission does it. No rule runs here, only arithmetic.
type committer struct {
	cache *Cache
	store Cluster
	queue chan *ticket

	// Only the loop uses these.
	shared  Shared
	current bool // nobody is known to have written since shared was read
	swaps   int  // since it was read
	notes   notes
	last    summed

	// For metrics.
	pending atomic.Int64
	behind  atomic.Pointer[[]string]
}

func newCommitter(cache *Cache, store Cluster) *committer {
	return &committer{cache: cache, store: store, queue: make(chan *ticket, mostQueued), notes: notes{byID: map[string]*note{}}}
}

// commit reserves what a decision asks for. It fails if the decision does not hold beside the writes in flight.
func (c *committer) commit(ctx context.Context, d Decision, hurried bool) (inFlight *budget.Ledger, err error) {
	t := &ticket{Reserve: d.Reserve, denied: len(d.Denials) > 0, hurried: hurried, done: make(chan result, 1)}
	defer t.left.Store(true)
	if t.denied || !t.required() {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, grace)
		defer cancel()
	}
	select {
	case c.queue <- t:
	default:
		return nil, errFull
	}
	select {
	case r := <-t.done:
		return r.inFlight, r.err
	case <-ctx.Done():
		return nil, errSlow
	}
}

func (c *committer) run(ctx context.Context) {
	var checks sync.WaitGroup
	defer checks.Wait()
	checks.Go(func() { c.checkOverdue(ctx) })
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	for {
		var batch []*ticket
		select {
		case <-ctx.Done():
			return
		case t := <-c.queue:
			batch = append(batch, t)
		case <-sweep.C:
			c.current = false
		}
		for done := false; !done; {
			for len(c.queue) > 0 {
				batch = append(batch, <-c.queue)
			}
			// A write that was refused for want of its reservation must not get one now.
			batch = slices.DeleteFunc(batch, func(t *ticket) bool { return t.left.Load() && (t.denied || t.required()) })
			done = c.try(ctx, batch)
		}
	}
}

// try commits a batch and answers its tickets, unless another replica wrote first.
func (c *committer) try(ctx context.Context, batch []*ticket) (done bool) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	results, err := make([]result, len(batch)), error(nil)
	// A replica that swapped without a pause would leave another no time between its read and its swap.
	if !c.current || c.swaps >= 2 || slices.ContainsFunc(batch, func(t *ticket) bool { return t.denied }) {
		err = c.keep(c.store.Load(ctx))
		c.swaps = 0
	}
	if err == nil {
		if next, changed := c.apply(batch, results); changed {
			err = c.keep(c.store.Swap(ctx, next))
			c.swaps++
		}
	}
	if errors.Is(err, ErrConflict) {
		return false
	}
	for i, t := range batch {
		if err != nil {
			results[i] = result{err: fmt.Errorf("its store of reservations cannot be used: %w", err)}
		}
		t.done <- results[i]
	}
	return true
}

func (c *committer) keep(shared Shared, err error) error {
	if c.current = err == nil; c.current {
		c.shared = shared
		c.notes.update(shared.Reservations, c.cache.now())
		c.pending.Store(int64(len(shared.Reservations)))
	}
	return err
}

// apply works out what the store holds after a batch, and each ticket's result.
func (c *committer) apply(batch []*ticket, results []result) (next Shared, changed bool) {
	next = c.shared.without(c.notes.ended)
	// Asked before the snapshot is taken, which then holds at least this much.
	behind, unsure := c.cache.behind(next.Ended, false), c.cache.behind(next.Relied, false)
	c.behind.Store(new(behind))
	b := &trial{stored: c.cache.Snapshot(), doubted: slices.Compact(slices.Sorted(slices.Values(append(c.cache.Stale(), behind...)))), unsure: unsure}
	next = next.without(func(r *budget.Reservation) (int64, bool) {
		if c.cache.wasDeleted(r.UID) {
			return 0, true
		}
		return passed(r, b.stored.Get(r.Object))
	})
	if len(batch) == 0 {
		return next, len(next.Reservations) < len(c.shared.Reservations)
	}
	b.inFlight, b.awaitsBudget = c.last.reserving(b.stored, next.Reservations), c.notes.anyNewBudget(next.Reservations, c.cache.now())
	room := c.notes.roomBeside(next.Reservations)
	for i, t := range batch {
		if results[i] = b.check(t); errors.Is(results[i].err, errUnsure) {
			results[i].err = errBehind(unsure)
			c.cache.behind(next.Relied, true)
		}
		if results[i].err != nil || t.denied {
			continue
		}
		r := t.Reservation
		r.ID = strconv.FormatUint(rand.Uint64(), 36)
		if results[i].err = room.take(r.Object.Namespace, sizeOf(&r)); results[i].err != nil {
			continue
		}
		next.Reservations, changed = append(slices.DeleteFunc(next.Reservations, r.Repeats), r), true
		b.inFlight = b.inFlight.Reserving(r)
	}
	next.Relied, next.Ended = next.Relied.raised(c.cache.relied()), next.Ended.raised(c.cache.used())
	return next, changed
}

// summed is a ledger with some writes in flight. Writes that wait come back to the same one many times.
type summed struct {
	stored, inFlight *budget.Ledger
	reservations     []budget.Reservation
}

func (s *summed) reserving(stored *budget.Ledger, reservations []budget.Reservation) *budget.Ledger {
	if stored != s.stored || !slices.EqualFunc(reservations, s.reservations, func(a, b budget.Reservation) bool { return a.ID == b.ID }) {
		*s = summed{stored, stored.Reserving(reservations...), slices.Clone(reservations)}
	}
	return s.inFlight
}

// trial is what one batch is checked against.
type trial struct {
	stored, inFlight *budget.Ledger
	// The kinds of which the sums may count too little, and those of which they may count too much.
	doubted, unsure []string
	// A budget has just been admitted, and is not stored yet.
	awaitsBudget bool
}

const errUnsure wait = "unsure"

// check holds a decision against the writes in flight.
func (b *trial) check(t *ticket) result {
	switch {
	case t.denied:
		if len(b.doubted) > 0 || b.awaitsBudget || !b.stored.Change(t.write).Outcome().Upholds(t.outcome) {
			return result{err: errInFlight}
		}
		return result{}
	case !t.enforced || t.left.Load():
		return result{} // it is admitted whatever the sums are, and others must know of it
	}
	outcome, mustKnow := b.inFlight.Change(t.write).Outcome(), t.required() || !t.hurried
	switch {
	case !outcome.Upholds(t.outcome):
		return result{errInFlight, b.inFlight}
	case outcome.Exceeded() && outcome.Hides(b.stored.Change(t.write).Outcome()):
		return result{err: errInFlight}
	case b.awaitsBudget && !t.hurried && t.Budget == nil:
		return result{err: errInFlight} // so that the budget counts for what follows it in the same apply
	case mustKnow && len(b.doubted) > 0:
		return result{err: errBehind(b.doubted)}
	case mustKnow && len(b.unsure) > 0 && outcome.Exceeded():
		return result{err: errUnsure}
	}
	return result{}
}

// Status is the state of a replica's reserving.
type Status struct {
	// The writes in flight, over the whole cluster.
	Reservations int64
	// The kinds that keep it from vouching for its sums.
	Doubted []string
}

// Status returns the state as of the last look at the store.
func (a *Admitter) Status() Status {
	if a.Cluster == nil {
		return Status{}
	}
	status := Status{a.committer.pending.Load(), a.Cache.Stale()}
	if behind := a.committer.behind.Load(); behind != nil {
		status.Doubted = append(status.Doubted, *behind...)
	}
	return status
}
