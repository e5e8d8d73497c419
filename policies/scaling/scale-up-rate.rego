# METADATA
# title: An autoscaler adds only a few pods at a time
# description: >-
#   By default an HPA may double every 15 seconds. The new pods all open their connections and warm their caches
#   at once, so a slow database gets a stampede just when it can least take one. The rule simulates the controller
#   from every size in the range, so it judges what the policies allow, however they are written.
# custom:
#   remedy: >-
#     Give `behavior.scaleUp` one policy of type Pods within the cap. With several policies the loosest wins, unless
#     `selectPolicy` is Min.
#   severity: deny
#   kinds: [HorizontalPodAutoscaler, ScaledObject]
#   parameters:
#     maxPods: 4
#     periodSeconds: 60
package rules.scale_up_rate

findings contains object.union(_ratchet, {
	"message": sprintf(
		"can add %d pods in %d s (from %d to %d, %s), above the cap of %d; %s",
		[worst.pods, _cap.periodSeconds, worst.from, worst.from + worst.pods, _cause, _cap.value, _fix],
	),
	"subject": "scaleUp",
	"field": _field,
	# Measured from one pod, so that lowering the minimum is never worse.
	"over": headroom.worst_gain(object.union(_scale_up, {"min": 1}), _cap.periodSeconds).pods - _cap.value,
	"patch": _patch,
}) if {
	worst := headroom.worst_gain(input.autoscaler.scale_up, input.parameters.periodSeconds)
	worst.pods > input.parameters.maxPods
}

# Whoever raises a maximum in an incident must not get a slower climb for it.
default _ratchet := {}

_ratchet := {"worse": false} if input.autoscaler.keeps_scale_up

_cap := {"type": "Pods", "value": input.parameters.maxPods, "periodSeconds": input.parameters.periodSeconds}

_scale_up := input.autoscaler.scale_up

_cause := "with no scaleUp policy of its own" if {
	input.autoscaler.default_policies
} else := sprintf("by %s", [concat(" and ", policies)]) if {
	policies := [sprintf("%s %d/%ds", [p.type, p.value, p.period_seconds]) | some p in _scale_up.policies]
}

_fix := "set selectPolicy to Min" if {
	count(_scale_up.policies) > 1
	headroom.worst_gain(object.union(_scale_up, {"select": "Min"}), _cap.periodSeconds).pods <= _cap.value
} else := sprintf("move to autoscaling/v2 and %s", [_set_policies]) if {
	input.autoscaler.behavior_in_annotation
} else := _set_policies

_set_policies := sprintf("set behavior.scaleUp.policies to [{type: Pods, value: %d, periodSeconds: %d}]", [_cap.value, _cap.periodSeconds])

_field := input.autoscaler.behavior_field if {
	input.autoscaler.behavior_in_annotation
} else := sprintf("%s.scaleUp.policies", [input.autoscaler.behavior_field])

default _patch := null

_patch := {
	"set": {_field: _value},
	"overwrites": input.autoscaler.default_policies == false,
	"record": {"scaleUp": sprintf("%d/%ds", [_cap.value, _cap.periodSeconds])},
	"says": sprintf(
		"capped scale-up at %d pods per %d s; the way from %d to %d pods now takes %s",
		[_cap.value, _cap.periodSeconds, _scale_up.min, _scale_up.max, _duration],
	),
} if {
	input.patches
}

# autoscaling/v1 keeps all its behavior in one annotation, so one that is there is left to its author.
_value := [_cap] if not input.autoscaler.behavior_in_annotation

_value := json.marshal({"ScaleUp": {"SelectPolicy": "Max", "Policies": [policy]}}) if {
	input.autoscaler.behavior_in_annotation
	_scale_up.policies == []
	policy := {"Type": "Pods", "Value": _cap.value, "PeriodSeconds": _cap.periodSeconds}
}

# The first step is taken at once.
_seconds := (ceil((_scale_up.max - _scale_up.min) / _cap.value) - 1) * _cap.periodSeconds

_duration := sprintf("%d min", [ceil(_seconds / 60)]) if {
	_seconds >= 60
} else := sprintf("%d s", [_seconds])
