# METADATA
# title: Databases and only pods stay off spot nodes
# description: >-
#   A spot node is taken back at two minutes' notice or less. That suits queue workers and services with many
#   pods. For a database it is a failover, and for a service with one pod an outage.
# custom:
#   remedy: >-
#     Send it to on-demand nodes, or run two or more pods.
#   severity: warn
#   kinds: [Deployment, StatefulSet, ReplicaSet, Rollout]
package rules.spot_placement

findings contains {
	"message": sprintf("%s is sent to spot nodes (%s), which are taken back at short notice; %s", [_risk.what, label, _risk.fix]),
	"subject": "spot",
	"field": input.placement.field,
} if {
	input.placement
	label := min(_spot_labels)
}

_spot := {
	"karpenter.sh/capacity-type": "spot",
	"eks.amazonaws.com/capacityType": "spot",
	"node.kubernetes.io/lifecycle": "spot",
	"cloud.google.com/gke-spot": "true",
	"cloud.google.com/gke-preemptible": "true",
	"cloud.google.com/gke-provisioning": "spot",
	"kubernetes.azure.com/scalesetpriority": "spot",
	"kubernetes.azure.com/priority": "spot",
}

# One alternative that asks for spot is enough for the pod to land there.
_spot_labels contains requirement.key if {
	some requirements in array.concat(input.placement.alternatives, [input.placement.preferred])
	some requirement in requirements
	_asks_for_spot(requirement, _spot[requirement.key])
}

# Karpenter picks spot whenever it is allowed, so a list that includes it counts.
_asks_for_spot(requirement, spot) if {
	requirement.operator == "In"
	some value in requirement.values
	lower(value) == spot
}

_asks_for_spot(requirement, "true") if requirement.operator == "Exists"

_asks_for_spot(requirement, "spot") if {
	requirement.operator == "NotIn"
	{lower(replace(value, "_", "-")) | some value in requirement.values} == {"on-demand"}
}

_risk := {"what": sprintf("a server (%s)", [servers[0]]), "fix": "use on-demand nodes"} if {
	servers := [container.server | some container in input.containers; container.role == "main"]
	servers != []
} else := {"what": "its only pod", "fix": "use on-demand nodes, or run two or more pods"} if {
	input.pods.count == 1
	not _can_wait
}

# A queue holds the work while the worker is away.
_can_wait if input.autoscaler.kind == "ScaledObject"

_can_wait if input.longest_job

_can_wait if input.containers[0].consumer

_can_wait if input.containers[0].pool.queue
