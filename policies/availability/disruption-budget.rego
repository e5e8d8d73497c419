# METADATA
# title: A disruption budget lets some pods go, but not all
# description: >-
#   A PodDisruptionBudget that allows no eviction blocks every drain, so upgrades and consolidation hang. One that allows all
#   protects nothing. Percentages round up, so 80% of 4 pods is all 4. The rule tests the smallest size that the
#   workload scales to, but at least 2.
# custom:
#   remedy: >-
#     Set `maxUnavailable: 1`, which works at every size from 2 up.
#   severity: warn
#   kinds: [PodDisruptionBudget]
package rules.disruption_budget

findings contains _finding("blocks every drain") if input.disruption_budget.evictable == 0

findings contains _finding("lets all go at once") if input.disruption_budget.evictable == input.disruption_budget.pods

_finding(effect) := {
	"message": sprintf("%s %s at %d pods of %s; set maxUnavailable to 1%s", [_setting, effect, input.disruption_budget.pods, _covered, _instead]),
	"subject": effect,
	"field": sprintf("spec.%s", [object.get(input.disruption_budget, "setting", "maxUnavailable")]),
}

default _setting := "neither minAvailable nor maxUnavailable is set, which"

_setting := sprintf("%s %s", [input.disruption_budget.setting, input.disruption_budget.value])

_covered := input.disruption_budget.workload if {
	input.disruption_budget.workloads == 1
} else := sprintf("%s and %d more", [input.disruption_budget.workload, input.disruption_budget.workloads - 1])

default _instead := ""

_instead := " instead" if input.disruption_budget.setting == "minAvailable"
