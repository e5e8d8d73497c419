# METADATA
# title: A PHP queue consumer restarts now and then
# description: >-
#   PHP frameworks are built for short requests. A consumer that runs without end keeps growing, until it is
#   killed in the middle of a message.
# custom:
#   remedy: >-
#     Bound its life: `--max-messages` for Magento, `--max-jobs` or `--max-time` for Laravel. Kubernetes starts it
#     again.
#   severity: info
#   kinds: [workloads]
package rules.worker_recycle

findings contains {
	"message": sprintf(
		"%s: the %s consumer never exits, so its memory only grows; add %s",
		[container.name, container.consumer.name, concat(" or ", array.slice(container.consumer.bounds, 0, 2))],
	),
	"container": container.name,
	"field": container.field,
} if {
	some container in input.containers
	container.consumer.bounded == false
}
