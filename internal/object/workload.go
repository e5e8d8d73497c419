package object

import (
	"cmp"

	"headroom/internal/capacity"
)

// Workload is anything that runs pods.
type Workload struct {
	Pod *Pod // nil for a Rollout that takes its template from another workload
	// The pods that it wants: replicas, the pods of one Job, or the nodes that a DaemonSet was last seen on.
	Replicas     int64
	Surge        capacity.Share
	ExtraPods    int64 // the least that a rollout adds, whatever Surge gives
	Finished     bool
	TemplateFrom *Key
	Job          *Job // a Job, or the Jobs of a CronJob or ScaledJob
	Cron         *Cron
	Queue        *Queue
}

var defaultSurge = capacity.Share{Value: 25, Percent: true}

type strategyWire struct {
	Type          string `json:"type"`
	RollingUpdate struct {
		MaxSurge *shareWire `json:"maxSurge"`
	} `json:"rollingUpdate"`
	BlueGreen *struct {
		PreviewReplicas count `json:"previewReplicaCount"`
	} `json:"blueGreen"`
	Canary canaryWire `json:"canary"`
}

type canaryWire struct {
	MaxSurge           *shareWire `json:"maxSurge"`
	TrafficRouting     *struct{}  `json:"trafficRouting"`
	DynamicStableScale bool       `json:"dynamicStableScale"`
	Steps              []struct {
		SetCanaryScale struct {
			Replicas count `json:"replicas"`
			Weight   count `json:"weight"`
		} `json:"setCanaryScale"`
	} `json:"steps"`
}

// replicatedWire serves Deployment, StatefulSet, DaemonSet, ReplicaSet and Rollout.
type replicatedWire struct {
	headerWire
	Spec struct {
		Replicas       *count         `json:"replicas"`
		Template       templateWire   `json:"template"`
		Strategy       strategyWire   `json:"strategy"`
		UpdateStrategy strategyWire   `json:"updateStrategy"`
		WorkloadRef    *referenceWire `json:"workloadRef"`
	} `json:"spec"`
	Status struct {
		Scheduled count `json:"desiredNumberScheduled"`
	} `json:"status"`
}

func (w *replicatedWire) shape(o *Object) error {
	spec := &w.Spec
	workload := &Workload{Replicas: spec.Replicas.or(1), Pod: spec.Template.Spec.shape("spec.template.spec", spec.Template.Metadata.Labels)}
	switch o.Kind {
	case KindDeployment:
		if spec.Strategy.Type != "Recreate" {
			workload.Surge = spec.Strategy.RollingUpdate.MaxSurge.or(defaultSurge)
		}
	case KindDaemonSet:
		workload.Replicas, workload.Pod.Tolerations = int64(w.Status.Scheduled), spec.Template.Spec.Tolerations
		if spec.UpdateStrategy.Type != "OnDelete" {
			workload.Surge = spec.UpdateStrategy.RollingUpdate.MaxSurge.or(capacity.Share{})
		}
	case KindRollout:
		workload.Surge, workload.ExtraPods = spec.Strategy.rolloutSurge()
		if ref := spec.WorkloadRef; ref != nil && ref.Name != "" {
			ref.Kind = cmp.Or(ref.Kind, KindDeployment)
			workload.Pod, workload.TemplateFrom = nil, new(ref.keyBeside(o))
		}
	}
	o.Workload = workload
	o.declare(layer{"metadata", w.Metadata.Annotations}, layer{"spec.template.metadata", spec.Template.Metadata.Annotations})
	return nil
}

// rolloutSurge returns what an Argo Rollout adds at most. Blue-green, and a canary behind a traffic router,
// keep the stable pods beside a full new set.
func (s *strategyWire) rolloutSurge() (surge capacity.Share, extraPods int64) {
	whole := capacity.Share{Value: 100, Percent: true}
	if s.BlueGreen != nil {
		return whole, int64(s.BlueGreen.PreviewReplicas)
	}
	if s.Canary.TrafficRouting == nil {
		return s.Canary.MaxSurge.or(defaultSurge), 0
	}
	if surge = whole; s.Canary.DynamicStableScale {
		surge = defaultSurge
	}
	for _, step := range s.Canary.Steps {
		surge.Value = max(surge.Value, int64(step.SetCanaryScale.Weight))
		extraPods = max(extraPods, int64(step.SetCanaryScale.Replicas))
	}
	return surge, extraPods
}
