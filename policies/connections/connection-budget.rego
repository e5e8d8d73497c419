# METADATA
# title: The claims on a database fit its capacity
# description: >-
#   A database does not scale with its clients. If every workload at its peak, rollout surge included, opens more
#   connections than the server takes, the last pods get "too many clients", and so does everything else that
#   reconnects. Admission refuses only a write that raises the demand at a limit which is then exceeded.
# custom:
#   remedy: >-
#     Lower the maximum or the connections per pod, or put a pooler in transaction mode in front of the database and
#     claim that instead.
#   severity: deny
#   kinds: [workloads, HorizontalPodAutoscaler, ScaledObject, ConnectionBudget, Keycloak, Grafana]
package rules.connection_budget

import data.lib.pods

findings contains {
	"message": sprintf("%s; %s; %s", [_excess(link), _share(claim, link), _cure(claim, link)]),
	"subject": sprintf("%s/%s", [link.budget, link.limit]),
	"field": claim.field,
	"over": link.over,
	"worse": object.get(link, "raised", false),
} if {
	some claim in input.claims
	some link in claim.links
	link.over
	claim.total > 0
	not link.shielded
}

findings contains {
	"message": sprintf(
		"%s: demand was %d against a limit of %d, so the way back up is closed: a return to %s %d will be refused while the claims do not fit",
		[link.budget, link.was, link.capacity, claim.was_basis, claim.was_count],
	),
	"severity": "warn",
	"subject": sprintf("%s/%s/return", [link.budget, link.limit]),
	"field": claim.field,
	"worse": true,
} if {
	some claim in input.claims
	claim.was_count
	some link in claim.links
	link.was
}

findings contains object.union(_ratchet(claim), {
	"message": sprintf("%s does not list namespace %s, which claims it%s; ask its admin to add it", [link.budget, input.namespace, _way(claim, link)]),
	"subject": sprintf("%s/namespace", [link.budget]),
	"field": claim.field,
}) if {
	some claim in input.claims
	some link in claim.links
	link.closed
	link.limit == "connections"
	claim.per_pod > 0
}

findings contains {
	"message": sprintf("%s: the claim has no bound, since Jobs can pile up without end; %s", [claim.budget, _bound[input.kind]]),
	"subject": sprintf("%s/unbounded", [claim.budget]),
	"field": claim.field,
	"over": claim.per_pod * claim.pods.count,
	"severity": _unbounded_severity(claim),
} if {
	some claim in input.claims
	claim.pods.unbounded
	claim.per_pod > 0
	not claim.workload
}

findings contains {
	"message": sprintf("its upstreams form a cycle (%s -> %s); point one at the database", [concat(" -> ", input.budget.names), input.name]),
	"subject": "cycle",
	"field": "spec.pooler.upstream",
} if {
	input.budget.cycle
}

findings contains {
	"message": sprintf("it is one of more than %d poolers in a row, which is the limit; point one at the database", [input.budget.most_poolers]),
	"subject": "length",
	"field": "spec.pooler.upstream",
} if {
	input.budget.most_poolers
}

# A budget may shrink below its demand. But a pooler may not open more than its upstream takes.
findings contains {
	"message": sprintf("%s; %s", [_excess(link), _budget_verdict(link).fix]),
	"severity": _budget_verdict(link).severity,
	"subject": sprintf("%s/%s", [link.budget, link.limit]),
	"field": _budget_verdict(link).field,
	"over": link.over,
	"worse": object.get(link, "raised", false),
} if {
	some link in input.budget.links
	link.over
}

_budget_verdict(link) := {"severity": "warn", "field": "spec.maxConnections", "fix": "claims on it cannot grow until it fits"} if {
	link.budget == input.name
} else := {
	"severity": {true: "warn", false: "deny"}[input.budget.opens == 0],
	"field": "spec.pooler.serverConnections",
	"fix": sprintf("%srun fewer instances of this pooler, or lower its pool and its serverConnections with it", [_opens(link)]),
}

