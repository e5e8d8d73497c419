package rules.long_job_worker_test

import data.rules.long_job_worker as rule

_scaled(seconds) := {
	"parameters": {"seconds": 600},
	"longest_job": {"seconds": seconds, "field": "f"},
	"autoscaler": {"kind": "ScaledObject", "name": "s"},
}

test_at_the_threshold_passes if {
	found := rule.findings with input as _scaled(600)
	found == set()
}

test_above_it if {
	found := rule.findings with input as _scaled(601)
	{f.over | some f in found} == {1}
}

test_no_autoscaler_passes if {
	found := rule.findings with input as object.remove(_scaled(601), ["autoscaler"])
	found == set()
}
