package rules.workers_uncapped_test

import data.lib.testing
import data.rules.workers_uncapped as rule

_nginx := {"runtime": "nginx", "setting": "worker_processes", "field": "f", "basis": "stated", "smallest_mib": 2, "ample_mib": 256}

_with(fields) := testing.workload(object.union({"uncapped": _nginx}, fields), {"parameters": {"nodeCpus": 64}})

test_small_limit_warns if {
	found := rule.findings with input as _with({"memory": {"limit": testing.mib(64)}})
	testing.messages(found) == {"app: nginx starts a worker for each CPU of the node, so on 64 CPUs it takes at least 128Mi (64 x 2) of the memory limit of 64Mi; set worker_processes to a number"}
	{f.default_severity | some f in found} == {"warn"}
}

test_ample_limit_is_noted if {
	found := rule.findings with input as _with({"memory": {"limit": testing.mib(512)}})
	{f.default_severity | some f in found} == {"info"}
}

test_no_limit_passes if {
	found := rule.findings with input as _with({})
	found == set()
}

test_declared_count_replaces_a_default if {
	found := rule.findings with input as _with({"memory": {"limit": testing.mib(64)}, "uncapped": {"basis": "assumed"}, "formula": {"threads_field": "a"}})
	found == set()
}
