package rules.termination_grace_test

import data.lib.testing
import data.rules.termination_grace as rule

_with_grace(seconds) := testing.workload({"pre_stop_seconds": 15}, {"longest_job": {"seconds": 120}, "pod": {"grace_seconds": seconds}})

test_equal_is_not_enough if {
	found := rule.findings with input as _with_grace(135)
	testing.messages(found) == {"the grace period of 135 s is not above 135 s (15 preStop + 120 longest job); set terminationGracePeriodSeconds to 136 or more"}
}

test_one_second_more_passes if {
	found := rule.findings with input as _with_grace(136)
	found == set()
}
