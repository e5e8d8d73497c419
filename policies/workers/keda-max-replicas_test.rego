package rules.keda_max_replicas_test

import data.rules.keda_max_replicas as rule

test_scaled_object if {
	found := rule.findings with input as {"kind": "ScaledObject", "autoscaler": {"max_stated": false}}
	{f.field | some f in found} == {"spec.maxReplicaCount"}
}

test_scaled_job if {
	found := rule.findings with input as {"kind": "ScaledJob", "queue": {"max_stated": false}}
	{f.field | some f in found} == {"spec.maxReplicaCount"}
}

test_stated_maximum_passes if {
	found := rule.findings with input as {"kind": "ScaledJob", "queue": {"max_stated": true}}
	found == set()
}
