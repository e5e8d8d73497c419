package rules.job_restart_policy_test

import data.lib.testing
import data.rules.job_restart_policy as rule

test_always if {
	found := rule.findings with input as {"pod": {"field": "p", "restart_policy": "Always"}}
	testing.messages(found) == {"the pods' restartPolicy is Always; set p.restartPolicy to OnFailure or Never"}
}

test_unset if {
	found := rule.findings with input as {"pod": {"field": "p"}}
	{f.field | some f in found} == {"p.restartPolicy"}
}

test_never_passes if {
	found := rule.findings with input as {"pod": {"field": "p", "restart_policy": "Never"}}
	found == set()
}
