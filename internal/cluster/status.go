package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"headroom/internal/api"
	"headroom/internal/inventory"
	"headroom/internal/object"
)

const exceededCondition = "Exceeded"

var eventKind = &object.Kind{APIVersion: "v1", Resource: "events"}

// writeStatus brings a budget's status up to date. It writes only what has changed.
func (a *Auditor) writeStatus(ctx context.Context, standing inventory.Standing) error {
	stored, own := standing.Budget.Status, standing.Links[0]
	tidied := a.Inventory.Tidied(stored, time.Now())
	if len(tidied.Reservations) != len(stored.Reservations) || len(tidied.Watermarks) != len(stored.Watermarks) {
		if err := a.Client.swapReservations(ctx, standing.Object, tidied); ignoreRace(err) != nil {
			return err
		}
	}
	next := api.BudgetStatus{
		Capacity: &own.Capacity, Demand: &own.Demand, Headroom: new(own.Capacity - own.Demand), Conditions: slices.Clone(stored.Conditions),
	}
	condition := metav1.Condition{
		Type: exceededCondition, Status: metav1.ConditionFalse, ObservedGeneration: standing.Generation,
		Reason: "WithinCapacity", Message: "the claims fit",
	}
	if i := slices.IndexFunc(standing.Links, inventory.Link.Exceeded); i >= 0 {
		condition.Status, condition.Reason = metav1.ConditionTrue, "DemandAboveCapacity"
		condition.Message = fmt.Sprintf("demand %d exceeds the limit of %d %s", standing.Links[i].Demand, standing.Links[i].Capacity, standing.Links[i].Limit)
	}
	meta.SetStatusCondition(&next.Conditions, condition)
	if stored.Reservations, stored.Watermarks = nil, nil; equality.Semantic.DeepEqual(stored, next) {
		return nil
	}
	err := a.Client.patchStatus(ctx, standing.Name, struct {
		Status api.BudgetStatus `json:"status"`
	}{next})
	if err == nil && standing.Exceeded() && !meta.IsStatusConditionTrue(stored.Conditions, exceededCondition) {
		err = a.announce(ctx, standing.Object, condition.Message)
	}
	return ignoreRace(err)
}

// announce records an Event. That of a cluster-scoped object goes in the default namespace.
func (a *Auditor) announce(ctx context.Context, budget *object.Object, message string) error {
	now := metav1.Now()
	_, err := send(ctx, a.Client.request("POST", eventKind, metav1.NamespaceDefault), corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: "headroom-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: api.APIVersion, Kind: budget.Kind, Name: budget.Name, UID: types.UID(budget.UID)},
		Type:           corev1.EventTypeWarning, Reason: exceededCondition, Message: message,
		Source: corev1.EventSource{Component: "headroom"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	return err
}
