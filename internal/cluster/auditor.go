package cluster

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"headroom/internal/engine"
	"headroom/internal/inventory"
	"headroom/internal/object"
)

const (
	// Changes are gathered for this long, so that a burst costs one write.
	auditInterval = 500 * time.Millisecond
	// Overrides expire, and reports get deleted, without any event.
	fullAuditInterval = time.Hour
	// With more changed objects than this, listing is cheaper than reading each.
	mostSingleReads = 500
)

// Auditor is the leader's background work: budget status, Events and PolicyReports.
type Auditor struct {
	Client    *Client
	Inventory *inventory.Inventory
	Engine    func() *engine.Engine
	Synced    func() bool
	Log       *slog.Logger

	mu         sync.Mutex
	changed    map[object.Key]bool // nil while there are no reports to keep
	everything bool
}

// Changed notes what an event may have changed the findings of.
func (a *Auditor) Changed(before, after *object.Object) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.changed == nil || a.everything || before != nil && after != nil && onlyStatusDiffers(before, after) {
		return
	}
	a.everything = before == nil && after == nil
	for _, o := range []*object.Object{before, after} {
		switch {
		case o == nil || o.Node != nil:
		case o.Budget != nil:
			a.everything = true // any container may name its hosts
		default:
			a.mark(append(a.Inventory.Neighbours(o), o.Key))
		}
	}
}

// onlyStatusDiffers passes over the events that make up nearly all of a cluster's.
func onlyStatusDiffers(before, after *object.Object) bool {
	return before.UID == after.UID && before.Generation == after.Generation && before.Deleting == after.Deleting &&
		maps.Equal(before.Labels, after.Labels) && before.Declared.SameSource(&after.Declared) &&
		reflect.DeepEqual(before.Autoscaler, after.Autoscaler) && reflect.DeepEqual(before.VPA, after.VPA) && reflect.DeepEqual(before.Quota, after.Quota)
}

func (a *Auditor) mark(keys []object.Key) {
	for _, key := range keys {
		a.changed[key] = true
	}
}

// take returns what has changed since the last call. With keep false, changes are no longer noted.
func (a *Auditor) take(keep bool) (changed map[object.Key]bool, everything bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	changed, everything = a.changed, a.everything
	if a.changed, a.everything = nil, false; keep {
		a.changed = map[object.Key]bool{}
	}
	return changed, everything
}

// Run audits until the context ends.
func (a *Auditor) Run(ctx context.Context) {
	defer a.take(false)
	var both sync.WaitGroup
	repeat := func(what string, step func(context.Context) error) {
		both.Go(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				if !a.Synced() {
					return
				}
				if err := step(ctx); err != nil && ctx.Err() == nil {
					a.Log.Warn("could not write "+what, "error", err)
					pause(ctx, 5*time.Second)
				}
			}, auditInterval)
		})
	}
	repeat("budget status", func(ctx context.Context) (err error) {
		for _, standing := range a.Inventory.Standings() {
			err = errors.Join(err, a.writeStatus(ctx, standing))
		}
		return err
	})
	repeat("policy reports", (&reporter{Auditor: a}).step)
	both.Wait()
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

// ignoreRace drops the errors of a write that another overtook. The event of that other brings a new try.
func ignoreRace(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// reporter is one term's knowledge of the PolicyReports.
type reporter struct {
	*Auditor
	written  map[reportKey]string // the digest of each; nil until they have been listed
	rules    *engine.Engine
	lastFull time.Time
	exceeded []inventory.Link
}

func (r *reporter) step(ctx context.Context) error {
	changed, everything := r.take(r.written != nil)
	if exceeded := r.exceededLinks(); changed != nil && !slices.Equal(exceeded, r.exceeded) {
		// The message of every claimant holds the sum.
		r.exceeded = exceeded
		for _, claim := range r.Inventory.Claims() {
			if holder := r.Inventory.Get(claim.Holder); holder != nil {
				for _, key := range r.Inventory.Neighbours(holder) {
					changed[key] = true
				}
			}
		}
	}
	var err error
	if everything || r.written == nil || len(changed) > mostSingleReads || r.rules != r.Engine() || time.Since(r.lastFull) > fullAuditInterval {
		err = r.auditAll(ctx)
	} else {
		err = r.auditSome(ctx, changed)
	}
	if err != nil {
		r.written = nil
	}
	if absent(reportKind, err) {
		r.take(false)
		pause(ctx, relistPause)
		return nil
	}
	return err
}

func (r *reporter) exceededLinks() (links []inventory.Link) {
	for _, standing := range r.Inventory.Standings() {
		links = append(links, slices.DeleteFunc(standing.Links, func(l inventory.Link) bool { return !l.Exceeded() })...)
	}
	return links
}

func (r *reporter) auditSome(ctx context.Context, keys map[object.Key]bool) error {
	for key := range keys {
		o, err := r.Client.Get(ctx, key)
		if _, unread := errors.AsType[unreadable](err); err != nil && !unread {
			return err
		}
		if err := r.report(ctx, key, o); err != nil {
			return err
		}
	}
	return nil
}

// auditAll lists the objects again, since the inventory holds too little of each to judge it.
func (r *reporter) auditAll(ctx context.Context) (err error) {
	if r.written, err = r.listReports(ctx); err != nil {
		return err
	}
	r.take(true)
	r.rules, r.lastFull, r.exceeded = r.Engine(), time.Now(), r.exceededLinks()
	orphans := maps.Clone(r.written)
	for i := range object.Kinds {
		kind := &object.Kinds[i]
		if kind.Global {
			continue
		}
		_, listErr := r.Client.list(ctx, kind, "", func(o *object.Object, _ error) {
			if o != nil && err == nil {
				delete(orphans, reportKeyOf(o.Key))
				err = r.report(ctx, o.Key, o)
			}
		})
		if err != nil || listErr != nil && !absent(kind, listErr) {
			return errors.Join(err, listErr)
		}
	}
	for key := range orphans {
		err = errors.Join(err, r.deleteReport(ctx, key))
	}
	return err
}
