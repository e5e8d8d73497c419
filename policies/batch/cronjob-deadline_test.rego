package rules.cronjob_deadline_test

import data.lib.testing
import data.rules.cronjob_deadline as rule

_starting(cron) := {"parameters": {"leastSeconds": 10}, "cron": cron}

test_absent if {
	found := rule.findings with input as _starting({})
	count(found) == 1
}

test_zero if {
	found := rule.findings with input as _starting({"starting_deadline_seconds": 0})
	testing.messages(found) == {"startingDeadlineSeconds is 0, so a short delay skips a run; set it to 10 or more"}
}

test_ten_passes if {
	found := rule.findings with input as _starting({"starting_deadline_seconds": 10})
	found == set()
}
