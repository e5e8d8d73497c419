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

	"headroom/internal/admission"
	"headroom/internal/budget"
	"headroom/internal/engine"
	"headroom/internal/object"
	"headroom/internal/settings"
)

const (
	// Changes are gathered for this long, so that a burst costs one write.
	auditInterval = 500 * time.Millisecond
	// Overrides expire, and reports get deleted, without any event.
	fullAuditInterval = time.Hour
	// A CRD for reports may be installed or removed at any time.
	discoveryInterval = 3 * time.Second
	// With more changed objects than this, listing is cheaper than reading each.
	mostSingleReads = 500
)

// Auditor is the leader's background work: budget status, Events and reports.
type Auditor struct {
	Client *Client
	Cache  *admission.Cache
	Engine func() *engine.Engine
	Synced func() bool
	Log    *slog.Logger

	mu         sync.Mutex
	changed    map[object.Key]bool // nil while there are no reports to keep
	everything bool

	statusOf *budget.Ledger // the last whose sums were written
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
		case o == nil || o.Node != nil || o.Kind == object.KindRevision:
		case o.Kind == object.KindConfigMap:
			a.markReaders(o)
		case o.Is(object.Informs): // it shows in where the clients lead
		case o.Budget != nil:
			a.everything = true // any container may name its hosts
		default:
			a.mark(append(a.Cache.Snapshot().Neighbours(o), o.Key))
		}
	}
}

// onlyStatusDiffers passes over the events that make up nearly all of a cluster's.
func onlyStatusDiffers(before, after *object.Object) bool {
	if before.Kind == object.KindConfigMap {
		// If a review has fetched this version already, what it replaced is not known.
		return before.Version < after.Version && settings.Same(before.Data, after.Data)
	}
	return before.UID == after.UID && before.Generation == after.Generation && before.Deleting == after.Deleting &&
		slices.Equal(before.Labels, after.Labels) && before.Declared.SameSource(&after.Declared) &&
		reflect.DeepEqual(before.Autoscaler, after.Autoscaler) && reflect.DeepEqual(before.VPA, after.VPA) && reflect.DeepEqual(before.Quota, after.Quota) &&
		reflect.DeepEqual(before.LimitRange, after.LimitRange)
}

func (a *Auditor) markReaders(configMap *object.Object) {
	ledger := a.Cache.Snapshot()
	for _, key := range ledger.Dependents(configMap) {
		markAround(ledger, key, a.changed)
	}
}

// markAround marks a workload, and the objects that are judged with it.
func markAround(ledger *budget.Ledger, workload object.Key, changed map[object.Key]bool) {
	if o := ledger.Get(workload); o != nil && o.Workload != nil {
		for _, key := range ledger.Neighbours(o) {
			changed[key] = true
		}
	}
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
	defer func() { a.statusOf = nil }()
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
	repeat("budget status", a.writeStatuses)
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

// reporter is one term's knowledge of the reports.
type reporter struct {
	*Auditor
	kinds         []*object.Kind // those that are installed; the first is written
	lastDiscovery time.Time
	written       map[reportKey]string // the digest of each; nil until they have been listed
	rules         *engine.Engine
	lastFull      time.Time
	sums          sums
}

func (r *reporter) step(ctx context.Context) error {
	if err := r.discover(ctx); err != nil {
		return err
	}
	changed, everything := r.take(r.written != nil)
	if len(r.kinds) == 0 {
		return nil
	}
	if ledger := r.Cache.Snapshot(); changed != nil && ledger != r.sums.ledger {
		before := r.sums
		r.sums = sumsOf(ledger)
		r.sums.markSince(before, changed)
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
	if r.Client.absent(ctx, r.kinds[0], err) {
		r.take(false)
		pause(ctx, relistPause)
		return nil
	}
	return err
}

func (r *reporter) auditSome(ctx context.Context, keys map[object.Key]bool) error {
	for key := range keys {
		o, err := r.Client.Get(ctx, key)
		if err != nil {
			return err
		}
		if err := r.report(ctx, key, o); err != nil {
			return err
		}
	}
	return nil
}

// auditAll lists the objects again, since the cache holds too little of each to judge it.
func (r *reporter) auditAll(ctx context.Context) (err error) {
	if r.written, err = r.listReports(ctx, r.kinds[0]); err != nil {
		return err
	}
	r.take(true)
	r.rules, r.lastFull, r.sums = r.Engine(), time.Now(), sumsOf(r.Cache.Snapshot())
	orphans := maps.Clone(r.written)
	for i := range object.Kinds {
		kind := &object.Kinds[i]
		if kind.Is(object.Global) || !kind.Is(object.Judged) {
			continue
		}
		var page []*object.Object
		reportPage := func() {
			for i := 0; i < len(page) && err == nil; i++ {
				delete(orphans, reportKeyOf(page[i].Key))
				err = r.report(ctx, page[i].Key, page[i])
			}
			page = nil
		}
		listErr := r.Client.list(ctx, listing{kind: kind, afterPage: reportPage}, func(o *object.Object, unreadable error) {
			if unreadable == nil {
				page = append(page, o)
			}
		})
		if err != nil || listErr != nil && !r.Client.absent(ctx, kind, listErr) {
			return errors.Join(err, listErr)
		}
	}
	for key := range orphans {
		err = errors.Join(err, r.deleteReport(ctx, key))
	}
	for _, kind := range r.kinds[1:] {
		err = errors.Join(err, r.removeAll(ctx, kind))
	}
	return err
}
