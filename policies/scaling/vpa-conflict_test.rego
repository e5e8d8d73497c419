package rules.vpa_conflict_test

import data.rules.vpa_conflict as rule

_beside(mode, resources) := {
	"vpa": {"mode": mode, "controls": {"app": resources}},
	"autoscaler": {"kind": "HorizontalPodAutoscaler", "name": "h", "metrics": [{"resource": "cpu"}]},
}

test_initial_changes_requests_too if {
	found := rule.findings with input as _beside("Initial", ["cpu", "memory"])
	{f.subject | some f in found} == {"cpu"}
}

test_off_passes if {
	found := rule.findings with input as _beside("Off", ["cpu"])
	found == set()
}

test_another_resource_passes if {
	found := rule.findings with input as _beside("Recreate", ["memory"])
	found == set()
}
