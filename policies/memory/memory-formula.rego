# METADATA
# title: The memory limit covers the declared need
# description: >-
#   A pool of threads needs base + threads x per-thread + buffer at full load. Below that, the kernel kills the
#   container just when it is busiest, and again after every restart. Beside a heap cap, the need is heap + base +
#   buffer. Unless `buffer-mib` is declared, the buffer is `bufferPercent` of the rest. A need that rests on an
#   assumed figure only warns.
# custom:
#   remedy: >-
#     Set the memory limit and request to the need, or lower the cap on threads. `headroom size` works out the
#     figures from measurements.
#   severity: deny
#   kinds: [workloads]
#   parameters:
#     bufferPercent: 10
package rules.memory_formula

import data.lib.memory

findings contains {
	"message": sprintf("%s: %s the need of %s; %s", [container.name, _lack(container), _sum(formula), _fix(container, formula)]),
	"container": container.name,
	"field": _field(container),
	"over": formula.need_bytes - container.limit_bytes,
	"severity": {true: "warn", false: "deny"}[formula.basis == "assumed"],
	"patch": memory.wanted_patch(container),
} if {
	some container in input.containers
	container.formula.need_bytes > container.limit_bytes
	formula := container.formula
}

# What the mutator filled in follows the author's own limit or request, or else the need.
follows contains memory.set_to(container, sides, amount) if {
	some container in input.containers
	amount := _leader(container)
	not _lowers_too_far(container, amount)
	sides := [side |
		some side in ["limit", "request"]
		container.memory[side].filled
		container.memory[side].value != amount.value
	]
	sides != []
}

_leader(container) := amount if {
	amount := memory.stated(container.memory, "limit")
} else := amount if {
	amount := memory.stated(container.memory, "request")
} else := memory.least(container) if {
	container.account.firm
	count(input.pod.memory) == 0
}

_lowers_too_far(container, amount) if {
	container.memory.limit.value > amount.value
	not memory.holds(container, amount)
}

_lack(container) := sprintf("memory limit %s is below", [memory.show(container.memory.limit)]) if {
	container.memory.limit
} else := sprintf("the pod's memory limit %s is below", [memory.show(input.pod.memory.limit)]) if {
	input.pod.memory.limit
} else := "there is no memory limit for"

_sum(f) := sprintf("%dMi (%d heap + %v + %v buffer)", [f.need_mib, object.get(f, "heap_mib", 0), f.base_mib, f.buffer_mib]) if {
	f.heap_setting
} else := sprintf("%dMi (%v + %d threads x %v + %v buffer)", [f.need_mib, f.base_mib, f.threads, f.per_thread_mib, f.buffer_mib])

_fix(container, f) := sprintf("that assumes %s, so %s", [f.assumes, _settle(f)]) if {
	f.assumes
} else := sprintf("%s takes %v%% of any limit, which leaves the rest no room; lower it", [f.heap_setting, f.heap_percent]) if {
	container.account.open
} else := sprintf("%sset limit and request to %s%s%s", [_grows(f), memory.advice(container), memory.beyond_range(container.account.least.bytes), _or(f)])

_settle(f) := "set the cap where the runtime itself reads it" if {
	f.heap_setting
} else := "state the count in the container, or declare headroom.dev/threads"

_grows(f) := sprintf("the heap is %v%% of the limit and grows with it, so ", [f.heap_percent]) if {
	f.heap_percent
} else := ""

_or(f) := sprintf(", or run at most %d threads", [f.threads_that_fit]) if {
	f.threads_that_fit
} else := sprintf(", or lower %s to a heap of %dMi", [f.heap_setting, f.heap_that_fits]) if {
	f.heap_that_fits
} else := ""

_field(container) := sprintf("%s.resources.limits.memory", [input.pod.field]) if {
	input.pod.memory.limit
	not container.memory.limit
} else := sprintf("%s.resources.limits.memory", [container.field])
