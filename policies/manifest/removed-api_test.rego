package rules.removed_api_test

import data.lib.testing
import data.rules.removed_api as rule

test_removed if {
	found := rule.findings with input as {"kind": "Deployment", "api_version": "extensions/v1beta1", "current_api_version": "apps/v1"}
	testing.messages(found) == {"extensions/v1beta1 Deployment was removed in Kubernetes 1.16; use apps/v1"}
}

test_older_but_served_passes if {
	found := rule.findings with input as {"kind": "HorizontalPodAutoscaler", "api_version": "autoscaling/v1", "current_api_version": "autoscaling/v2"}
	found == set()
}
