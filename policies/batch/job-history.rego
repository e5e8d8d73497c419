# METADATA
# title: Finished Jobs are cleaned up, and failed ones can be seen
# description: >-
#   A Job that nothing owns stays, with its pods, until someone deletes it. A CronJob that keeps no failed run
#   deletes the only evidence of why it failed.
# custom:
#   remedy: >-
#     Set `ttlSecondsAfterFinished` on a standalone Job, and leave a CronJob's `failedJobsHistoryLimit` at 1 or
#     more.
#   severity: info
#   kinds: [Job, CronJob]
package rules.job_history

findings contains {
	"message": "nothing deletes this Job and its pods when it has finished; set ttlSecondsAfterFinished",
	"field": "spec.ttlSecondsAfterFinished",
} if {
	input.kind == "Job"
	input.controller == ""
	not input.job.ttl_seconds
	not input.job.hook
}

findings contains {
	"message": "a failed run is deleted at once, and its logs with it; set failedJobsHistoryLimit to 1 or more",
	"field": "spec.failedJobsHistoryLimit",
} if {
	input.cron.failed_kept == 0
}
