package rules.cpu_limit_test

import data.lib.testing
import data.rules.cpu_limit as rule

test_container_limit if {
	found := rule.findings with input as testing.workload({"cpu": {"limit": testing.milli(500)}}, {})
	{f.field | some f in found} == {"c.resources.limits.cpu"}
}

test_pod_limit if {
	found := rule.findings with input as testing.workload({}, {"pod": {"cpu": {"limit": testing.milli(500)}}})
	{f.field | some f in found} == {"p.resources.limits.cpu"}
}

test_init_container_passes if {
	found := rule.findings with input as testing.workload({"role": "init", "cpu": {"limit": testing.milli(500)}}, {})
	found == set()
}
