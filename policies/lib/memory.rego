# METADATA
# description: How memory is shown and mended. Both memory rules patch through here, so they never disagree.
package lib.memory

mebibyte := 1048576

# The API server respells quantities, so they are shown in MiB. Another unit is often the mistake, and is kept.
show(quantity) := quantity.text if {
	endswith(quantity.text, "Mi")
} else := headroom.mebibytes(quantity.value) if {
	quantity.value >= mebibyte
	_is_binary(quantity)
} else := sprintf("%s (m is a thousandth of a byte)", [quantity.text]) if {
	endswith(quantity.text, "m")
} else := sprintf("%s (%s)", [quantity.text, headroom.mebibytes(quantity.value)])

_is_binary(quantity) if quantity.value % mebibyte == 0

_is_binary(quantity) if strings.any_suffix_match(quantity.text, ["Gi", "m"])

need(container) := {"text": sprintf("%dMi", [container.formula.need_mib]), "value": container.formula.need_bytes}

# The largest of the limit, the request and the need: nothing is ever lowered.
target(container) := need(container) if {
	container.formula.need_bytes > _bytes(container, "limit")
	container.formula.need_bytes > _bytes(container, "request")
} else := container.memory.request if {
	container.memory.request.value > _bytes(container, "limit")
} else := container.memory.limit

_bytes(container, side) := object.get(container.memory, [side, "value"], 0)

# Under pod-level memory a raised container can make the pod invalid, so that is left to its author.
patch(container) := object.union(set_to(container, sides, amount), {"overwrites": _overwrites(container, sides)}) if {
	_usable(container)
	count(input.pod.memory) == 0
	amount := target(container)
	sides := [side | some side in ["limit", "request"]; _must_change(container.memory, side, amount)]
} else := null

# Only a missing limit can be filled, so for any other container the work is skipped.
_usable(container) if container.unlimited

_usable(_) if not input.patches == "fill"

_must_change(memory, side, amount) if memory[side].value != amount.value

_must_change(memory, "limit", _) if not memory.limit

# A limit alone already gives an equal request, so a request is added only along with its limit.
_must_change(memory, "request", _) if count(memory) == 0

# Without a formula, even a missing limit is a guess.
_overwrites(container, sides) := false if {
	container.formula
	every side in sides {
		not container.memory[side]
	}
} else := true

set_to(container, sides, amount) := {
	"set": {sprintf("%s.resources.%ss.memory", [container.field, side]): amount.text | some side in sides},
	"record": {sprintf("%s.%s", [side, container.name]): amount.text |
		some side in sides
		not stated(container.memory, side)
	},
	"says": sprintf("%s: set the memory %s to %s", [container.name, concat(" and ", sides), show(amount)]),
}

# What the author wrote, as opposed to what the mutator filled in.
stated(memory, side) := memory[side] if not memory[side].filled
