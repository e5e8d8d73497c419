package rules.job_history_test

import data.rules.job_history as rule

test_standalone_job if {
	found := rule.findings with input as {"kind": "Job", "controller": "", "job": {}}
	{f.field | some f in found} == {"spec.ttlSecondsAfterFinished"}
}

test_ttl_of_zero_passes if {
	found := rule.findings with input as {"kind": "Job", "controller": "", "job": {"ttl_seconds": 0}}
	found == set()
}

test_owned_job_passes if {
	found := rule.findings with input as {"kind": "Job", "controller": "CronJob", "job": {}}
	found == set()
}

test_hook_passes if {
	found := rule.findings with input as {"kind": "Job", "controller": "", "job": {"hook": true}}
	found == set()
}

test_no_failed_run_kept if {
	found := rule.findings with input as {"kind": "CronJob", "cron": {"failed_kept": 0}}
	{f.field | some f in found} == {"spec.failedJobsHistoryLimit"}
}
