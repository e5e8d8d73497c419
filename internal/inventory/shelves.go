package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"headroom/internal/object"
)

// shelf is one entry of the index: the objects that stand in a relation to something.
type shelf struct {
	relation relation
	to       object.Key // for labels, Kind and Name hold the key and the value
}

type relation uint8

const (
	unrelated relation = iota
	scales
	advises
	madeBy
	borrowsTemplate
	poolsFor
	ofKind
	podsLabelled // with no label: every workload of the namespace
	guardsLabel  // with no label: the disruption budgets that no one label narrows
	claimsPerNode
)

func labelShelf(r relation, namespace, key, value string) shelf {
	return shelf{r, object.Key{Kind: key, Namespace: namespace, Name: value}}
}

func kindShelf(kind, namespace string) shelf {
	return shelf{ofKind, object.Key{Kind: kind, Namespace: namespace}}
}

func budgetKey(name string) object.Key { return object.Key{Kind: object.KindBudget, Name: name} }

// linkOf returns the shelf of the one object that o points to.
func linkOf(o *object.Object) shelf {
	switch {
	case o.Autoscaler != nil:
		return shelf{scales, o.Autoscaler.Target}
	case o.VPA != nil:
		return shelf{advises, o.VPA.Target}
	case o.Kind == object.KindJob && o.Controller != nil:
		return shelf{madeBy, o.Sibling(o.Controller.Kind, o.Controller.Name)}
	case o.Workload != nil && o.Workload.TemplateFrom != nil:
		return shelf{borrowsTemplate, *o.Workload.TemplateFrom}
	case o.Budget != nil && o.Budget.Upstream != "":
		return shelf{poolsFor, budgetKey(o.Budget.Upstream)}
	}
	return shelf{}
}

func shelvesOf(o *object.Object) (shelves []shelf) {
	if link := linkOf(o); link.relation != unrelated {
		shelves = append(shelves, link)
	}
	switch {
	case o.Workload == nil:
		return append(shelves, kindShelf(o.Kind, o.Namespace))
	case o.Kind == object.KindDaemonSet && len(o.Declared.Connections) > 0:
		shelves = append(shelves, shelf{relation: claimsPerNode})
	case isReplicated(o) && o.Pod() != nil:
		for key, value := range o.Pod().Labels {
			shelves = append(shelves, labelShelf(podsLabelled, o.Namespace, key, value))
		}
	}
	return append(shelves, labelShelf(podsLabelled, o.Namespace, "", ""))
}

func isReplicated(o *object.Object) bool {
	return o.Workload != nil && o.Workload.Job == nil && o.Kind != object.KindDaemonSet && o.Kind != object.KindPod
}

// narrowings returns, for each requirement that names its values, the shelves among which every match must be.
func narrowings(r relation, namespace string, selector labels.Selector) (choices [][]shelf) {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if op := requirement.Operator(); op == selection.Equals || op == selection.In {
			var shelves []shelf
			for _, value := range requirement.ValuesUnsorted() {
				shelves = append(shelves, labelShelf(r, namespace, requirement.Key(), value))
			}
			choices = append(choices, shelves)
		}
	}
	if len(choices) == 0 {
		return [][]shelf{{labelShelf(r, namespace, "", "")}}
	}
	return choices
}

// narrowest picks the emptiest choice, so that a label which everything shares does not make lookups linear.
func (inv *Inventory) narrowest(choices [][]shelf) []shelf {
	size := func(shelves []shelf) (n int) {
		for _, s := range shelves {
			n += len(inv.shelves[s])
		}
		return n
	}
	return slices.MinFunc(choices, func(a, b []shelf) int { return size(a) - size(b) })
}

func (inv *Inventory) shelve(o *object.Object) {
	shelves := shelvesOf(o)
	if pdb := o.DisruptionBudget; pdb != nil {
		shelves = append(shelves, inv.narrowest(narrowings(guardsLabel, o.Namespace, pdb.Selector))...)
	}
	for _, s := range shelves {
		if inv.shelves[s] == nil {
			inv.shelves[s] = map[*object.Object]struct{}{}
		}
		inv.shelves[s][o] = struct{}{}
	}
}

func (inv *Inventory) unshelve(o *object.Object) {
	shelves := shelvesOf(o)
	if pdb := o.DisruptionBudget; pdb != nil {
		shelves = append(shelves, slices.Concat(narrowings(guardsLabel, o.Namespace, pdb.Selector)...)...)
	}
	for _, s := range shelves {
		if delete(inv.shelves[s], o); len(inv.shelves[s]) == 0 {
			delete(inv.shelves, s)
		}
	}
}

func keysOf(objects map[*object.Object]struct{}) []object.Key {
	keys := make([]object.Key, 0, len(objects))
	for o := range objects {
		keys = append(keys, o.Key)
	}
	return keys
}
