# METADATA
# title: A CronJob's runs cannot pile up
# description: >-
#   By default a new run starts whether or not the last has finished. When a database is slow, runs pile up
#   without end and make it slower.
# custom:
#   remedy: >-
#     Set `concurrencyPolicy: Forbid`, or bound each run with `activeDeadlineSeconds` in the Job's spec. The pod's
#     field of that name does not bound the Job.
#   severity: warn
#   kinds: [CronJob]
package rules.cronjob_overlap

findings contains {
	"message": "runs may overlap and have no deadline, so slow ones pile up; set concurrencyPolicy to Forbid, or set jobTemplate.spec.activeDeadlineSeconds",
	"field": "spec.concurrencyPolicy",
} if {
	input.cron.concurrency == "Allow"
	not input.job.deadline_seconds
}
