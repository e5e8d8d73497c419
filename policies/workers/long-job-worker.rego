# METADATA
# title: Long jobs do not run in autoscaled workers
# description: >-
#   An autoscaler removes pods without knowing which are busy. A long job is either cut off, or holds a
#   terminating pod, uncounted, for its whole length.
# custom:
#   remedy: >-
#     Run long jobs as a KEDA ScaledJob, which starts a Job for each and lets it finish.
#   severity: warn
#   kinds: [Deployment, StatefulSet, ReplicaSet, Rollout]
#   parameters:
#     seconds: 600
package rules.long_job_worker

findings contains {
	"message": sprintf(
		"jobs of up to %d s (over %v s) run in pods that %s %s may remove at any time; run them as a KEDA ScaledJob",
		[input.longest_job.seconds, input.parameters.seconds, input.autoscaler.kind, input.autoscaler.name],
	),
	"subject": "longest-job-seconds",
	"field": input.longest_job.field,
	"over": input.longest_job.seconds - input.parameters.seconds,
} if {
	input.longest_job.seconds > input.parameters.seconds
	input.autoscaler
}
