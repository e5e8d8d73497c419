package rules.spot_placement_test

import data.lib.testing
import data.rules.spot_placement as rule

_placed(requirement, pods, container) := testing.workload(container, {
	"pods": testing.pods(pods),
	"placement": {"field": "f", "preferred": [], "alternatives": [[object.union(_on_eks, requirement)]]},
})

_on_eks := {"key": "eks.amazonaws.com/capacityType", "operator": "In", "values": ["SPOT"]}

test_database_of_many_pods if {
	found := rule.findings with input as _placed({}, 3, {"server": "MySQL"})
	testing.messages(found) == {"a server (MySQL) is sent to spot nodes (eks.amazonaws.com/capacityType), which are taken back at short notice; use on-demand nodes"}
}

test_only_pod_kept_off_on_demand if {
	found := rule.findings with input as _placed({"operator": "NotIn", "values": ["ON_DEMAND"]}, 1, {})
	{f.field | some f in found} == {"f"}
}

test_kept_off_spot_passes if {
	found := rule.findings with input as _placed({"operator": "NotIn"}, 1, {})
	found == set()
}

test_two_pods_pass if {
	found := rule.findings with input as _placed({}, 2, {})
	found == set()
}

test_lone_queue_worker_passes if {
	found := rule.findings with input as _placed({}, 1, {"pool": {"queue": true}})
	found == set()
}
