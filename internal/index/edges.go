package index

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"headroom/internal/object"
)

// edge is a relation to something. The index holds, for each, the objects that have it.
type edge struct {
	relation relation
	to       object.Key // for a label, Kind and Name hold its key and value
}

type relation uint8

const (
	is relation = iota
	ofKind
	scales
	advises
	madeBy
	borrowsTemplate
	poolsFor
	poolsIn // a budget, and the workload that runs its pooler
	reads   // a ConfigMap or Secret
	leftBy
	unplaced  // a ConfigMap or Secret that states no namespace
	remembers // a budget whose status lists a workload's earlier pods
	runsPerNode
	podsLabelled // with no label: every workload of the namespace
	selectsLabel // with no label: the disruption budgets that no one label narrows
	relations    // how many there are
)

func labelEdge(r relation, namespace, key, value string) edge {
	return edge{r, object.Key{Kind: key, Namespace: namespace, Name: value}}
}

func kindEdge(kind, namespace string) edge {
	return edge{ofKind, object.Key{Kind: kind, Namespace: namespace}}
}

// BudgetKey returns the key of a ConnectionBudget.
func BudgetKey(name string) object.Key { return object.Key{Kind: object.KindBudget, Name: name} }

// edgesOf returns an object's edges. choose picks among the sets of edges that can each stand for a selector.
func (x *Index) edgesOf(o *object.Object, choose func([][]edge) []edge) (edges []edge) {
	switch {
	case o.Autoscaler != nil:
		edges = append(edges, edge{scales, o.Autoscaler.Target})
	case o.VPA != nil:
		edges = append(edges, edge{advises, o.VPA.Target})
	case o.Workload != nil && o.Workload.Job != nil && o.Controller != nil:
		edges = append(edges, edge{madeBy, o.Sibling(o.Controller.Kind, o.Controller.Name)})
	case o.Workload != nil && o.Workload.TemplateFrom != nil:
		edges = append(edges, edge{borrowsTemplate, *o.Workload.TemplateFrom})
	case o.Budget != nil:
		edges = append(edges, edge{poolsFor, BudgetKey(o.Budget.Upstream)}, kindEdge(o.Kind, ""))
		if o.Budget.Workload != nil {
			edges = append(edges, edge{poolsIn, *o.Budget.Workload})
		}
		for _, earlier := range o.Budget.Status.Earlier {
			edges = append(edges, edge{remembers, object.Key(earlier.Workload)})
		}
		return edges
	}
	if x.forSums {
		return edges
	}
	return append(edges, otherEdges(o, choose)...)
}

// otherEdges returns those that no sum follows.
func otherEdges(o *object.Object, choose func([][]edge) []edge) []edge {
	edges := append(sourceEdges(o), kindEdge(o.Kind, ""))
	if workload, orphan := o.LeftBy(); orphan {
		edges = append(edges, edge{leftBy, workload})
	}
	switch {
	case o.Data != nil && o.Unplaced:
		edges = append(edges, edge{unplaced, object.Key{Kind: o.Kind, Name: o.Name}})
	case o.Quota != nil || o.LimitRange != nil || o.Service != nil:
		edges = append(edges, kindEdge(o.Kind, o.Namespace))
	case o.DisruptionBudget != nil:
		edges = append(edges, choose(narrowings(selectsLabel, o.Namespace, o.DisruptionBudget.Selector))...)
	case o.Is(object.PerNode):
		edges = append(edges, edge{relation: runsPerNode})
	case o.Is(object.Scalable) && o.Pod() != nil:
		for _, label := range o.Pod().Labels {
			edges = append(edges, labelEdge(podsLabelled, o.Namespace, label.Key, label.Value))
		}
	}
	if o.Workload != nil {
		edges = append(edges, labelEdge(podsLabelled, o.Namespace, "", ""))
	}
	return edges
}

// narrowings returns, for each requirement that names its values, the edges of which every match must have one.
func narrowings(r relation, namespace string, selector labels.Selector) (choices [][]edge) {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if op := requirement.Operator(); op == selection.Equals || op == selection.In {
			var edges []edge
			for _, value := range requirement.ValuesUnsorted() {
				edges = append(edges, labelEdge(r, namespace, requirement.Key(), value))
			}
			choices = append(choices, edges)
		}
	}
	if len(choices) == 0 {
		return [][]edge{{labelEdge(r, namespace, "", "")}}
	}
	return choices
}

// narrowest picks the emptiest choice, so that a label which everything shares does not make lookups linear.
func (x *Index) narrowest(choices [][]edge) []edge {
	const many = 32
	size := func(edges []edge) (n int) {
		for _, e := range edges {
			n += x.count(e, many)
		}
		return n
	}
	return slices.MinFunc(choices, func(a, b []edge) int { return size(a) - size(b) })
}
