package object

import (
	"cmp"
	"net/netip"
	"reflect"
	"slices"
	"strings"
)

// Revision is one pod template in a workload's history: a ReplicaSet or a ControllerRevision.
type Revision struct {
	Key   Key
	Owner Owner
	// The newest has the highest number.
	Number int64
	// The pods that a ReplicaSet wants.
	Replicas int64
	// What the annotations that its controller copied say. Template is set only in a lean copy.
	Earlier
	Named      []string
	BreakGlass *BreakGlass
	// What can be read of the pods of a ReplicaSet that wants some. Set only in a copy that is kept for that.
	Pod *Pod
}

func revisionOf(o *Object, number, replicas int64) *Revision {
	return &Revision{
		Key: o.Key, Owner: *cmp.Or(o.Controller, new(Owner)), Number: number, Replicas: replicas, Named: o.Declared.Named, BreakGlass: o.Declared.BreakGlass,
		Earlier: Earlier{Connections: o.Declared.Connections, Stateful: len(o.Declared.Features) > 0},
	}
}

type revisionWire struct {
	headerWire
	Number count `json:"revision"`
	Data   struct {
		Spec struct {
			Template struct {
				Metadata labelledWire `json:"metadata"`
			} `json:"template"`
		} `json:"spec"`
	} `json:"data"`
}

func (w *revisionWire) shape(o *Object) error {
	// One whose StatefulSet was deleted without its pods still says what those pods open.
	if o.Controller != nil || o.Labels.Get(statefulRevisionLabel) != "" {
		o.declare(layer{"metadata", w.Metadata.Annotations}, layer{"data.spec.template.metadata", w.Data.Spec.Template.Metadata.Annotations})
		o.Revision = revisionOf(o, int64(w.Number), 0)
	}
	return nil
}

// Instance is a Pod that has not ended, or that the OOM killer ended.
type Instance struct {
	Key Key
	// The revision that it runs; the zero key if its controller keeps none.
	Revision Key
	// Its own addresses. A pod on the node's network has none.
	Addresses []netip.Addr
	// Set where the OOM killer last ended a container.
	*Killed
}

// Killed is what the OOM killer did to a pod.
type Killed struct {
	// The pod's controller, or else the pod.
	Owner Key
	Kills []Kill
}

// Equal reports whether both say the same.
func (i *Instance) Equal(other *Instance) bool {
	return i == other || i != nil && other != nil && i.Revision == other.Revision && slices.Equal(i.Addresses, other.Addresses) &&
		reflect.DeepEqual(i.Killed, other.Killed)
}

// The labels by which controllers mark what they make.
const (
	revisionLabel         = "controller-revision-hash"
	statefulRevisionLabel = "controller.kubernetes.io/hash"
	statefulPodLabel      = "statefulset.kubernetes.io/pod-name"
	replicaSetLabel       = "pod-template-hash"
)

// LeftBy returns the workload that made a Pod or ReplicaSet and was deleted without it. One of that name adopts it.
func (o *Object) LeftBy() (workload Key, orphan bool) {
	dash := strings.LastIndexByte(o.Name, '-')
	switch {
	case o.Controller != nil || o.Workload == nil || dash < 0:
	case o.Kind == KindReplicaSet && o.Labels.Get(replicaSetLabel) != "":
		return o.Sibling(KindDeployment, o.Name[:dash]), true
	case o.Kind == KindPod && o.Labels.Get(statefulPodLabel) != "":
		return o.Sibling(KindStatefulSet, o.Name[:dash]), true
	case o.Kind == KindPod && o.Labels.Get(revisionLabel) != "":
		return o.Sibling(KindDaemonSet, o.Name[:dash]), true
	}
	return Key{}, false
}

type podStatusWire struct {
	Phase  string `json:"phase"`
	PodIPs []struct {
		IP string `json:"ip"`
	} `json:"podIPs"`
	Containers     []containerStatusWire `json:"containerStatuses"`
	InitContainers []containerStatusWire `json:"initContainerStatuses"`
}

func (w *podStatusWire) ended() bool { return w.Phase == "Succeeded" || w.Phase == "Failed" }

func (w *podStatusWire) instance(o *Object, hostNetwork bool) *Instance {
	instance := &Instance{Key: o.Key}
	if kills := append(killsOf(w.Containers), killsOf(w.InitContainers)...); len(kills) > 0 {
		if instance.Killed = (&Killed{o.Key, kills}); o.Controller != nil {
			instance.Owner = o.Sibling(o.Controller.Kind, o.Controller.Name)
		}
	}
	if w.ended() && instance.Killed == nil {
		return nil
	} else if w.ended() {
		return instance
	}
	for _, entry := range w.PodIPs {
		if address, err := netip.ParseAddr(entry.IP); err == nil && !hostNetwork {
			instance.Addresses = append(instance.Addresses, address.Unmap())
		}
	}
	switch owner, hash := o.Controller, o.Labels.Get(revisionLabel); {
	case owner == nil && o.Labels.Get(statefulPodLabel) != "":
		instance.Revision = o.Sibling(KindRevision, hash)
	case owner == nil:
	case owner.Kind == KindReplicaSet:
		instance.Revision = o.Sibling(KindReplicaSet, owner.Name)
	case strings.HasPrefix(hash, owner.Name+"-"): // a StatefulSet writes the whole name
		instance.Revision = o.Sibling(KindRevision, hash)
	case hash != "":
		instance.Revision = o.Sibling(KindRevision, owner.Name+"-"+hash)
	}
	return instance
}

// instanceWire is the little that is read of a controller's Pod. These make up most of a cluster's events.
type instanceWire struct {
	headerWire
	Spec struct {
		HostNetwork bool `json:"hostNetwork"`
	} `json:"spec"`
	Status podStatusWire `json:"status"`
}

func (w *instanceWire) shape(o *Object) error {
	o.Instance = w.Status.instance(o, w.Spec.HostNetwork)
	return nil
}
