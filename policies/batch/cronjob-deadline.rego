# METADATA
# title: A CronJob says how late a run may start
# description: >-
#   With no starting deadline, a run that was missed in an outage or a suspension starts whenever that ends,
#   perhaps at the busiest hour. With one of a few seconds, any delay in the controller skips the run.
# custom:
#   remedy: >-
#     Set `startingDeadlineSeconds` to how late a run is still of use, and to at least 10.
#   severity: info
#   kinds: [CronJob]
#   parameters:
#     leastSeconds: 10
package rules.cronjob_deadline

findings contains {
	"message": "no startingDeadlineSeconds, so a missed run starts however late; set it to how late a run is still of use",
	"field": "spec.startingDeadlineSeconds",
} if {
	input.cron
	not input.cron.starting_deadline_seconds
}

findings contains {
	"message": sprintf("startingDeadlineSeconds is %d, so a short delay skips a run; set it to %v or more", [deadline, input.parameters.leastSeconds]),
	"field": "spec.startingDeadlineSeconds",
} if {
	deadline := input.cron.starting_deadline_seconds
	deadline < input.parameters.leastSeconds
}
