# METADATA
# title: A memory formula rests on a true, fixed thread count
# description: >-
#   The formula holds only if the pool cannot grow past its count. A pool with no cap has no largest size, and a
#   count below the workers that the container starts understates the need.
# custom:
#   remedy: >-
#     Cap the pool in the program, and declare that cap as `headroom.dev/threads`. Where headroom can read the count
#     from the command or env, leave the annotation out.
#   severity: deny
#   kinds: [workloads]
package rules.threads_cap

findings contains {
	"message": sprintf(
		"%s: per-thread-mib is declared, but no thread count is declared or readable; cap the pool and set headroom.dev/threads",
		[container.name],
	),
	"container": container.name,
	"field": field,
} if {
	some container in input.containers
	field := container.uncounted
}

# Only the workers are compared: per-thread-mib may be that of a whole worker process, threads and all.
findings contains {
	"message": sprintf(
		"%s: threads is %d, but %s starts %d workers; set threads to %d, or start at most %d",
		[container.name, declared, container.pool.runtime, started, started, declared],
	),
	"container": container.name,
	"field": container.formula.threads_field,
	"over": started - declared,
} if {
	some container in input.containers
	started := container.pool.workers
	declared := container.formula.threads
	started > declared
}
