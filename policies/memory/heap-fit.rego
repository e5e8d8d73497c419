# METADATA
# title: The heap cap leaves room below the memory limit
# description: >-
#   A process needs memory beside its heap: stacks, code, buffers. With a heap as large as the limit, the kernel
#   kills it before the runtime ever collects in earnest. GOMEMLIMIT counts all of Go's memory, so it may equal
#   the limit.
# custom:
#   remedy: >-
#     Cap the heap at about three quarters of the memory limit, or raise the limit.
#   severity: warn
#   kinds: [workloads]
package rules.heap_fit

import data.lib.memory

findings contains {
	"message": sprintf(
		"%s: the %s heap cap of %s (%s) %s the memory limit of %s; lower it to about %s, or raise the limit",
		[container.name, heap.runtime, headroom.mebibytes(heap.bytes), heap.setting, relation, headroom.mebibytes(limit), advised],
	),
	"container": container.name,
	"subject": sprintf("%s/%s", [container.name, heap.runtime]),
	"field": heap.field,
	"over": heap.bytes - limit,
} if {
	some container in input.containers
	some heap in container.heaps
	limit := container.limit_bytes
	limit > 0
	relation := _relation(heap, limit)
	advised := sprintf("%dMi", [floor((limit * _share(heap)) / memory.mebibyte)])
}

_relation(heap, limit) := "is above" if heap.bytes > limit

_relation(heap, limit) := "fills" if {
	heap.bytes == limit
	not heap.soft
}

_share(heap) := 0.9 if heap.soft

_share(heap) := 0.75 if not heap.soft
