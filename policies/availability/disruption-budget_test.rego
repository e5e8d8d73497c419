package rules.disruption_budget_test

import data.lib.testing
import data.rules.disruption_budget as rule

_evicting(n) := {"disruption_budget": {"setting": "maxUnavailable", "value": "50%", "workload": "Deployment web", "workloads": 2, "pods": 4, "evictable": n}}

test_none if {
	found := rule.findings with input as _evicting(0)
	{f.subject | some f in found} == {"blocks every drain"}
}

test_some_passes if {
	found := rule.findings with input as _evicting(3)
	found == set()
}

test_all if {
	found := rule.findings with input as _evicting(4)
	testing.messages(found) == {"maxUnavailable 50% lets all go at once at 4 pods of Deployment web and 1 more; set maxUnavailable to 1"}
}
