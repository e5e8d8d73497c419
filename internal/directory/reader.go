package directory

import (
	"slices"

	"headroom/internal/api"
	"headroom/internal/connections"
	"headroom/internal/index"
	"headroom/internal/object"
	"headroom/internal/settings"
)

// Tables is what is known of frameworks and servers.
type Tables interface {
	Connections(*object.Pod, settings.Sources) connections.Reading
	Operated(*object.Object, settings.Sources) []connections.Server
	KeepPod(*object.Pod) *object.Pod
	KeepData(*object.Data) *object.Data
}

// Reader reads objects by some tables. With none it finds nothing.
type Reader struct{ Tables Tables }

// reading is what a pod gave, and all that it was read from.
type reading struct {
	connections.Reading
	tables  Tables
	sources []*object.Data
}

var nothing connections.Reading

// Read returns what a workload's own pod connects to and runs. It reads again only when a source has changed.
func (r Reader) Read(x *index.Index, o *object.Object) *connections.Reading {
	pod := o.Pod()
	if r.Tables == nil || pod == nil || !pod.HasProcess() {
		return &nothing
	}
	own, memo := x.Sources(o.Namespace), pod.Memo()
	sources, data, guessed := own.Guessing(), make([]*object.Data, 0, 8), false
	add := func(names []string, get func(index.Sources, string) *object.Data) {
		for _, name := range names {
			found := get(own, name)
			if found == nil {
				found = get(sources, name)
				guessed = guessed || found != nil
			}
			data = append(data, found)
		}
	}
	add(memo.ConfigMaps, index.Sources.ConfigMap)
	add(memo.Secrets, index.Sources.Secret)
	last, _ := memo.Reading.Load().(*reading)
	if last == nil || last.tables != r.Tables || !slices.Equal(last.sources, data) {
		if last = (&reading{r.Tables.Connections(pod, sources), r.Tables, slices.Clone(data)}); guessed {
			last.weaken()
		}
		memo.Reading.Store(last)
	}
	return &last.Reading
}

// IsPooler reports whether a container of a workload runs a pooler.
func (r Reader) IsPooler(x *index.Index, o *object.Object, container string) bool {
	return slices.ContainsFunc(r.Read(x, o).Servers, func(s connections.Server) bool { return s.Container == container && s.Pooler != nil })
}

// weaken marks a reading that rests on a source which may be applied to another namespace.
func (r *reading) weaken() {
	for i := range r.Clients {
		r.Clients[i].Basis = api.Weaker(r.Clients[i].Basis, api.Assumed)
	}
	for i := range r.Servers {
		server := &r.Servers[i]
		if server.Basis = api.Weaker(server.Basis, api.Assumed); server.Pooler != nil {
			server.Pooler.Basis = api.Weaker(server.Pooler.Basis, api.Assumed)
		}
	}
}

// Runner returns the servers that an object runs, or nil. What an operator makes is left to the operator's object.
func (r Reader) Runner(x *index.Index, o *object.Object) *Runner {
	if o.Database != nil && r.Tables != nil {
		return &Runner{Key: o.Key, Servers: r.Tables.Operated(o, x.Sources(o.Namespace))}
	}
	found := r.Read(x, o)
	if len(found.Servers) == 0 || o.Workload.Finished || o.Controller != nil && object.KindNamed(o.Controller.Kind) != nil {
		return nil
	}
	sidecar := slices.ContainsFunc(found.Clients, func(c connections.Client) bool { return c.Host == connections.Localhost && c.PerPod > 1 })
	if o.Workload.Job != nil && !sidecar {
		return nil
	}
	return &Runner{o.Key, o.Pod().Labels.Map(), found.Servers, sidecar}
}

// Keep returns a lean copy of an object that still reads the same: it has only the settings that the tables ask about.
func (r Reader) Keep(o *object.Object) *object.Object {
	lean := o.Lean()
	switch {
	case lean == o || r.Tables == nil:
	case o.Data != nil:
		lean.Data = r.Tables.KeepData(o.Data)
	case o.Revision != nil && o.Revision.Replicas > 0 && o.Pod() != nil:
		o.Pod().Memo()
		if kept := r.Tables.KeepPod(o.Pod()); kept.HasProcess() {
			lean.Revision.Pod = kept
		}
	case lean.Pod() != nil:
		o.Pod().Memo() // the names of its sources, while all are there
		lean.Pod().TakeSettings(r.Tables.KeepPod(o.Pod()))
	}
	return lean
}
