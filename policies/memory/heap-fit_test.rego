package rules.heap_fit_test

import data.lib.testing
import data.rules.heap_fit as rule

_heap(mib, fields) := [object.union({"runtime": "Go", "setting": "S", "field": "f", "bytes": mib * 1048576}, fields)]

test_hard_cap_at_the_limit if {
	found := rule.findings with input as testing.workload({"heaps": _heap(100, {"runtime": "JVM"}), "memory": {"limit": testing.mib(100)}}, {})
	testing.messages(found) == {"app: the JVM heap cap of 100Mi (S) fills the memory limit of 100Mi; lower it to about 75Mi, or raise the limit"}
}

test_soft_cap_at_the_limit_passes if {
	found := rule.findings with input as testing.workload({"heaps": _heap(100, {"soft": true}), "memory": {"limit": testing.mib(100)}}, {})
	found == set()
}

test_soft_cap_above_the_pod_limit if {
	found := rule.findings with input as testing.workload({"heaps": _heap(101, {"soft": true})}, {"pod": {"memory": {"limit": testing.mib(100)}}})
	{f.over | some f in found} == {1048576}
}

test_no_limit_is_another_rules if {
	found := rule.findings with input as testing.workload({"heaps": _heap(100, {})}, {})
	found == set()
}
