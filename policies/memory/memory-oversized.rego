# METADATA
# title: The memory limit is not far above the need
# description: >-
#   Where limit equals request, every byte of it is set aside on a node and paid for, used or not.
# custom:
#   remedy: >-
#     Lower the limit and request to the need. If the need is understated, measure again and correct the formula.
#   severity: info
#   kinds: [workloads]
#   parameters:
#     factor: 2
package rules.memory_oversized

import data.lib.memory

findings contains {
	"message": sprintf(
		"%s: memory limit %s is more than %v x the need of %s; set limit and request to %s",
		[container.name, memory.show(container.memory.limit), input.parameters.factor, need.text, need.text],
	),
	"container": container.name,
	"field": sprintf("%s.resources.limits.memory", [container.field]),
	"over": over,
} if {
	some container in input.containers
	over := container.memory.limit.value - (container.formula.need_bytes * input.parameters.factor)
	over > 0
	need := memory.need(container)
}
