// Package api defines the ConnectionBudget resource. The CRD is generated from it.
//
// +groupName=headroom.dev
// +versionName=v1alpha1
package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The API group, which is also the prefix of headroom's annotations, and its one version.
const (
	Group      = "headroom.dev"
	APIVersion = Group + "/v1alpha1"
)

// The ways in which a pooler shares its server connections.
const (
	TransactionMode = "transaction"
	SessionMode     = "session"
	PinningMode     = "pinning"
)

// ConnectionBudget declares how many connections something that does not autoscale can take.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cb
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations="helm.sh/resource-policy=keep"
// +kubebuilder:printcolumn:name="Capacity",type=integer,JSONPath=".status.capacity"
// +kubebuilder:printcolumn:name="Demand",type=integer,JSONPath=".status.demand"
// +kubebuilder:printcolumn:name="Headroom",type=integer,JSONPath=".status.headroom"
// +kubebuilder:printcolumn:name="Exceeded",type=string,JSONPath=`.status.conditions[?(@.type=="Exceeded")].status`
// +kubebuilder:printcolumn:name="Upstream",type=string,JSONPath=".spec.pooler.upstream"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type ConnectionBudget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   BudgetSpec   `json:"spec"`
	Status BudgetStatus `json:"status,omitempty"`
}

// BudgetSpec is what an admin declares.
//
// +kubebuilder:validation:XValidation:rule="!has(self.reserved) || self.reserved <= self.maxConnections",message="reserved must not be above maxConnections"
type BudgetSpec struct {
	// The most connections that the server accepts. For a pooler: client connections per instance.
	// +kubebuilder:validation:Minimum=1
	MaxConnections int32 `json:"maxConnections"`
	// Connections kept back, for admins say. Capacity is maxConnections - reserved.
	// +kubebuilder:validation:Minimum=0
	Reserved int32 `json:"reserved,omitempty"`
	// Host names by which rules recognise the server in env, args and probes.
	// +kubebuilder:validation:items:MinLength=1
	Hosts []string `json:"hosts,omitempty"`
	// The namespaces that may claim it. By default every one may.
	Namespaces []string `json:"namespaces,omitempty"`
	// Set when this budget is a pooler in front of another.
	Pooler *Pooler `json:"pooler,omitempty"`
}

// Pooler describes PgBouncer, RDS Proxy or the like.
type Pooler struct {
	// The budget that the pooler connects to.
	// +kubebuilder:validation:MinLength=1
	Upstream string `json:"upstream"`
	// +kubebuilder:validation:Enum=transaction;session;pinning
	Mode string `json:"mode"`
	// The most connections that one instance opens upstream.
	// +kubebuilder:validation:Minimum=1
	ServerConnections int32 `json:"serverConnections"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=1
	Instances *int32 `json:"instances,omitempty"`
}

// BudgetStatus is what headroom has summed.
type BudgetStatus struct {
	Capacity *int64 `json:"capacity,omitempty"`
	// The sum of all claims at their peak.
	Demand *int64 `json:"demand,omitempty"`
	// Capacity minus demand.
	Headroom *int64 `json:"headroom,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Admitted writes that may not be stored yet. They are kept on the root of a chain of poolers.
	Reservations []Reservation `json:"reservations,omitempty"`
	// How far a replica's cache must have come before it may do without the reservations that were removed.
	Watermarks []Watermark `json:"watermarks,omitempty"`
}

// Reservation holds a claim from the admission of a write until caches have seen that write.
type Reservation struct {
	Budget   string    `json:"budget"`
	Workload Reference `json:"workload"`
	// The workload's whole claim, not the increase.
	Connections int64 `json:"connections"`
	// Whether the workload declares session features.
	Stateful bool `json:"stateful,omitempty"`
	// The write itself, then those of the objects that its claim was worked out from.
	Writes  []Write     `json:"writes"`
	Expires metav1.Time `json:"expires"`
}

// Reference names an object.
type Reference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Write identifies one write to an object.
type Write struct {
	Object Reference `json:"object"`
	UID    string    `json:"uid,omitempty"`
	// The version that the write replaces; absent for a create.
	Replaces int64 `json:"replaces,omitempty"`
}

// Watermark is a resource version of one kind.
type Watermark struct {
	Kind    string      `json:"kind"`
	Version int64       `json:"version"`
	Expires metav1.Time `json:"expires"`
}
