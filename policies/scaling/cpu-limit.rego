# METADATA
# title: No CPU limit throttles a container
# description: >-
#   A CPU limit stops the container for the rest of each 100 ms period once it is used up, even on an idle node.
#   That shows as latency, not as load. The request already guarantees its share.
# custom:
#   remedy: >-
#     Remove the CPU limit, and set the CPU request from measured use.
#   severity: info
#   kinds: [workloads]
package rules.cpu_limit

findings contains {
	"message": sprintf("%s: CPU limit %s throttles it even on an idle node; remove it, and keep the request", [container.name, limit.text]),
	"container": container.name,
	"field": sprintf("%s.resources.limits.cpu", [container.field]),
} if {
	some container in input.containers
	limit := container.cpu.limit
	container.role != "init"
}

findings contains {
	"message": sprintf("the pod's CPU limit %s throttles it even on an idle node; remove it, and keep the request", [limit.text]),
	"field": sprintf("%s.resources.limits.cpu", [input.pod.field]),
} if {
	limit := input.pod.cpu.limit
}
