# METADATA
# title: KEDA's maximum is stated
# description: >-
#   With no `maxReplicaCount`, KEDA scales to 100, and the manifest does not show it. A burst in the queue then
#   puts that many workers on the database and on every outside API.
# custom:
#   remedy: >-
#     Set `maxReplicaCount` to what the slowest system behind the workers can take.
#   severity: warn
#   kinds: [ScaledObject, ScaledJob]
package rules.keda_max_replicas

findings contains _finding if {
	input.kind == "ScaledObject"
	input.autoscaler.max_stated == false
}

findings contains _finding if input.queue.max_stated == false

_finding := {
	"message": "maxReplicaCount is left at KEDA's hidden 100; set it to what the database and outside APIs can take",
	"field": "spec.maxReplicaCount",
}
