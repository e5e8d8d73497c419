package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"headroom/internal/api"
	"headroom/internal/engine"
	"headroom/internal/inventory"
	"headroom/internal/object"
)

const (
	// Within the hook's timeout, so that the caller gets an answer that it can retry.
	reserveTimeout = 4 * time.Second
	// Anyone who reaches the Service can post a review. These bound the calls that such reviews cause, and
	// the size of a budget's status.
	mostReserving    = 32
	mostReservations = 256
)

var (
	errBusy    = errors.New("too many writes are raising claims at once")
	budgetKind = object.KindNamed(object.KindBudget)
)

// Reserver keeps racing writes from overdrawing a budget, by compare-and-swap on the status of its chain's root.
type Reserver struct {
	*Client
	inventory *inventory.Inventory
	slots     chan struct{}
	// One write of this replica swaps at a time, so that only replicas contend.
	turn chan struct{}
}

// NewReserver returns a reserver that counts from an inventory.
func NewReserver(client *Client, inv *inventory.Inventory) *Reserver {
	return &Reserver{client, inv, make(chan struct{}, mostReserving), make(chan struct{}, 1)}
}

func acquire(ctx context.Context, slots chan struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return errBusy
	}
}

// Reserve calls admit, again each time it loses a race. Only a write that may raise a claim calls the API server.
func (r *Reserver) Reserve(ctx context.Context, write *engine.Request, admit func() bool) error {
	if !r.mayRaise(write) {
		admit()
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, reserveTimeout)
	defer cancel()
	if err := acquire(ctx, r.slots); err != nil {
		return err
	}
	defer func() { <-r.slots }()
	if err := r.readRelated(ctx, write); err != nil {
		return err
	}
	if len(r.raised(write)) == 0 {
		admit()
		return nil
	}
	if err := acquire(ctx, r.turn); err != nil {
		return err
	}
	defer func() { <-r.turn }()
	for related := slices.Clip(write.Fresh); ; {
		write.Fresh = related
		if done, err := r.attempt(ctx, write, admit); done || err != nil && !apierrors.IsConflict(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return errBusy
		case <-time.After(time.Millisecond + rand.N(10*time.Millisecond)):
		}
	}
}

func (r *Reserver) raised(write *engine.Request) []inventory.Hold {
	return r.inventory.Around(write.Object, &write.Write).Holds()
}

// mayRaise also holds where the claims are those of another object, which the inventory may not have yet.
func (r *Reserver) mayRaise(write *engine.Request) bool {
	o := write.Object
	switch {
	case o.Replica() || o.Kind == object.KindPod || r.inventory.Around(o, nil).LeftToOwner():
		return false
	case o.Autoscaler != nil:
		old := write.Old()
		return old == nil || old.Autoscaler.Target != o.Autoscaler.Target || old.Autoscaler.Most() < o.Autoscaler.Most()
	case o.Workload != nil && o.Workload.TemplateFrom != nil && write.Old() == nil:
		return true
	}
	return len(r.raised(write)) > 0
}

// readRelated reads the target, template and autoscalers that may have been written a moment ago.
func (r *Reserver) readRelated(ctx context.Context, write *engine.Request) error {
	read := func(key object.Key) (*object.Object, error) {
		o, err := r.Get(ctx, key)
		if _, unread := errors.AsType[unreadable](err); o != nil {
			write.Fresh = append(write.Fresh, o)
		} else if unread {
			err = nil
		}
		return o, err
	}
	workload, err := write.Object, error(nil)
	if workload.Autoscaler != nil {
		workload, err = read(workload.Autoscaler.Target)
	}
	if workload == nil || workload.Workload == nil {
		return err
	}
	if from := workload.Workload.TemplateFrom; from != nil {
		_, err = read(*from)
	}
	if err != nil || workload != write.Object || workload.Workload.Job != nil || workload.Kind == object.KindDaemonSet {
		return err
	}
	raised := r.raised(write)
	for _, kind := range []*object.Kind{object.KindNamed(object.KindHPA), object.KindNamed(object.KindScaledObject)} {
		_, err := r.list(ctx, kind, workload.Namespace, func(o *object.Object, _ error) {
			if o != nil && slices.ContainsFunc(raised, func(h inventory.Hold) bool { return object.Key(h.Workload) == o.Autoscaler.Target }) {
				write.Fresh = append(write.Fresh, o)
			}
		})
		if err != nil && !absent(kind, err) {
			return err
		}
	}
	return nil
}

