package facts

import (
	"slices"
	"strconv"

	"headroom/internal/inventory"
	"headroom/internal/object"
)

// Autoscaler is an HPA or ScaledObject.
type Autoscaler struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	object.Autoscaler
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
	if o := s.Autoscaler(); o != nil {
		return &Autoscaler{o.Kind, o.Name, *o.Autoscaler}
	}
	return nil
}

func (s *Source) target() *Target {
	pod := s.Target()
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
	if pod := s.Target(); pod != nil {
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
	for _, o := range s.Advisers() {
		for _, recommended := range o.VPA.Recommended {
			all = append(all, Recommendation{o.Name, o.VPA.Mode, recommended})
		}
	}
	return all
}

func (s *Source) disruptionBudget() *DisruptionBudget {
	guarded := slices.DeleteFunc(s.Guarded(), func(g inventory.Guarded) bool { return g.Pods.Count == 0 })
	var least, most int64
	for _, workload := range guarded {
		least, most = least+workload.Pods.Least, most+workload.Pods.Count
	}
	if most < 2 {
		return nil
	}
	spec := s.Object.DisruptionBudget
	pdb := &DisruptionBudget{Workload: guarded[0].Kind + " " + guarded[0].Name, Workloads: int64(len(guarded)), Pods: max(least, 2)}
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

func (s *Source) quotas() (quotas []object.Quota) {
	for _, o := range s.Quotas() {
		quotas = append(quotas, *o.Quota)
	}
	return quotas
}
