# METADATA
# title: A VPA and an HPA do not steer by the same resource
# description: >-
#   The VPA moves the request that the HPA's percentage refers to, so each undoes the other. A VPA with no
#   `updateMode` is not Off: it recreates pods.
# custom:
#   remedy: >-
#     Set `updateMode: "Off"` (with the quotes) and use the VPA to measure, or limit its `controlledResources` to
#     what the HPA does not use.
#   severity: warn
#   kinds: [VerticalPodAutoscaler]
package rules.vpa_conflict

findings contains {
	"message": sprintf(
		`mode %s changes the %s requests that %s %s scales by; set updateMode to "Off", or take %s out of controlledResources`,
		[input.vpa.mode, metric.resource, input.autoscaler.kind, input.autoscaler.name, metric.resource],
	),
	"subject": metric.resource,
	"field": "spec.updatePolicy.updateMode",
} if {
	input.vpa.mode != "Off"
	some metric in input.autoscaler.metrics
	some container, resources in input.vpa.controls
	metric.resource in resources
	_measures(metric, container)
}

_measures(metric, _) if not metric.container

_measures(metric, container) if container in {metric.container, "*"}