// attempt reads the budgets, decides, and reserves. It is not done if this replica's inventory is behind another's.
func (r *Reserver) attempt(ctx context.Context, write *engine.Request, admit func() bool) (done bool, err error) {
	writes := writesOf(write)
	budgets := map[string]*object.Object{}
	for _, hold := range r.raised(write) {
		for name := hold.Budget; name != "" && budgets[name] == nil; name = budgets[name].Budget.Upstream {
			o, err := r.Get(ctx, object.Key{Kind: object.KindBudget, Name: name})
			if err != nil || o != nil && !r.inventory.CaughtUp(o.Budget.Status, time.Now()) {
				return false, err
			} else if o == nil {
				break
			}
			budgets[name], write.Fresh = o, append(write.Fresh, o)
		}
	}
	if !admit() {
		return true, nil
	}
	wanted := map[string][]api.Reservation{}
	for _, hold := range r.raised(write) {
		if budgets[hold.Root] != nil && hold.Connections > 0 {
			hold.Writes, hold.Expires = writes, metav1.NewTime(time.Now().Add(inventory.ReservationLife))
			wanted[hold.Root] = append(wanted[hold.Root], hold.Reservation)
		}
	}
	for root, reservations := range wanted {
		if err := r.add(ctx, budgets[root], reservations); err != nil {
			return false, err
		}
	}
	return true, nil
}

// writesOf returns what an inventory must have seen for its observed claim to stand in for the reservation.
func writesOf(write *engine.Request) []api.Write {
	writes := []api.Write{{Object: api.Reference(write.Object.Key), UID: write.Object.UID}}
	if old := write.Old(); old != nil {
		writes[0].UID, writes[0].Replaces = old.UID, old.Version
	}
	for _, o := range write.Fresh {
		writes = append(writes, api.Write{Object: api.Reference(o.Key), UID: o.UID, Replaces: o.Version - 1})
	}
	return writes
}

func (r *Reserver) add(ctx context.Context, root *object.Object, reservations []api.Reservation) error {
	status := r.inventory.Tidied(root.Budget.Status, time.Now())
	for _, next := range reservations {
		// A write that is reviewed again renews its reservation.
		status.Reservations = append(slices.DeleteFunc(status.Reservations, func(earlier api.Reservation) bool {
			return earlier.Budget == next.Budget && earlier.Workload == next.Workload && earlier.Connections <= next.Connections &&
				slices.Equal(earlier.Writes, next.Writes)
		}), next)
	}
	if len(status.Reservations) > mostReservations {
		return errBusy
	}
	return r.swapReservations(ctx, root, status)
}

// swapReservations fails with a conflict unless the budget is still as it was read.
func (c *Client) swapReservations(ctx context.Context, budget *object.Object, status api.BudgetStatus) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Status struct {
			Reservations []api.Reservation `json:"reservations"`
			Watermarks   []api.Watermark   `json:"watermarks"`
		} `json:"status"`
	}
	patch.Metadata.ResourceVersion = strconv.FormatInt(budget.Version, 10)
	// An empty list becomes null, which removes the field.
	patch.Status.Reservations = append(patch.Status.Reservations, status.Reservations...)
	patch.Status.Watermarks = append(patch.Status.Watermarks, status.Watermarks...)
	return c.patchStatus(ctx, budget.Name, patch)
}

func (c *Client) patchStatus(ctx context.Context, budget string, patch any) error {
	_, err := send(ctx, c.request("PATCH", budgetKind, "").Name(budget).SubResource("status").SetHeader("Content-Type", string(types.MergePatchType)), patch)
	return err
}
