package rules.disruption_budget_missing_test

import data.lib.testing
import data.rules.disruption_budget_missing as rule

test_two_pods if {
	found := rule.findings with input as testing.workload({}, {"pods": testing.pods(2)})
	{f.field | some f in found} == {"spec.replicas"}
}

test_one_pod_passes if {
	found := rule.findings with input as testing.workload({}, {"pods": testing.pods(1)})
	found == set()
}

test_covered_passes if {
	found := rule.findings with input as testing.workload({}, {"pods": testing.pods(2), "guarded_by": ["web"]})
	found == set()
}
