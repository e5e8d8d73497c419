package rules.connection_budget_test

import data.lib.testing
import data.rules.connection_budget as rule

_claim := {"budget": "db", "field": "f", "basis": "declared", "per_pod": 20, "total": 200, "fits": 9, "pods": testing.pods(10)}

_link := {"budget": "db", "limit": "connections", "demand": 200, "capacity": 197}

_claiming(claim, link) := {
	"kind": "CronJob", "namespace": "shop",
	"claims": [object.union_n([_claim, {"links": [object.union(_link, link)]}, claim])],
}

_pooling(link) := {"name": "pooler", "budget": {"opens": 10, "names": ["pooler", "db"], "links": [object.union(_link, link)]}}

test_over_capacity if {
	found := rule.findings with input as _claiming({}, {"over": 3, "raised": true})
	found == {{
		"message": "db: demand 200 exceeds capacity 197; this workload claims 200 (10 pods x 20); replicas 9 fits",
		"subject": "db/connections",
		"field": "f",
		"over": 3,
		"worse": true,
	}}
}

test_demand_that_is_not_raised_is_not_worse if {
	found := rule.findings with input as _claiming({}, {"over": 3})
	{f.worse | some f in found} == {false}
}

test_within_capacity_passes if {
	found := rule.findings with input as _claiming({}, {})
	found == set()
}

test_scaled_to_zero_passes if {
	found := rule.findings with input as _claiming({"total": 0}, {"over": 3})
	found == set()
}

test_namespaces_hold_along_the_chain if {
	found := rule.findings with input as _claiming({"budget": "pooler"}, {"closed": true})
	testing.messages(found) == {"db does not list namespace shop, which claims it through pooler; ask its admin to add it"}
}

test_unbounded_claim if {
	found := rule.findings with input as _claiming({"pods": {"unbounded": true}}, {})
	{f.subject | some f in found} == {"db/unbounded"}
}

test_pooler_may_not_raise_an_exceeded_upstream if {
	found := rule.findings with input as _pooling({"over": 3, "raised": true})
	{f.severity | some f in found} == {"deny"}
}

test_a_client_is_not_blamed_behind_a_full_pooler if {
	found := rule.findings with input as _claiming({"budget": "pooler"}, {"over": 3, "shielded": true})
	found == set()
}

test_scaling_down_closes_the_way_back if {
	found := rule.findings with input as _claiming({"was_count": 12, "was_basis": "maxReplicas"}, {"was": 240})
	{[f.severity, f.subject] | some f in found} == {["warn", "db/connections/return"]}
}

test_the_way_back_names_what_was_lowered if {
	some found in rule.findings with input as _claiming({"was_count": 12, "was_basis": "maxReplicas"}, {"was": 240})
	contains(found.message, "a return to maxReplicas 12 will")
}

test_pods_that_outlast_the_peak if {
	some found in rule.findings with input as _claiming({"remaining": true, "pods": testing.pods(2), "fits": -1}, {"over": 3})
	endswith(found.message, "claims 200 (what its remaining pods hold until they are gone); the new size fits once those pods are gone")
}

test_a_pooler_is_told_what_fits if {
	some found in rule.findings with input as _pooling({"over": 3})
	contains(found.message, "; this pooler opens 10, and 7 would fit; run fewer")
}

test_budget_may_shrink if {
	found := rule.findings with input as _pooling({"budget": "pooler", "over": 3, "raised": true})
	{f.severity | some f in found} == {"warn"}
}

test_too_many_poolers_in_a_row if {
	found := rule.findings with input as {"name": "pooler", "budget": {"most_poolers": 8}}
	found == {{
		"message": "it is one of more than 8 poolers in a row, which is the limit; point one at the database",
		"subject": "length",
		"field": "spec.pooler.upstream",
	}}
}

_shrunk := {"basis": "stated", "source": "DB_POOL", "per_pod": 15, "earlier_per_pod": 20, "fits": 0}

test_a_pool_that_was_lowered_enough_needs_no_change if {
	some found in rule.findings with input as _claiming(_shrunk, {"over": 3})
	endswith(found.message, "stated: DB_POOL; the new size fits once those pods are gone")
}

test_a_pool_that_was_lowered_too_little if {
	some found in rule.findings with input as _claiming(_shrunk, {"over": 51})
	endswith(found.message, "not even one pod fits beside the other claims")
}

test_a_poolers_setting_is_said_to_be_there if {
	cure := object.union(_link, {"through": "shop/bouncer", "setting": "default_pool_size", "value": 14})
	claiming := _claiming({"basis": "stated", "source": "DB_POOL"}, {"over": 3})
	some found in rule.findings with input as object.union(claiming, {"clients": [{"budget": "db", "links": [cure]}]})
	endswith(found.message, "or set default_pool_size in the pooler shop/bouncer to 14")
}
