# METADATA
# title: The API version is still served
# description: >-
#   No supported Kubernetes accepts the manifest, so it fails at deploy time. The other rules still judge it.
# custom:
#   remedy: >-
#     Move to the current version. `kubectl convert` rewrites the fields that changed.
#   severity: deny
#   kinds: [Deployment, StatefulSet, DaemonSet, ReplicaSet, Job, CronJob, HorizontalPodAutoscaler, PodDisruptionBudget]
package rules.removed_api

findings contains {
	"message": sprintf("%s %s was removed in Kubernetes %s; use %s", [input.api_version, input.kind, release, current]),
	"field": "apiVersion",
} if {
	current := input.current_api_version
	release := _removed[input.api_version]
}

_removed := {
	"extensions/v1beta1": "1.16",
	"apps/v1beta1": "1.16",
	"apps/v1beta2": "1.16",
	"batch/v2alpha1": "1.21",
	"batch/v1beta1": "1.25",
	"policy/v1beta1": "1.25",
	"autoscaling/v2alpha1": "1.8",
	"autoscaling/v2beta1": "1.25",
	"autoscaling/v2beta2": "1.26",
}
