# METADATA
# title: What the manifests show fits the database
# description: >-
#   The pools in a workload's settings, times its peak pods, are summed for each database and pooler that is found or
#   declared. Past its capacity, the last pods get "too many clients". The sum takes in documented defaults, so it only
#   warns. A ConnectionBudget with `counts: stated` enforces the part that is stated.
# custom:
#   remedy: >-
#     Lower the pool or the most pods, raise the server's limit, or put a pooler in transaction mode in front of it.
#     If a figure is wrong, declare the right one in `headroom.dev/connections`.
#   severity: warn
#   kinds: [workloads, HorizontalPodAutoscaler, ScaledObject, Pooler, postgresql, PostgresCluster, Keycloak, Grafana]
package rules.connection_estimate

import data.lib.pods

findings contains {
	"message": sprintf("%s; %s; %s", [_excess(link), _share(client), _cure(client, link)]),
	"subject": sprintf("%s/%s", [link.budget, link.limit]),
	"field": client.field,
	"over": link.over,
	"worse": object.get(link, "raised", false),
} if {
	some client in input.clients
	client.total > 0
	some link in client.links
	link.over
	not _refused(client, link)
	not _told_of_workload(client, link)
}

# connection-budget reports it.
_refused(client, link) if {
	client.counted
	link.enforced
}

# An autoscaler or a Job is told only of what its own write raises.
_told_of_workload(client, link) if {
	client.workload
	not link.raised
}

_excess(link) := sprintf("%s: estimate %d%s exceeds %s (%s: %s)", [link.budget, link.demand, _more(link), _limit(link), link.basis, link.source])

_more(link) := sprintf(", with %d more unsized,", [link.unsized]) if {
	link.unsized
} else := ""

_limit(link) := sprintf("capacity %d", [link.capacity]) if {
	link.limit == "connections"
} else := sprintf("its %d server connections, of which each client holds one", [link.capacity])

_share(client) := sprintf(
	"%s opens %d%s (%s%s x %d, %s: %s)",
	[_holder(client), client.total, _way(client), _until(client), pods.peak(client.pods), client.per_pod, client.basis, client.source],
)

_holder(client) := object.get(client, "workload", "this workload")

_until(client) := "until its earlier pods are gone, and then " if {
	client.total > client.pods.peak * client.per_pod
} else := ""

_way(client) := " as a pooler" if {
	client.pooler
} else := ""

_cure(client, link) := sprintf("it goes through %s, which opens %d, so %s", [link.through, link.opens, _change(_setting(link), link, " there")]) if {
	link.through
} else := sprintf("%s, or %s", [_change(_setting(link), link, ""), _fewer(client, link)]) if {
	link.value > 0
	link.fits > 0
	client.pods.basis in {"replicas", "maxReplicas", "maxReplicaCount", "parallelism", "instances"}
} else := _change(_setting(link), link, "")

_fewer(client, link) := sprintf("%s to %d", [client.pods.basis, link.fits])

_setting(link) := object.get(link, "setting", "the connections per pod")

_change(setting, link, place) := sprintf("set %s%s to %d", [setting, place, link.value]) if {
	link.value > 0
} else := sprintf("set %s%s to %d, and lower the others alike", [setting, place, link.shared_value]) if {
	link.shared_value > 0
} else := "no pool is small enough, so run fewer pods, raise the limit or add a pooler"
