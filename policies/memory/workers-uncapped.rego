# METADATA
# title: The number of workers does not follow the node's CPUs
# description: >-
#   Some runtimes start a worker for each CPU that they see, and they see all of the node's. The memory limit stays
#   the same, so a pod that runs well on a small node is killed on a large one. Where workers are so small that the
#   limit holds those of any common node, this is only noted.
# custom:
#   remedy: >-
#     State the number of workers in the container.
#   severity: warn
#   kinds: [workloads]
#   parameters:
#     nodeCpus: 64
package rules.workers_uncapped

import data.lib.memory

findings contains {
	"message": sprintf(
		"%s: %s starts a worker for each CPU of the node%s, so on %v CPUs it takes at least %vMi (%v x %d) of the memory limit of %s; set %s to a number",
		[container.name, workers.runtime, _doubt[workers.basis], cpus, cpus * workers.smallest_mib, cpus, workers.smallest_mib, limit, workers.setting],
	),
	"container": container.name,
	"field": workers.field,
	"default_severity": _severity(container),
} if {
	some container in input.containers
	workers := container.uncapped
	container.limit_bytes > 0
	not _declared(container)
	cpus := input.parameters.nodeCpus
	limit := memory.limit(container)
}

# A declared count says that the program replaces the default where headroom cannot see.
_declared(container) if {
	container.uncapped.basis == "assumed"
	container.formula.threads_field
}

_doubt := {"stated": "", "assumed": " unless its own configuration says otherwise"}

_severity(container) := "info" if {
	container.limit_bytes > container.uncapped.ample_mib * memory.mebibyte
} else := "warn"
