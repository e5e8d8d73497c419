package rules.quota_fit_test

import data.lib.testing
import data.rules.quota_fit as rule

_under(quota) := {
	"quotas": [object.union({"name": "q", "memory": {}}, quota)],
	"pods": testing.pods(10),
	"pod": {"memory_request": 1048576, "memory_limit": 2097152},
}

test_too_many_pods if {
	found := rule.findings with input as _under({"pods": {"value": 9}})
	testing.messages(found) == {"a peak of 10 pods exceeds the 9 that ResourceQuota q allows; run fewer pods, or raise the quota"}
}

test_limits_are_summed_apart_from_requests if {
	found := rule.findings with input as _under({"memory": {"limit": testing.mib(15), "request": testing.mib(15)}})
	testing.messages(found) == {"peak memory limits of 20Mi (10 pods x 2Mi) exceed the 15Mi that ResourceQuota q allows; 7 pods fit"}
}

test_exact_fit_passes if {
	found := rule.findings with input as _under({"pods": {"value": 10}, "memory": {"limit": testing.mib(20), "request": testing.mib(10)}})
	found == set()
}

test_scoped_quota_is_not_judged if {
	found := rule.findings with input as _under({"pods": {"value": 1}, "scoped": true})
	found == set()
}
