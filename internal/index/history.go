package index

import (
	"cmp"
	"slices"

	"headroom/internal/multimap"
	"headroom/internal/object"
)

func ownerOf(r *object.Revision) object.Key {
	return object.Key{Kind: r.Owner.Kind, Namespace: r.Key.Namespace, Name: r.Owner.Name}
}

func (x *Index) addRevision(r *object.Revision) {
	x.revisions.Set(r.Key, 0, r)
	x.histories.Set(ownerOf(r), multimap.ID(r.Key), r)
}

func (x *Index) removeRevision(r *object.Revision) {
	x.revisions.Delete(r.Key, 0)
	x.histories.Delete(ownerOf(r), multimap.ID(r.Key))
}

func mayBeRevision(kind string) bool {
	return kind == object.KindReplicaSet || kind == object.KindRevision
}

// Revision returns a controller's ReplicaSet or ControllerRevision, or nil.
func (x *Index) Revision(key object.Key) *object.Revision {
	if !mayBeRevision(key.Kind) {
		return nil
	}
	return x.revisions.Get(key, 0)
}

// History returns a workload's revisions, the newest last.
func (x *Index) History(o *object.Object) (history []*object.Revision) {
	for _, r := range x.histories.Of(o.Key) {
		if r.Owner.Is(o) {
			history = append(history, r)
		}
	}
	slices.SortFunc(history, func(a, b *object.Revision) int { return cmp.Or(cmp.Compare(a.Number, b.Number), a.Key.Compare(b.Key)) })
	return history
}

// Ran returns the revision in which a workload has run a template, or nil. For a CronJob that is one of its Jobs.
func (x *Index) Ran(o *object.Object, template object.Digest) *object.Revision {
	for _, r := range x.History(o) {
		if r.Template == template {
			return r
		}
	}
	for _, job := range x.related(edge{madeBy, o.Key}) {
		if !job.StartedByHand() && job.Controller.Is(o) && job.Template() == template {
			return &object.Revision{Key: job.Key}
		}
	}
	return nil
}

func (x *Index) revisionRun(i *object.Instance) *object.Revision {
	if i == nil {
		return nil
	}
	return x.Revision(i.Revision)
}

// TopOwner returns the workload that a pod belongs to, through its ReplicaSet or Job, or nil.
func (x *Index) TopOwner(pod *object.Object) *object.Object {
	if pod.Controller == nil {
		return nil
	}
	key := pod.Sibling(pod.Controller.Kind, pod.Controller.Name)
	if r := x.Revision(key); r != nil {
		key = pod.Sibling(r.Owner.Kind, r.Owner.Name)
	}
	if owner := x.Get(key); owner != nil {
		return cmp.Or(x.Owner(owner), owner)
	}
	return nil
}

// Stored returns what the index holds under a key as one object, whatever shapes it is kept in, or nil.
func (x *Index) Stored(key object.Key) *object.Object {
	if o := x.Get(key); o != nil {
		return o
	}
	instance, revision := x.Instance(key), x.Revision(key)
	if instance == nil && revision == nil {
		return nil
	}
	o := object.New(key, "")
	o.Instance, o.Revision = instance, revision
	return o
}
