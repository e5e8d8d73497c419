# METADATA
# title: A workload that names a budget's host claims it
# description: >-
#   The sum is only as true as the claims. A client that declares nothing uses connections that the budget counts
#   as free.
# custom:
#   remedy: >-
#     Declare the pod's pool size in `headroom.dev/connections`. If it opens none, claim 0.
#   severity: warn
#   kinds: [workloads]
package rules.connections_undeclared

findings contains {
	"message": sprintf(
		"%s: %s names the host of %s, but nothing is claimed there; add %s=N to headroom.dev/connections, N being connections per pod",
		[container.name, object.get(mention, "variable", "an argument"), mention.budget, mention.budget],
	),
	"container": container.name,
	"subject": sprintf("%s/%s", [container.name, mention.budget]),
	"field": mention.field,
} if {
	some container in input.containers
	some mention in container.unclaimed

	# A server names its own host.
	not container.server
}
