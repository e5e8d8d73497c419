# METADATA
# title: The workload's peak fits the namespace's quota
# description: >-
#   A ResourceQuota refuses pods, not workloads. A Deployment that outgrows it is accepted, and then stalls in the
#   middle of a rollout or a scale-up.
# custom:
#   remedy: >-
#     Lower the maximum or the surge, do more work in each pod, or raise the quota.
#   severity: warn
#   kinds: [workloads]
package rules.quota_fit

import data.lib.pods

# A scoped quota covers only some pods, and is not judged.
findings contains {
	"message": sprintf(
		"a peak of %s exceeds the %d that ResourceQuota %s allows; run fewer pods, or raise the quota",
		[_peak, quota.pods.value, quota.name],
	),
	"subject": sprintf("%s/pods", [quota.name]),
	"field": "spec.replicas",
	"over": over,
} if {
	some quota in input.quotas
	not quota.scoped
	over := input.pods.peak - quota.pods.value
	over > 0
}

findings contains {
	"message": sprintf(
		"peak memory %ss of %s (%s x %s) exceed the %s that ResourceQuota %s allows; %s fit",
		[side, headroom.mebibytes(total), pods.peak(input.pods), headroom.mebibytes(each), headroom.mebibytes(hard.value), quota.name, fit],
	),
	"subject": sprintf("%s/%s", [quota.name, side]),
	"field": "spec.replicas",
	"over": total - hard.value,
} if {
	some quota in input.quotas
	not quota.scoped
	some side, hard in quota.memory
	each := {"request": input.pod.memory_request, "limit": input.pod.memory_limit}[side]
	total := input.pods.peak * each
	total > hard.value
	fit := pods.counted(floor(hard.value / each))
}

_peak := sprintf("%d = %s", [input.pods.peak, pods.peak(input.pods)]) if {
	input.pods.peak != input.pods.count
} else := pods.counted(input.pods.peak)
