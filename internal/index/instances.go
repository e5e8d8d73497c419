package index

import (
	"math"
	"net/netip"
	"slices"
	"strings"

	"headroom/internal/multimap"
	"headroom/internal/object"
)

// instances holds the pods. They far outnumber the rest, and the collector must follow every pointer that is kept. So
// each pod is one text, and is referred to by the ID of its key.
type instances struct {
	texts      multimap.Map[uint64, string]
	byRevision multimap.Map[object.Key, struct{}]
	byAddress  multimap.Map[netip.Addr, struct{}]
	// The few in which the OOM killer ended a container are also kept whole: by ID, and by their owner.
	killed   multimap.Map[uint64, *object.Instance]
	killedIn multimap.Map[object.Key, *object.Instance]
}

// No name in a cluster has this.
const separator = "\x00"

func textOf(i *object.Instance) string {
	parts := []string{i.Key.Namespace, i.Key.Name, i.Revision.Kind, i.Revision.Name}
	for _, address := range i.Addresses {
		parts = append(parts, address.String())
	}
	return strings.Join(parts, separator)
}

func instanceIn(text string) *object.Instance {
	parts := strings.Split(text, separator)
	i := &object.Instance{Key: object.Key{Kind: object.KindPod, Namespace: parts[0], Name: parts[1]}}
	if parts[2] != "" {
		i.Revision = object.Key{Kind: parts[2], Namespace: parts[0], Name: parts[3]}
	}
	for _, part := range parts[4:] {
		if address, err := netip.ParseAddr(part); err == nil {
			i.Addresses = append(i.Addresses, address)
		}
	}
	return i
}

func (s *instances) fork() instances {
	return instances{s.texts.Fork(), s.byRevision.Fork(), s.byAddress.Fork(), s.killed.Fork(), s.killedIn.Fork()}
}

func (s *instances) get(id uint64) *object.Instance {
	if i := s.killed.Get(id, 0); i != nil {
		return i
	}
	if text := s.texts.Get(id, 0); text != "" {
		return instanceIn(text)
	}
	return nil
}

func (s *instances) add(i *object.Instance) {
	id := multimap.ID(i.Key)
	if known := s.get(id); known != nil {
		s.remove(known) // files can repeat a pod
	}
	if s.texts.Set(id, 0, textOf(i)); i.Revision.Name != "" {
		s.byRevision.Set(i.Revision, id, struct{}{})
	}
	for _, address := range i.Addresses {
		s.byAddress.Set(address, id, struct{}{})
	}
	if i.Killed != nil {
		s.killed.Set(id, 0, i)
		s.killedIn.Set(i.Owner, id, i)
	}
}

func (s *instances) remove(i *object.Instance) {
	id := multimap.ID(i.Key)
	if s.texts.Delete(id, 0); i.Revision.Name != "" {
		s.byRevision.Delete(i.Revision, id)
	}
	for _, address := range i.Addresses {
		s.byAddress.Delete(address, id)
	}
	if i.Killed != nil {
		s.killed.Delete(id, 0)
		s.killedIn.Delete(i.Owner, id)
	}
}

// Instance returns what is kept of a pod, or nil.
func (x *Index) Instance(key object.Key) *object.Instance {
	if key.Kind != object.KindPod {
		return nil
	}
	return x.instances.get(multimap.ID(key))
}

// At returns the pods that have an address. There are several only while one that has lost it is still listed.
func (x *Index) At(address netip.Addr) (pods []*object.Instance) {
	for id := range x.instances.byAddress.Of(address) {
		pods = append(pods, x.instances.get(id))
	}
	return pods
}

// Running returns the pods of a revision: those that exist, terminating or not, or those that it wants if they are more.
func (x *Index) Running(r *object.Revision) int64 {
	return max(r.Replicas, int64(x.instances.byRevision.Count(r.Key, math.MaxInt)))
}

// Killed returns a workload's pods in which the OOM killer last ended a container, sorted.
func (x *Index) Killed(o *object.Object) (pods []*object.Instance) {
	if x.instances.killed.Empty() {
		return nil
	}
	owners := appendKeys([]object.Key{o.Key}, x.related(edge{madeBy, o.Key}))
	for _, r := range x.History(o) {
		owners = append(owners, r.Key)
	}
	for _, owner := range Distinct(owners) {
		for _, pod := range x.instances.killedIn.Of(owner) {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *object.Instance) int { return a.Key.Compare(b.Key) })
	return pods
}
