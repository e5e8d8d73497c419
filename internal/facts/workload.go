package facts

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"headroom/internal/budget"
	"headroom/internal/object"
)

// Pod is a workload's pod, apart from its containers.
type Pod struct {
	// The path of its spec.
	Field string `json:"field"`
	// Pod-level resources, with the request defaulted.
	Memory object.Resource `json:"memory"`
	CPU    object.Resource `json:"cpu"`
	// As stated; absent means Always.
	RestartPolicy string `json:"restart_policy,omitempty"`
	GraceSeconds  int64  `json:"grace_seconds"`
	// What one pod asks for in all.
	object.Totals
	// The most memory, in bytes, that a LimitRange allows one container.
	ContainerMemoryMax int64 `json:"container_memory_max,omitempty"`
	// The most, in bytes, that one allows the whole pod.
	MemoryMax int64 `json:"memory_max,omitempty"`
}

// Placement is the node labels that a pod asks for.
type Placement struct {
	// The path of the nodeSelector, or else of the node affinity.
	Field string `json:"field"`
	// A node must meet every requirement of one of these.
	Alternatives [][]Requirement `json:"alternatives"`
	Preferred    []Requirement   `json:"preferred"`
}

// Requirement is one condition on a node label.
type Requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

// Claim is a claim that depends on the object.
type Claim struct {
	budget.Dependent
	// The path of what, in this object, sets the claim's size.
	Field string `json:"field"`
	// The path of the object's own session-features annotation.
	FeaturesField string `json:"features_field,omitempty"`
}

func (s *Source) workload() *object.Workload {
	if s.Object.Workload == nil {
		return new(object.Workload)
	}
	return s.Object.Workload
}

func (s *Source) controller() string {
	if s.Object.Controller == nil {
		return ""
	}
	return s.Object.Controller.Kind
}

func (s *Source) pod() *Pod {
	pod := s.Ledger.Pod(s.Object)
	if pod == nil {
		return nil
	}
	fact := &Pod{Field: pod.Field, Memory: pod.Memory, CPU: pod.CPU, RestartPolicy: pod.RestartPolicy, GraceSeconds: pod.GraceSeconds, Totals: pod.Totals()}
	for _, o := range s.Ledger.InNamespace(object.KindLimitRange, s.Object.Namespace) {
		if most := o.LimitRange.ContainerMost; most > 0 && (fact.ContainerMemoryMax == 0 || most < fact.ContainerMemoryMax) {
			fact.ContainerMemoryMax = most
		}
		if most := o.LimitRange.PodMost; most > 0 && (fact.MemoryMax == 0 || most < fact.MemoryMax) {
			fact.MemoryMax = most
		}
	}
	return fact
}

func (s *Source) pods() *budget.Pods {
	if s.Object.Workload == nil {
		return nil
	}
	return new(s.Ledger.Pods(s.Object))
}

// sums returns what the write does to the sums, or else how they stand with the object in its place. It is nil if
// none depends on the object.
func (s *Source) sums() *budget.Change {
	if s.Change == nil && s.Ledger.Involves(s.Object) {
		s.Change = s.Ledger.Audit(s.Object)
	}
	return s.Change
}

func (s *Source) placement() *Placement {
	pod := s.Object.Pod()
	if pod == nil || len(pod.NodeSelector) == 0 && pod.NodeAffinity == nil {
		return nil
	}
	placement := &Placement{Field: pod.Field + ".affinity.nodeAffinity"}
	var selected []Requirement
	for _, key := range slices.Sorted(maps.Keys(pod.NodeSelector)) {
		placement.Field = pod.Field + ".nodeSelector"
		selected = append(selected, Requirement{key, "In", []string{pod.NodeSelector[key]}})
	}
	terms := []corev1.NodeSelectorTerm{{}}
	if affinity := pod.NodeAffinity; affinity != nil {
		if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil && len(required.NodeSelectorTerms) > 0 {
			terms = required.NodeSelectorTerms
		}
		for _, preferred := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
			placement.Preferred = append(placement.Preferred, requirementsOf(preferred.Preference)...)
		}
	}
	for _, term := range terms {
		placement.Alternatives = append(placement.Alternatives, slices.Concat(selected, requirementsOf(term)))
	}
	return placement
}

func requirementsOf(term corev1.NodeSelectorTerm) (requirements []Requirement) {
	for _, e := range term.MatchExpressions {
		requirements = append(requirements, Requirement{e.Key, string(e.Operator), e.Values})
	}
	return requirements
}

func (s *Source) claims() (claims []Claim) {
	o := s.Object
	for _, dependent := range s.sums().Claims() {
		claim := Claim{dependent, o.Declared.ConnectionsField, o.Declared.FeaturesField}
		claim.Pods.Basis, claim.WasBasis = o.CountField(claim.Pods.Basis), o.CountField(claim.WasBasis)
		switch {
		case o.Autoscaler != nil:
			claim.Field = "spec." + o.Autoscaler.MaxField
		case claim.Field == "":
			claim.Field = "spec"
		}
		claims = append(claims, claim)
	}
	return claims
}

// Client is what a workload, or the pooler that it runs, opens to one server.
type Client struct {
	budget.Share
	// The path of the object's own session-features annotation.
	FeaturesField string `json:"features_field,omitempty"`
}

func (s *Source) clients() (clients []Client) {
	o := s.Object
	for _, share := range s.sums().Shares() {
		switch {
		case o.Autoscaler != nil:
			share.Field = "spec." + o.Autoscaler.MaxField
		case share.Field == "":
			share.Field = cmp.Or(o.Declared.ConnectionsField, "spec")
		}
		share.Pods.Basis = o.CountField(share.Pods.Basis)
		clients = append(clients, Client{share, o.Declared.FeaturesField})
	}
	return clients
}

func (s *Source) currentAPIVersion() *string {
	if known := object.KindNamed(s.Object.Kind); known != nil && known.APIVersion != s.Object.APIVersion {
		return &known.APIVersion
	}
	return nil
}