# Further up, another pooler stands between, so the excess is not this one's to subtract.
_opens(link) := sprintf("this pooler opens %d, and %d would fit; ", [input.budget.opens, input.budget.opens - link.over]) if {
	link.budget == input.budget.names[1]
	input.budget.opens > link.over
} else := ""

_excesses := {
	"connections": "%s: demand %d exceeds capacity %d",
	"sessions": "%s: demand %d exceeds its %d server connections, and a session pooler holds one for each client",
	"pinned": "%s: demand %d from workloads with session features, which it pins, exceeds its %d server connections",
}

_excess(link) := sprintf(_excesses[link.limit], [link.budget, link.demand, link.capacity])

# Only a claim that somebody chose to make for new pods is refused for having no bound.
_unbounded_severity(claim) := "deny" if {
	claim.basis == "declared"
	not claim.declares
} else := "warn"

_basis(claim) := sprintf(" for its pooler %s", [claim.pooler]) if {
	claim.pooler
} else := sprintf(", %s: %s", [claim.basis, claim.source]) if {
	claim.basis != "declared"
} else := ""

# A pool that is already small enough needs no change, only the end of the rollout.
_cure(claim, link) := concat("; ", array.concat([_fit(claim) | claim.fits > 0], ["the new size fits once those pods are gone"])) if {
	_waits(claim)
	claim.pods.peak * claim.per_pod <= claim.total - link.over
	claim.budget == link.budget
} else := sprintf("%s%s", [_fit(claim), _smaller(claim, link)])

_waits(claim) if claim.earlier_per_pod

_waits(claim) if claim.remaining

# The pool that fits, where the claim was read.
_smaller(claim, link) := sprintf("; or set %s%s to %d", [cures[0].setting, _place(cures[0]), cures[0].value]) if {
	claim.basis != "declared"
	cures := [cure |
		some client in input.clients
		client.budget == claim.budget
		object.get(client, "pooler", "") == object.get(claim, "pooler", "")
		some cure in client.links
		[cure.budget, cure.limit] == [link.budget, link.limit]
		cure.setting
		cure.value > 0
	]
	cures != []
} else := ""

_place(cure) := sprintf(" in the pooler %s", [cure.through]) if {
	cure.through
} else := ""

_share(claim, link) := sprintf("%s claims %s%s%s", [_holder(claim), _size(claim), _way(claim, link), _basis(claim)])

_holder(claim) := object.get(claim, "workload", "this workload")

_size(claim) := sprintf("%d (what its remaining pods hold until they are gone)", [claim.total]) if {
	claim.remaining
} else := sprintf(
	"%d (%s x %d, which the pods of its earlier template open until they are gone)",
	[claim.total, pods.peak(claim.pods), claim.earlier_per_pod],
) if {
	claim.earlier_per_pod
} else := sprintf("%d (%s x %d)", [claim.total, pods.peak(claim.pods), claim.per_pod]) if {
	claim.total == claim.pods.peak * claim.per_pod
} else := sprintf("%d (of %s x %d)", [claim.total, pods.peak(claim.pods), claim.per_pod]) if {
	claim.pooler
} else := sprintf("%d (%s x %d, and what its running Jobs open beyond that)", [claim.total, pods.peak(claim.pods), claim.per_pod])

_way(claim, link) := "" if claim.budget == link.budget

_way(claim, link) := sprintf(" through %s", [claim.budget]) if claim.budget != link.budget

_fit(claim) := "not even one pod fits beside the other claims" if {
	claim.fits < 1
} else := sprintf("%s fit", [pods.counted(claim.fits)]) if {
	claim.pods.basis in {"nodes", "unfinished"}
} else := sprintf("%s %d fits", [claim.pods.basis, claim.fits])

# Another workload's claim gets worse only if this write raises it.
_ratchet(claim) := {"over": claim.total, "worse": object.get(claim, "raised", false)} if claim.workload

_ratchet(claim) := {"over": claim.total} if not claim.workload

_bound := {
	"CronJob": "set concurrencyPolicy to Forbid, or set the Job's activeDeadlineSeconds",
	"ScaledJob": "set customScalingRunningJobPercentage above 0",
}
