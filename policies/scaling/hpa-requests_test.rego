package rules.hpa_requests_test

import data.lib.testing
import data.rules.hpa_requests as rule

_scaling(metric, target) := {
	"autoscaler": {"metrics": [object.union({"field": "m", "resource": "cpu", "utilization": true}, metric)]},
	"target": object.union({"cpu": {}, "containers": [_requesting, testing.container({"name": "proxy", "role": "sidecar"})]}, target),
}

_requesting := testing.container({"cpu": {"limit": testing.milli(100)}})

test_sidecar_without_a_request if {
	found := rule.findings with input as _scaling({}, {})
	{f.container | some f in found} == {"proxy"}
}

test_one_container_metric_needs_only_its_own if {
	found := rule.findings with input as _scaling({"container": "app"}, {})
	found == set()
}

test_pod_level_request_stands_in if {
	found := rule.findings with input as _scaling({}, {"cpu": {"request": testing.milli(100)}})
	found == set()
}

test_container_that_does_not_exist if {
	found := rule.findings with input as _scaling({"container": "ap"}, {})
	testing.messages(found) == {"scales on container ap, which its target does not have, so the metric fails; correct the name"}
}
