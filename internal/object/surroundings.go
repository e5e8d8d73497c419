package object

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"headroom/internal/capacity"
)

// DisruptionBudget is a PodDisruptionBudget.
type DisruptionBudget struct {
	Selector       labels.Selector
	MinAvailable   *capacity.Share
	MaxUnavailable *capacity.Share
}

// Evictable returns how many of that many healthy pods may go at once.
func (d *DisruptionBudget) Evictable(pods int64) int64 {
	switch {
	case d.MaxUnavailable != nil:
		return min(d.MaxUnavailable.Of(pods), pods)
	case d.MinAvailable != nil:
		return max(pods-d.MinAvailable.Of(pods), 0)
	}
	// With neither, the controller expects no pods and allows no disruption.
	return 0
}

type pdbWire struct {
	headerWire
	Spec struct {
		Selector       *metav1.LabelSelector `json:"selector"`
		MinAvailable   *shareWire            `json:"minAvailable"`
		MaxUnavailable *shareWire            `json:"maxUnavailable"`
	} `json:"spec"`
}

func (w *pdbWire) shape(o *Object) error {
	spec := &w.Spec
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		return &FieldError{Path{"spec", "maxUnavailable"}, "cannot be set together with minAvailable"}
	}
	selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
	if err != nil {
		return &FieldError{Path{"spec", "selector"}, "is not a valid label selector"}
	}
	if selector.Empty() && o.APIVersion == "policy/v1beta1" {
		selector = labels.Nothing()
	}
	o.DisruptionBudget = &DisruptionBudget{selector, (*capacity.Share)(spec.MinAvailable), (*capacity.Share)(spec.MaxUnavailable)}
	return nil
}

// VPA is a VerticalPodAutoscaler.
type VPA struct {
	Target Key
	Mode   string
	// The resources that it controls, by container; "*" stands for those not listed.
	Controls    map[string][]string
	Recommended []Recommendation
}

// Recommendation is a VPA's target for one container.
type Recommendation struct {
	Container string    `json:"container"`
	Memory    *Quantity `json:"memory,omitempty"`
	CPU       *Quantity `json:"cpu,omitempty"`
}

// ControlledIn returns the resources that the VPA changes in a container, unless it is Off.
func (v *VPA) ControlledIn(container string) []string {
	if resources, listed := v.Controls[container]; listed {
		return resources
	}
	return v.Controls["*"]
}

type vpaWire struct {
	headerWire
	Spec struct {
		Target       referenceWire `json:"targetRef"`
		UpdatePolicy struct {
			Mode string `json:"updateMode"`
		} `json:"updatePolicy"`
		ResourcePolicy struct {
			Containers []struct {
				Name       string   `json:"containerName"`
				Mode       string   `json:"mode"`
				Controlled []string `json:"controlledResources"`
			} `json:"containerPolicies"`
		} `json:"resourcePolicy"`
	} `json:"spec"`
	Status struct {
		Recommendation struct {
			Containers []struct {
				Name   string      `json:"containerName"`
				Target amountsWire `json:"target"`
			} `json:"containerRecommendations"`
		} `json:"recommendation"`
	} `json:"status"`
}

func (w *vpaWire) shape(o *Object) error {
	both := []string{"cpu", "memory"}
	vpa := &VPA{Target: w.Spec.Target.keyBeside(o), Mode: cmp.Or(w.Spec.UpdatePolicy.Mode, "Recreate"), Controls: map[string][]string{"*": both}}
	for _, policy := range w.Spec.ResourcePolicy.Containers {
		switch {
		case policy.Mode == "Off":
			vpa.Controls[policy.Name] = nil
		case policy.Controlled == nil:
			vpa.Controls[policy.Name] = both
		default:
			vpa.Controls[policy.Name] = policy.Controlled
		}
	}
	for _, c := range w.Status.Recommendation.Containers {
		vpa.Recommended = append(vpa.Recommended, Recommendation{c.Name, c.Target.Memory.whole(), c.Target.CPU.milli()})
	}
	o.VPA = vpa
	return nil
}

// Quota is what a ResourceQuota allows of pods and memory.
type Quota struct {
	Name string    `json:"name"`
	Pods *Quantity `json:"pods,omitempty"`
	// Caps on the sums of requests and of limits.
	Memory Resource `json:"memory"`
	// It applies to some pods only.
	Scoped bool `json:"scoped,omitempty"`
}

type quotaWire struct {
	headerWire
	Spec struct {
		Hard          map[string]quantityWire `json:"hard"`
		Scopes        []string                `json:"scopes"`
		ScopeSelector *struct{}               `json:"scopeSelector"`
	} `json:"spec"`
}

func (w *quotaWire) shape(o *Object) error {
	least := func(names ...string) (found *Quantity) {
		for _, name := range names {
			if stated, ok := w.Spec.Hard[name]; ok && (found == nil || stated.whole().Amount() < found.Value) {
				found = stated.whole()
			}
		}
		return found
	}
	o.Quota = &Quota{
		Name: o.Name, Pods: least("pods", "count/pods"),
		Memory: Resource{Request: least("memory", "requests.memory"), Limit: least("limits.memory")},
		Scoped: len(w.Spec.Scopes) > 0 || w.Spec.ScopeSelector != nil,
	}
	return nil
}

// Node is what decides whether a DaemonSet runs on a node.
type Node struct {
	Labels map[string]string // as the scheduler's library takes them
	Taints []corev1.Taint
}

type nodeWire struct {
	headerWire
	Spec struct {
		Taints []corev1.Taint `json:"taints"`
	} `json:"spec"`
}

func (w *nodeWire) shape(o *Object) error {
	o.Node = &Node{w.Metadata.Labels, slices.DeleteFunc(w.Spec.Taints, func(taint corev1.Taint) bool {
		// The DaemonSet controller tolerates the taints of node conditions, or they pass.
		return taint.Effect == corev1.TaintEffectPreferNoSchedule || strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	})}
	return nil
}
