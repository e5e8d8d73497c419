# METADATA
# title: A replicated workload has a disruption budget
# description: >-
#   Without one, a drain or a consolidating autoscaler may evict all of a workload's pods at the same moment.
# custom:
#   remedy: >-
#     Add a PodDisruptionBudget with `maxUnavailable: 1` that selects the pod template's labels.
#   severity: info
#   kinds: [Deployment, StatefulSet]
package rules.disruption_budget_missing

import data.lib.pods

findings contains {
	"message": sprintf("no PodDisruptionBudget covers its %d pods, so a drain may evict all at once; add one with maxUnavailable 1", [input.pods.count]),
	"field": "spec.replicas",
} if {
	input.pods.count >= 2
	not input.guarded_by
	not pods.is_placeholder(input.containers[0])
}
