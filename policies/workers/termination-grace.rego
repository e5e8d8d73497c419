# METADATA
# title: A worker has time to finish its longest job
# description: >-
#   At every rollout, scale-down and drain a pod is killed when its grace period ends, and the preStop hook's time
#   comes out of that period. A job that is still running is lost or done twice.
# custom:
#   remedy: >-
#     Set `terminationGracePeriodSeconds` above the preStop sleep plus the longest job.
#   severity: deny
#   kinds: [workloads]
package rules.termination_grace

findings contains {
	"message": sprintf(
		"the grace period of %d s is not above %d s (%d preStop + %d longest job); set terminationGracePeriodSeconds to %d or more",
		[input.pod.grace_seconds, needed, pre_stop, job, needed + 1],
	),
	"subject": "grace",
	"field": sprintf("%s.terminationGracePeriodSeconds", [input.pod.field]),
	"over": needed - input.pod.grace_seconds,
} if {
	job := input.longest_job.seconds

	# The containers' hooks run side by side.
	pre_stop := max({0} | {container.pre_stop_seconds | some container in input.containers})
	needed := pre_stop + job
	input.pod.grace_seconds <= needed
}
