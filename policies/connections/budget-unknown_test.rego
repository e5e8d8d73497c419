package rules.budget_unknown_test

import data.lib.testing
import data.rules.budget_unknown as rule

test_claim if {
	found := rule.findings with input as {"claims": [{"budget": "d", "field": "f", "unknown": true, "nearest": "db"}]}
	testing.messages(found) == {"no ConnectionBudget d is known, so this claim is not counted; did you mean db?"}
}

test_autoscaler_leaves_it_to_the_workload if {
	found := rule.findings with input as {"claims": [{"budget": "d", "field": "f", "unknown": true, "workload": "Deployment web"}]}
	found == set()
}

test_upstream if {
	found := rule.findings with input as {"budget": {"unknown_upstream": "d"}}
	{f.field | some f in found} == {"spec.pooler.upstream"}
}
