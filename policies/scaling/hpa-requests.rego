# METADATA
# title: A utilization metric has a request to be a percentage of
# description: >-
#   Utilization is use divided by the request. If one container that it measures has no request, sidecars
#   included, the whole metric fails and the workload does not scale by it.
# custom:
#   remedy: >-
#     Give every container a request for that resource, or measure one container with a ContainerResource metric.
#   severity: warn
#   kinds: [HorizontalPodAutoscaler, ScaledObject]
package rules.hpa_requests

findings contains {
	"message": sprintf(
		"scales on %s utilization, but container %s has no %s request, so the metric fails; give it one",
		[metric.resource, container.name, metric.resource],
	),
	"container": container.name,
	"subject": sprintf("%s/%s", [container.name, metric.resource]),
	"field": metric.field,
} if {
	some metric in input.autoscaler.metrics
	metric.utilization
	some container in input.target.containers
	container.role != "init"
	_measures(metric, container)

	# A limit alone gives a request too.
	count(container[metric.resource]) == 0
}

findings contains {
	"message": sprintf("scales on container %s, which its target does not have, so the metric fails; correct the name", [name]),
	"subject": name,
	"field": metric.field,
} if {
	input.target.containers
	some metric in input.autoscaler.metrics
	name := metric.container
	not name in {container.name | some container in input.target.containers}
}

_measures(metric, container) if metric.container == container.name

# A pod-level request stands in for the containers'.
_measures(metric, _) if {
	not metric.container
	not input.target[metric.resource].request
}
