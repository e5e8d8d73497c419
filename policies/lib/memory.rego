# METADATA
# description: How memory is shown and mended. Every rule advises and patches through here, so they never disagree.
package lib.memory

mebibyte := 1048576

# The API server respells quantities, so they are shown in MiB. Another unit is often the mistake, and is kept.
show(quantity) := sprintf("%s (the LimitRange's default)", [amount(quantity)]) if {
	quantity.default
} else := amount(quantity)

amount(quantity) := quantity.text if {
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

# Such as "2276Mi (2048 heap + 228 beside it)".
terms(total) := sprintf("%dMi (%s)", [total.mib, concat(" + ", [sprintf("%d %s", [part.mib, part.what]) | some part in total.parts])])

# The limit that holds for a container: its own, or else the pod's.
limit(container) := show(container.memory.limit) if {
	container.memory.limit
} else := sprintf("%s (the pod's)", [headroom.mebibytes(container.limit_bytes)])

# What the limit must hold in all.
least(container) := {"text": sprintf("%dMi", [container.account.least.mib]), "value": container.account.least.mib * mebibyte}

# The largest of the limit, the request and a least that rests on no guess: nothing is ever lowered.
target(container) := least(container) if {
	_below_least(container)
} else := container.memory.request if {
	container.memory.request.value > _bytes(container, "limit")
} else := container.memory.limit

_below_least(container) if {
	container.account.firm
	bytes := container.account.least.bytes
	[size | some size in container.memory; size.value >= bytes; not size.default] == []
}

# A size may be advised or written if it holds all that was read, and is no new limit under a formula that is open.
holds(container, size) if {
	size.value >= object.get(container, ["account", "least", "bytes"], 0)
	size.value >= object.get(container, ["formula", "need_bytes"], 0)
	not _guesses(container, size)
}

_guesses(container, size) if {
	container.account.open
	size.value != object.get(container.memory, ["limit", "value"], 0)
}

# What to set the limit and the request to, in words.
advice(container) := sprintf("%dMi", [container.account.least.mib]) if {
	_below_least(container)
} else := amount(size) if {
	size := target(container)
	holds(container, size)
} else := sprintf("the measured peak plus a buffer, and at least %s", [terms(container.account.least)]) if {
	container.account.least.bytes > 0
} else := "the measured peak plus a buffer"

# A namespace's default is a guess, which a formula replaces.
_bytes(container, side) := 0 if {
	container.account.firm
	container.memory[side].default
} else := object.get(container.memory, [side, "value"], 0)

_written(container) := {side: quantity | some side, quantity in container.memory; not quantity.default}

# Validation has no use for a patch, and is spared the work.
wanted_patch(container) := patch(container) if {
	input.patches
} else := null

# Under pod-level memory a raised container can make the pod invalid, so that is left to its author.
patch(container) := object.union(set_to(container, sides, size), {"overwrites": _overwrites(container, sides)}) if {
	_usable(container)
	count(input.pod.memory) == 0
	size := target(container)
	holds(container, size)
	sides := [side | some side in ["limit", "request"]; _must_change(_written(container), side, size)]
} else := null

# Only a missing limit can be filled, so for any other container the work is skipped.
_usable(container) if container.unlimited

_usable(container) if container.memory.limit.default

_usable(_) if not input.patches == "fill"

_must_change(memory, side, size) if memory[side].value != size.value

_must_change(memory, "limit", _) if not memory.limit

# A limit alone already gives an equal request, so a request is added only along with its limit.
_must_change(memory, "request", _) if count(memory) == 0

# Without a formula, even a missing limit is a guess.
_overwrites(container, sides) := false if {
	container.account.firm
	every side in sides {
		not _written(container)[side]
	}
} else := true

set_to(container, sides, size) := {
	"set": {sprintf("%s.resources.%ss.memory", [container.field, side]): size.text | some side in sides},
	"record": {sprintf("%s.%s", [side, container.name]): size.text |
		some side in sides
		not stated(container.memory, side)
	},
	"says": sprintf("%s: set the memory %s to %s", [container.name, concat(" and ", sides), amount(size)]),
}

# What the author wrote, as opposed to what the mutator or a LimitRange filled in.
stated(memory, side) := memory[side] if {
	not memory[side].filled
	not memory[side].default
}

# What to add to advice that the namespace would refuse.
beyond_range(bytes) := sprintf(" (the LimitRange allows at most %s, so raise that first)", [headroom.mebibytes(most)]) if {
	most := input.pod.container_memory_max
	bytes > most
} else := sprintf(" (the LimitRange allows the whole pod at most %s, so raise that first)", [headroom.mebibytes(most)]) if {
	most := input.pod.memory_max
	bytes > most
} else := sprintf(" (the LimitRange allows all the pod's containers at most %s together)", [headroom.mebibytes(most)]) if {
	most := input.pod.memory_max
	count(input.containers) > 1
	bytes + input.pod.memory_limit > most
} else := ""
