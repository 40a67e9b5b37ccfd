# What the ready-made policies have in common.
#
# Each defines `problems`, which says what is wrong with its settings, and denies everything while there
# are any. For `belay check` it lists the actions that its settings guard (`selectors`), leave out
# (`exceptions`) and otherwise name (`mentions`), and the arguments that they guard (`arguments`) and otherwise name
# (`amounts`). It lists in `totals` what it wants to find in `input.totals`.
package belay_std

# Every selector that picks the action in question.
selectors := {"*", input.action.name, concat(":", ["effect", input.action.effect])} | {concat("", ["#", tag]) |
	some tag in input.action.tags
}

selected(listed) if {
	some selector in listed
	selector in selectors
}

is_strings(value) if {
	is_array(value)
	every item in value {
		is_string(item)
	}
}

# The machine's own zone would make a decision depend on where it is made.
is_zone(name) if {
	is_string(name)
	not name in {"", "Local"}
	time.clock([0, name])
}

has_strings(settings, key) if is_strings(settings[key])

unknown_keys(settings, known) := {sprintf("it has no setting `%v`; use %s", [key, concat(", ", known)]) |
	is_object(settings)
	some key, _ in settings
	not key in known
}

# The values of the named arguments. A list stands for its items.
values_of(names) := {[name, item] |
	some name in names
	some item in listed(input.args[name])
}

listed(value) := value if {
	is_array(value)
} else := [] if {
	value == null
} else := [value]

misconfigured(policy, problems) := {{"rule": "policy_error", "message": sprintf("std:%s: %s", [policy, problem])} |
	some problem in problems
}
