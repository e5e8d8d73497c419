package index

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"headroom/internal/object"
)

// Kubernetes evicts no pod that has two PodDisruptionBudgets, so nothing turns on any more than these.
const mostDisruptionBudgets = 16

// DisruptionBudgets returns the PodDisruptionBudgets that cover a workload, sorted: the first mostDisruptionBudgets of them.
func (x *Index) DisruptionBudgets(o *object.Object) (found []*object.Object) {
	if o.Pod() == nil {
		return nil
	}
	collect := func(key, value string) {
		for _, pdb := range x.having(labelEdge(selectsLabel, o.Namespace, key, value)) {
			if len(found) == mostDisruptionBudgets && pdb.Name > found[len(found)-1].Name || !pdb.DisruptionBudget.Selector.Matches(&o.Pod().Labels) {
				continue
			}
			if at, known := slices.BinarySearchFunc(found, pdb.Key, (*object.Object).Compare); !known {
				found = slices.Insert(found, at, pdb)[:min(len(found)+1, mostDisruptionBudgets)]
			}
		}
	}
	collect("", "")
	for _, label := range o.Pod().Labels {
		collect(label.Key, label.Value)
	}
	return found
}

// Covered returns the workloads that a PodDisruptionBudget covers, in no useful order. Of several copies, the first counts.
func (x *Index) Covered(o *object.Object) (covered []*object.Object) {
	if o.DisruptionBudget == nil {
		return nil
	}
	selector, borrowed := o.DisruptionBudget.Selector, x.HasAny(object.KindRollout)
	for _, e := range x.narrowest(narrowings(podsLabelled, o.Namespace, selector)) {
		for _, w := range x.having(e) {
			if w.Is(object.Scalable) && w.Pod() != nil && selector.Matches(&w.Pod().Labels) && x.Get(w.Key) == w {
				if covered = append(covered, w); borrowed {
					covered = append(covered, distinct(x.Borrowers(w.Key))...)
				}
			}
		}
	}
	return covered
}

// NodesRunning counts the nodes on which a DaemonSet runs this pod.
func (x *Index) NodesRunning(pod *object.Pod) (count int64) {
	required := nodeaffinity.NewRequiredNodeAffinity(pod.NodeSelector, &corev1.Affinity{NodeAffinity: pod.NodeAffinity})
	untolerated := func(taint corev1.Taint) bool {
		return !slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), &taint, false) })
	}
	candidate := new(corev1.Node)
	for _, node := range x.having(kindEdge(object.KindNode, "")) {
		candidate.ObjectMeta = metav1.ObjectMeta{Name: node.Name, Labels: node.Node.Labels}
		// An affinity that does not parse matches no node, for the controller too.
		if matches, _ := required.Match(candidate); matches && !slices.ContainsFunc(node.Node.Taints, untolerated) {
			count++
		}
	}
	return count
}
