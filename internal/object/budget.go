package object

import (
	"slices"

	"headroom/internal/api"
	"headroom/internal/capacity"
)

// Budget is a ConnectionBudget, with its limits multiplied by its instances.
type Budget struct {
	Capacity   int64
	Hosts      []string
	Namespaces []string

	// For a pooler; otherwise empty.
	Upstream, Mode    string
	ServerConnections int64

	Status api.BudgetStatus
}

// Admits reports whether a namespace may claim the budget.
func (b *Budget) Admits(namespace string) bool {
	return len(b.Namespaces) == 0 || slices.Contains(b.Namespaces, namespace)
}

type budgetWire struct {
	headerWire
	Spec   api.BudgetSpec   `json:"spec"`
	Status api.BudgetStatus `json:"status"`
}

// shape repeats the CRD's validation, which files have not been through.
func (w *budgetWire) shape(o *Object) error {
	spec, pooler := &w.Spec, w.Spec.Pooler
	switch {
	case spec.MaxConnections < 1:
		return &FieldError{Path{"spec", "maxConnections"}, "must be set and above 0"}
	case spec.Reserved < 0 || spec.Reserved > spec.MaxConnections:
		return &FieldError{Path{"spec", "reserved"}, "must be from 0 to maxConnections"}
	}
	o.Budget = &Budget{Capacity: int64(spec.MaxConnections - spec.Reserved), Hosts: spec.Hosts, Namespaces: spec.Namespaces, Status: w.Status}
	if pooler == nil {
		return nil
	}
	instances := int64(1)
	if pooler.Instances != nil {
		instances = int64(*pooler.Instances)
	}
	switch {
	case pooler.Upstream == "":
		return &FieldError{Path{"spec", "pooler", "upstream"}, "must name a ConnectionBudget"}
	case !slices.Contains([]string{api.TransactionMode, api.SessionMode, api.PinningMode}, pooler.Mode):
		return &FieldError{Path{"spec", "pooler", "mode"}, "must be transaction, session or pinning"}
	case pooler.ServerConnections < 1:
		return &FieldError{Path{"spec", "pooler", "serverConnections"}, "must be set and above 0"}
	case instances < 1:
		return &FieldError{Path{"spec", "pooler", "instances"}, "must be above 0"}
	}
	o.Budget.Upstream, o.Budget.Mode = pooler.Upstream, pooler.Mode
	o.Budget.Capacity = capacity.Times(o.Budget.Capacity, instances)
	o.Budget.ServerConnections = capacity.Times(int64(pooler.ServerConnections), instances)
	return nil
}
