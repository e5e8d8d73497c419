# METADATA
# title: Requests are near what the containers use
# description: >-
#   An HPA's percentages refer to the request. A request far below real use pins it at its maximum; one far above
#   never lets it scale, and pays for idle room.
# custom:
#   remedy: >-
#     Set the request near the VPA's recommendation, once that rests on a week of data.
#   severity: warn
#   kinds: [workloads]
#   parameters:
#     factor: 3
package rules.request_drift

findings contains {
	"message": sprintf(
		"%s: %s request %s is %v x %s the %s that VPA %s recommends; set it near that",
		[container.name, resource, _show(resource, request), round(ratio * 10) / 10, way, _show(resource, advised), recommended.vpa],
	),
	"container": container.name,
	"subject": sprintf("%s/%s", [container.name, resource]),
	"field": sprintf("%s.resources.requests.%s", [container.field, resource]),
	"over": ratio,
} if {
	some recommended in input.recommendations
	some container in input.containers
	container.name == recommended.container
	some resource in ["cpu", "memory"]
	advised := recommended[resource]
	request := _request(container[resource])
	values := sort([request.value, advised.value])
	values[0] > 0
	values[1] > values[0] * input.parameters.factor
	ratio := values[1] / values[0]
	way := {true: "below", false: "above"}[request.value < advised.value]
}

_request(resource) := resource.request

_request(resource) := resource.limit if not resource.request

_show("cpu", quantity) := sprintf("%dm", [quantity.value])

_show("memory", quantity) := headroom.mebibytes(quantity.value)
