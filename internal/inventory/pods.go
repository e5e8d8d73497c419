package inventory

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"headroom/internal/capacity"
	"headroom/internal/object"
)

// Pods is how many pods a workload can have: peak = (count + surge) x times.
type Pods struct {
	// What sets the count: replicas, maxReplicas, maxReplicaCount, paused-replicas, nodes, parallelism, or
	// unfinished (the pods of a CronJob's or ScaledJob's Jobs, where they are more than it would start).
	Basis string `json:"basis"`
	Count int64  `json:"count"`
	// What a rollout adds.
	Surge int64 `json:"surge"`
	// A CronJob's overlapping runs, or a ScaledJob's pods per Job; otherwise 1.
	Times int64 `json:"times"`
	Peak  int64 `json:"peak"`
	// The smallest size: the autoscaler's minimum, or else replicas.
	Least int64 `json:"least"`
	// The size as things stand.
	Now int64 `json:"now"`
	// Nothing limits the number of its Jobs; peak is then 0.
	Unbounded bool `json:"unbounded,omitempty"`
	// A DaemonSet, where no nodes are known; peak is then 0.
	Unknown bool `json:"unknown,omitempty"`

	surge     capacity.Share
	extraPods int64
}

// At returns the same workload at another count.
func (p Pods) At(count int64) Pods {
	p.Count, p.Surge = count, 0
	if count > 0 {
		p.Surge = max(p.surge.Of(count), p.extraPods)
	}
	p.Peak = capacity.Times(p.Count+p.Surge, p.Times)
	return p
}

func (p Pods) exceeds(other Pods) bool { return p.Peak > other.Peak }

func (v view) pods(o *object.Object) Pods {
	w := o.Workload
	p := Pods{Basis: "replicas", Count: w.Replicas, Times: 1, Least: w.Replicas, Now: w.Replicas, surge: w.Surge, extraPods: w.ExtraPods}
	switch {
	case w.Finished:
		return Pods{Basis: "replicas", Times: 1}
	case w.Job != nil:
		return v.jobPods(o, p)
	case o.Kind == object.KindDaemonSet:
		nodes := max(w.Replicas, v.nodesRunning(w.Pod))
		p.Basis, p.Count, p.Least, p.Now = "nodes", nodes, nodes, nodes
		p.Unknown = nodes == 0 && len(v.inv.shelves[kindShelf(object.KindNode, "")]) == 0
	case o.Kind != object.KindPod:
		if scaler := v.autoscaler(o.Key); scaler != nil {
			a := scaler.Autoscaler
			p.Least, p.Now = a.ScaleUp.Min, max(w.Replicas, a.ScaleUp.Min)
			if a.ScaleUp.Max >= p.Count {
				p.Basis, p.Count = a.MaxField, a.ScaleUp.Max
			}
			if a.Paused > p.Count {
				p.Basis, p.Count = "paused-replicas", a.Paused
			}
		}
	}
	return p.At(p.Count)
}

func (v view) jobPods(o *object.Object, p Pods) Pods {
	w := o.Workload
	p.Basis, p.Least = "parallelism", 0
	switch {
	case w.Cron != nil && w.Cron.Suspended:
		p.Times = 0
	case w.Cron != nil:
		p.Times, p.Unbounded = w.Cron.Runs, w.Cron.Runs == 0
	case w.Queue != nil && w.Queue.Ceiling == nil:
		p.Times, p.Unbounded = 0, true
	case w.Queue != nil:
		p.Basis, p.Count, p.Times = "maxReplicaCount", *w.Queue.Ceiling, w.Replicas
	default:
		return p.At(p.Count)
	}
	p.Now = 0
	p = p.At(p.Count)
	for _, job := range v.unfinishedJobs(o) {
		p.Now += job.Workload.Replicas
	}
	if p.Now > p.Peak && !p.Unbounded {
		p.Basis, p.Times = "unfinished", 1
		return p.At(p.Now)
	}
	return p
}

func (v view) unfinishedJobs(o *object.Object) []*object.Object {
	return slices.DeleteFunc(v.linked(madeBy, o.Key), func(job *object.Object) bool { return job.Workload.Finished || v.owner(job) == nil })
}

func (v view) nodesRunning(pod *object.Pod) (count int64) {
	required := nodeaffinity.NewRequiredNodeAffinity(pod.NodeSelector, &corev1.Affinity{NodeAffinity: pod.NodeAffinity})
	untolerated := func(taint corev1.Taint) bool {
		return !slices.ContainsFunc(pod.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), &taint, false) })
	}
	candidate := new(corev1.Node)
	for node := range v.inv.shelves[kindShelf(object.KindNode, "")] {
		candidate.ObjectMeta = metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}
		// An affinity that does not parse matches no node, for the controller too.
		if matches, _ := required.Match(candidate); matches && !slices.ContainsFunc(node.Node.Taints, untolerated) {
			count++
		}
	}
	return count
}

func sameNode(a, b *object.Object) bool {
	return a != nil && b != nil && maps.Equal(a.Labels, b.Labels) &&
		slices.EqualFunc(a.Node.Taints, b.Node.Taints, func(x, y corev1.Taint) bool { return x.MatchTaint(&y) && x.Value == y.Value })
}
