package rules.worker_pool_metric_test

import data.lib.testing
import data.rules.worker_pool_metric as rule

_scaled(runtime, metrics) := testing.workload(
	{"pool": {"runtime": runtime, "workers": 20}},
	{"autoscaler": {"kind": "K", "name": "h", "metrics": metrics}},
)

test_cpu_alone if {
	found := rule.findings with input as _scaled("PHP-FPM", [{"resource": "cpu"}])
	{f.container | some f in found} == {"app"}
}

test_a_second_metric_passes if {
	found := rule.findings with input as _scaled("PHP-FPM", [{"resource": "cpu"}, {"field": "m"}])
	found == set()
}

test_another_runtime_passes if {
	found := rule.findings with input as _scaled("Puma", [{"resource": "cpu"}])
	found == set()
}
