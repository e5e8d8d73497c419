package rules.connection_estimate_test

import data.lib.testing
import data.rules.connection_estimate as rule

_link := {
	"budget": "shop/db", "limit": "connections", "demand": 200, "capacity": 97, "over": 103, "basis": "assumed",
	"source": "PostgreSQL's default", "setting": "DB_POOL", "value": 9, "shared_value": 9, "fits": 4,
}

_client(client, link) := {"clients": [object.union(
	{
		"budget": "shop/db", "field": "f", "per_pod": 20, "total": 200, "pods": testing.pods(10), "basis": "stated",
		"source": "DB_POOL", "links": [object.union(_link, link)],
	},
	client,
)]}

test_sum_share_and_cure if {
	found := rule.findings with input as _client({}, {})
	testing.messages(found) == {concat("; ", [
		"shop/db: estimate 200 exceeds capacity 97 (assumed: PostgreSQL's default)",
		"this workload opens 200 (10 pods x 20, stated: DB_POOL)",
		"set DB_POOL to 9, or replicas to 4",
	])}
}

test_earlier_pods_that_open_more if {
	some found in rule.findings with input as _client({"per_pod": 2}, {})
	contains(found.message, "opens 200 (until its earlier pods are gone, and then 10 pods x 2, stated: DB_POOL)")
}

test_no_value_fits_alone if {
	some found in rule.findings with input as _client({}, {"value": 0, "shared_value": 3})
	endswith(found.message, "set DB_POOL to 3, and lower the others alike")
}

test_full_pooler_is_the_cure if {
	some found in rule.findings with input as _client({}, {"through": "shop/bouncer", "opens": 150, "setting": "default_pool_size"})
	endswith(found.message, "it goes through shop/bouncer, which opens 150, so set default_pool_size there to 9")
}

test_left_to_connection_budget if {
	found := rule.findings with input as _client({"counted": true}, {"enforced": true})
	found == set()
}

test_autoscaler_is_told_only_of_its_own_rise if {
	rule.findings == set() with input as _client({"workload": "Deployment web"}, {})
	count(rule.findings) == 1 with input as _client({"workload": "Deployment web"}, {"raised": true})
}
