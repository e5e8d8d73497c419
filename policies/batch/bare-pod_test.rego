package rules.bare_pod_test

import data.lib.testing
import data.rules.bare_pod as rule

test_pod_that_is_judged if {
	found := rule.findings with input as {"kind": "Pod"}
	testing.messages(found) == {"nothing replaces this Pod if its node dies or is drained; use a Job or a Deployment"}
}
