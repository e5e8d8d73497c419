package rules.worker_recycle_test

import data.lib.testing
import data.rules.worker_recycle as rule

_consumer(bounded) := testing.workload({"consumer": {"name": "Magento", "bounded": bounded, "bounds": ["--max-messages"]}}, {})

test_unbounded if {
	found := rule.findings with input as _consumer(false)
	testing.messages(found) == {"app: the Magento consumer never exits, so its memory only grows; add --max-messages"}
}

test_bounded_passes if {
	found := rule.findings with input as _consumer(true)
	found == set()
}
