# METADATA
# title: A Job's pods restart OnFailure or Never
# description: >-
#   The default, Always, is invalid for a Job, so the API server refuses the manifest at deploy time. The usual
#   cause is a `restartPolicy` at the wrong indentation.
# custom:
#   remedy: >-
#     Set `restartPolicy` to OnFailure or Never in the pod's spec, beside `containers`.
#   severity: deny
#   kinds: [Job, CronJob]
package rules.job_restart_policy

findings contains {
	"message": sprintf("the pods' restartPolicy is %s; set %s to OnFailure or Never", [policy, field]),
	"field": field,
} if {
	policy := object.get(input.pod, "restart_policy", "not set, which means Always")
	not policy in {"OnFailure", "Never"}
	field := sprintf("%s.restartPolicy", [input.pod.field])
}
