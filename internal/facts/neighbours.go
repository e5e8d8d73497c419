package facts

import (
	"cmp"
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"headroom/internal/index"
	"headroom/internal/object"
)

// Autoscaler is an HPA or ScaledObject.
type Autoscaler struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	object.Autoscaler
	// Whether its manifest states no policies, so that they are absent or Kubernetes' own.
	DefaultPolicies bool `json:"default_policies"`
	// In admission: the update leaves the scale-up behavior as it is.
	KeepsScaleUp bool `json:"keeps_scale_up,omitempty"`
}

// Target is the pod of the workload that an autoscaler or VPA points to.
type Target struct {
	Containers []Resources `json:"containers"`
	// Pod-level resources.
	Memory object.Resource `json:"memory"`
	CPU    object.Resource `json:"cpu"`
}

// VPA is a VerticalPodAutoscaler.
type VPA struct {
	// Its updateMode, which defaults to Recreate.
	Mode string `json:"mode"`
	// The resources that it would change, by container of the target. If that is not known, by the names in its
	// policies, with "*" for the rest.
	Controls map[string][]string `json:"controls"`
}

// Recommendation is what a VPA recommends for one container.
type Recommendation struct {
	// The VPA's name and updateMode.
	VPA  string `json:"vpa"`
	Mode string `json:"mode"`
	object.Recommendation
}

// DisruptionBudget is a PodDisruptionBudget at the smallest size of the workloads that it covers.
type DisruptionBudget struct {
	// minAvailable or maxUnavailable; absent if it sets neither.
	Setting string `json:"setting,omitempty"`
	// A number, or a percentage with its sign.
	Value string `json:"value"`
	// The first workload that it covers, as kind and name, and how many there are.
	Workload  string `json:"workload"`
	Workloads int64  `json:"workloads"`
	// Their pods at their smallest, but at least 2.
	Pods int64 `json:"pods"`
	// How many of those may be evicted at once.
	Evictable int64 `json:"evictable"`
}

func (s *Source) autoscaler() *Autoscaler {
	o := s.Object
	if o.Autoscaler == nil {
		o = s.Ledger.Autoscaler(index.Subject(o))
	}
	if o == nil {
		return nil
	}
	return &Autoscaler{o.Kind, o.Name, *o.Autoscaler, !o.StatesPolicies(), s.keepsScaleUp()}
}

// targetPod returns the pod of the workload that an autoscaler or VPA points to, or nil.
func (s *Source) targetPod() *object.Pod {
	if target := index.Subject(s.Object); target != s.Object.Key {
		return s.Ledger.Pod(s.Ledger.Get(target))
	}
	return nil
}

func (s *Source) coveredBy() (names []string) {
	for _, pdb := range s.Ledger.DisruptionBudgets(s.Object) {
		names = append(names, pdb.Name)
	}
	return names
}

func (s *Source) target() *Target {
	pod := s.targetPod()
	if pod == nil {
		return nil
	}
	target := &Target{Memory: pod.Memory, CPU: pod.CPU}
	for i := range pod.Containers {
		target.Containers = append(target.Containers, resourcesOf(&pod.Containers[i]))
	}
	return target
}

func (s *Source) vpa() *VPA {
	spec := s.Object.VPA
	if spec == nil {
		return nil
	}
	vpa := &VPA{spec.Mode, spec.Controls}
	if pod := s.targetPod(); pod != nil {
		vpa.Controls = map[string][]string{}
		for _, c := range pod.Containers {
			if c.Role != object.RoleInit {
				vpa.Controls[c.Name] = spec.ControlledIn(c.Name)
			}
		}
	}
	return vpa
}

func (s *Source) recommendations() (all []Recommendation) {
	for _, o := range s.Ledger.Advisers(s.Object.Key) {
		for _, recommended := range o.VPA.Recommended {
			all = append(all, Recommendation{o.Name, o.VPA.Mode, recommended})
		}
	}
	return all
}

func (s *Source) disruptionBudget() *DisruptionBudget {
	covered := s.Ledger.Coverage(s.Object)
	if covered.Most < 2 {
		return nil
	}
	spec := s.Object.DisruptionBudget
	pdb := &DisruptionBudget{Workload: covered.First.Kind + " " + covered.First.Name, Workloads: covered.Workloads, Pods: max(covered.Least, 2)}
	pdb.Evictable = spec.Evictable(pdb.Pods)
	share := spec.MinAvailable
	if share != nil {
		pdb.Setting = "minAvailable"
	} else if share = spec.MaxUnavailable; share != nil {
		pdb.Setting = "maxUnavailable"
	} else {
		return pdb
	}
	if pdb.Value = strconv.FormatInt(share.Value, 10); share.Percent {
		pdb.Value += "%"
	}
	return pdb
}

// namespaceLabels includes the one that the API server gives every Namespace.
func (s *Source) namespaceLabels() map[string]string {
	namespace := cmp.Or(s.Ledger.Get(s.Object.NamespaceKey()), s.Namespace)
	if namespace == nil {
		return nil
	}
	labels := map[string]string{corev1.LabelMetadataName: namespace.Name}
	maps.Copy(labels, namespace.Labels.Map())
	return labels
}

func (s *Source) quotas() (quotas []object.Quota) {
	for _, o := range s.Ledger.InNamespace(object.KindQuota, s.Object.Namespace) {
		quotas = append(quotas, *o.Quota)
	}
	return quotas
}
