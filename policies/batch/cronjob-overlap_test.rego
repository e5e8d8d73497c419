package rules.cronjob_overlap_test

import data.rules.cronjob_overlap as rule

test_allow_without_a_deadline if {
	found := rule.findings with input as {"cron": {"concurrency": "Allow"}, "job": {}}
	{f.field | some f in found} == {"spec.concurrencyPolicy"}
}

test_deadline_passes if {
	found := rule.findings with input as {"cron": {"concurrency": "Allow"}, "job": {"deadline_seconds": 60}}
	found == set()
}

test_replace_passes if {
	found := rule.findings with input as {"cron": {"concurrency": "Replace"}, "job": {}}
	found == set()
}
