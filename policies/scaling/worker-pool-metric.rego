# METADATA
# title: A fixed PHP-FPM pool scales on its occupancy
# description: >-
#   Children that wait on a database or an API use no CPU. The pool can be full, with requests queueing, while an
#   HPA on CPU sees an idle pod.
# custom:
#   remedy: >-
#     Export PHP-FPM's status page, and scale on active processes as a share of `pm.max_children`.
#   severity: info
#   kinds: [workloads]
package rules.worker_pool_metric

findings contains {
	"message": sprintf(
		"%s: a pool of %d PHP-FPM children can be full at low CPU, but %s %s scales on CPU alone; add a metric of busy children",
		[container.name, _children(container), input.autoscaler.kind, input.autoscaler.name],
	),
	"container": container.name,
	"field": container.field,
} if {
	count(input.autoscaler.metrics) > 0
	every metric in input.autoscaler.metrics {
		metric.resource == "cpu"
	}
	some container in input.containers
}

_children(container) := container.pool.workers if {
	container.pool.runtime == "PHP-FPM"
} else := container.formula.threads if contains(container.image, "fpm")
