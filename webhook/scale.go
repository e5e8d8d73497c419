package webhook

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"headroom/internal/engine"
	"headroom/internal/inventory"
	"headroom/internal/object"
)

// scale is what the scale subresource shows: no labels, annotations or template.
type scale struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Spec struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
}

// validateScale judges a new size against the parent, and only if its peak rises. So an autoscaler, which stays
// within a peak that was admitted, is never refused.
func (w *Webhook) validateScale(ctx context.Context, rules *engine.Engine, review *request) (*response, error) {
	var wanted, current scale
	if json.Unmarshal(review.Object.raw, &wanted) != nil || json.Unmarshal(review.OldObject.raw, &current) != nil {
		return nil, malformed("the object is not a Scale")
	}
	kind := slices.IndexFunc(object.Kinds, func(k object.Kind) bool {
		return k.Workload && k.Resource == review.Resource.Resource && object.GroupOf(k.APIVersion) == review.Resource.Group
	})
	if kind < 0 || wanted.Spec.Replicas <= current.Spec.Replicas {
		return &response{Allowed: true}, nil
	}
	key := object.Key{Kind: object.Kinds[kind].Name, Namespace: review.Namespace, Name: review.Name}
	parent, version := w.Inventory.Get(key), object.ParseVersion(current.Metadata.ResourceVersion)
	if w.Cluster != nil && !review.DryRun && (parent == nil || parent.Version < version) {
		fresh, err := w.Cluster.Get(ctx, key)
		if err != nil {
			return nil, err
		}
		parent = fresh
	}
	if parent == nil {
		return &response{Allowed: true}, nil
	}
	before, after := parent.WithReplicas(int64(current.Spec.Replicas)), parent.WithReplicas(int64(wanted.Spec.Replicas))
	if w.Inventory.Around(after, nil).Pods().Peak <= w.Inventory.Around(before, nil).Pods().Peak {
		return &response{Allowed: true}, nil
	}
	write := &engine.Request{Object: after, User: review.User, Write: inventory.Write{Old: func() *object.Object { return before }}}
	return w.judge(ctx, rules, review, write, nil), nil
}
