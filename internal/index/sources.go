package index

import "headroom/internal/object"

// Sources is the ConfigMaps and Secrets of one namespace.
type Sources struct {
	index     *Index
	namespace string
	guesses   bool
}

// Sources returns those that the pods of a namespace can refer to.
func (x *Index) Sources(namespace string) Sources { return Sources{index: x, namespace: namespace} }

// Guessing also takes, for one that the namespace lacks, one of that name whose manifest states no namespace.
func (s Sources) Guessing() Sources {
	s.guesses = true
	return s
}

// ConfigMap returns what one holds, or nil if it is not known.
func (s Sources) ConfigMap(name string) *object.Data { return s.data(object.KindConfigMap, name) }

// Secret returns what one holds, or nil if it is not known. No Secret of a cluster is.
func (s Sources) Secret(name string) *object.Data { return s.data(object.KindSecret, name) }

func (s Sources) data(kind, name string) *object.Data {
	if o := s.index.Get(object.Key{Kind: kind, Namespace: s.namespace, Name: name}); o != nil {
		return o.Data
	}
	if s.guesses {
		if found := s.index.related(edge{unplaced, object.Key{Kind: kind, Name: name}}); len(found) > 0 {
			return found[0].Data
		}
	}
	return nil
}

func sourceEdges(o *object.Object) (edges []edge) {
	add := func(kind string, names ...string) {
		for _, name := range names {
			edges = append(edges, edge{reads, o.Sibling(kind, name)})
		}
	}
	if pod := o.Pod(); pod != nil {
		memo := pod.Memo()
		add(object.KindConfigMap, memo.ConfigMaps...)
		add(object.KindSecret, memo.Secrets...)
	} else if o.Database != nil && o.Database.MyCnfFrom != nil {
		add(object.KindConfigMap, o.Database.MyCnfFrom.Name)
	}
	return edges
}

// IsRead reports whether anything refers to a ConfigMap or Secret.
func (x *Index) IsRead(key object.Key) bool { return x.count(edge{reads, key}, 1) > 0 }
