// Package object decodes every kind that headroom reads into one lean shape, with Kubernetes' defaults applied.
// Reviews, files and watches all come through it.
package object

import (
	"cmp"
	"slices"
	"strings"
)

// Key identifies an object. Kind is as QualifiedKind gives it.
type Key struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitzero"`
	Name      string `json:"name"`
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind + " " + k.Name
	}
	return k.Kind + " " + k.Namespace + "/" + k.Name
}

// Compare orders keys by namespace, name and kind.
func (k Key) Compare(other Key) int {
	return cmp.Or(strings.Compare(k.Namespace, other.Namespace), strings.Compare(k.Name, other.Name), strings.Compare(k.Kind, other.Kind))
}

// Object is what rules and sums need of a Kubernetes object. Which parts are set depends on its kind.
// It is not changed once it is shared.
type Object struct {
	Key
	APIVersion string
	UID        string
	Version    int64 // the resource version; 0 if it has none
	Generation int64
	Labels     Labels
	Controller *Owner
	Deleting   bool
	// Its manifest states no namespace, so it goes wherever it is applied.
	Unplaced bool
	// It has been through an API server, so a default cannot be told from a stated value by its presence.
	Defaulted bool
	// It could not be decoded, and has no parts.
	Outlined bool
	// It stands for a write that has been admitted, and may never be stored.
	InFlight bool
	// A Pod that `helm test` runs.
	ChartTest bool
	Declared  Declared
	Raw       []byte // the JSON that it came from; nil in a lean copy

	Workload         *Workload
	Autoscaler       *Autoscaler
	Budget           *Budget
	DisruptionBudget *DisruptionBudget
	VPA              *VPA
	Quota            *Quota
	LimitRange       *LimitRange
	Node             *Node
	Data             *Data // of a ConfigMap or Secret
	Service          *Service
	Database         *Database
	Revision         *Revision
	Instance         *Instance

	kind *Kind
	bulk *bulk  // of Raw
	form Digest // set only in a watched copy
}

// New returns an object that has only its identity.
func New(key Key, uid string) *Object { return &Object{Key: key, UID: uid, kind: KindNamed(key.Kind)} }

// Is reports whether the object's kind has all of some traits.
func (o *Object) Is(traits Trait) bool { return o.kind.Is(traits) }

// Makes reports whether the object is of a kind that makes the other's, and stands for it in rules and sums.
func (o *Object) Makes(other *Object) bool { return o.kind != nil && o.kind.Makes == other.Kind }

// Owner is an object's controller, which lives in the same namespace.
type Owner struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	UID  string `json:"uid"`
}

// Is reports whether a reference of the right kind and name is to this object, and not to one that it replaced.
func (owner Owner) Is(o *Object) bool { return owner.UID == "" || o.UID == "" || owner.UID == o.UID }

// NamespaceKey returns the key of the object's Namespace.
func (o *Object) NamespaceKey() Key { return Key{Kind: KindNamespace, Name: o.Namespace} }

// Sibling returns the key of another object in this one's namespace.
func (o *Object) Sibling(kind, name string) Key { return Key{kind, o.Namespace, name} }

// Replica reports a Pod or a revision that a controller made. These are never judged, and claim nothing themselves.
func (o *Object) Replica() bool {
	return o.Revision != nil || o.Controller != nil && o.Kind == KindPod
}

// Pod returns the pod that the object runs, or nil.
func (o *Object) Pod() *Pod {
	if o.Workload == nil {
		return nil
	}
	return o.Workload.Pod
}

// Lean returns a copy with only what other objects are judged by. It holds no env, command or probe.
func (o *Object) Lean() *Object {
	if o.Raw == nil {
		return o
	}
	lean := *o
	lean.Raw, lean.bulk, lean.Declared.ConnectionsField = nil, nil, shared(o.Declared.ConnectionsField)
	lean.Declared.Connections = leanConnections(o.Declared.Connections)
	if o.Revision != nil {
		lean.Revision = new(*o.Revision)
		lean.Revision.Template, lean.Revision.Connections = o.Template(), leanConnections(o.Revision.Connections)
	}
	if o.Replica() {
		lean.Workload = nil
	} else if pod := o.Pod(); pod != nil {
		workload, leanPod := *o.Workload, *pod
		leanPod.Containers, leanPod.Volumes, leanPod.memo = slices.Clone(pod.Containers), nil, noSettings
		leanPod.Field = shared(pod.Field)
		if slices.Equal(pod.Labels, o.Labels) {
			leanPod.Labels = o.Labels
		}
		for i := range leanPod.Containers {
			c := &leanPod.Containers[i]
			c.Process, c.Sizing, c.Field = nil, c.Sizing.lean(), shared(c.Field)
			c.Memory, c.CPU = c.Memory.lean(), c.CPU.lean()
		}
		workload.Pod, workload.template, lean.Workload = &leanPod, o.Template(), &workload
	}
	return &lean
}

// WithWorkload returns a copy whose workload has been changed.
func (o *Object) WithWorkload(change func(*Workload)) *Object {
	changed := *o
	changed.Workload = new(*o.Workload)
	change(changed.Workload)
	return &changed
}

// SetTemplate gives a workload that has no pod the digest of one.
func (w *Workload) SetTemplate(digest Digest) { w.template = digest }
