# A run may call an action only so often, and spend only so much through it.
#
# `calls` counts every call that was made, by the action's name or with `*` for all. `spend` adds up one
# argument of the calls that succeeded or may have, and refuses an amount that is missing or negative. A sub-agent is
# counted apart from its caller.
#
#     {"std": {"caps": {"calls": {"refund": 3, "*": 100}, "spend": {"refund": {"argument": "amount", "most": 500}}}}}
package belay.call.std.caps

import data.belay_std as std

default settings := null

settings := data.std.caps

default calls := {}

calls := settings.calls if is_object(settings.calls)

default spend := {}

spend := settings.spend if is_object(settings.spend)

problems contains "it needs a table under `calls` or `spend`" if count(selectors) == 0

problems contains problem if some problem in std.unknown_keys(settings, ["calls", "spend"])

problems contains sprintf("`%s` must be a table by action", [key]) if {
	some key in ["calls", "spend"]
	table := settings[key]
	not is_object(table)
}

problems contains sprintf("the cap on calls to `%s` must be a number", [name]) if {
	some name, most in calls
	not is_number(most)
}

problems contains sprintf("the spending of `%s` needs an `argument` and a number as `most`", [name]) if {
	some name, cap in spend
	not is_cap(cap)
}

problems contains sprintf("a cap is set by an action's name, not by `%s`", [name]) if {
	some name in selectors
	regex.match(`^(#|effect:)`, name)
}

is_cap(cap) if {
	is_string(cap.argument)
	is_number(cap.most)
}

selectors := object.keys(calls) | object.keys(spend)

amounts contains cap.argument if some cap in spend

earlier(name) := [call | some call in input.history; name in {"*", call.action}]

amount_of(args, cap) := args[cap.argument] if {
	is_number(args[cap.argument])
	args[cap.argument] >= 0
}

within(name, cap) if {
	spent := sum([amount_of(call.args, cap) | some call in earlier(name); call.ok])

	# OPA's fractions are binary. Whole millionths make it agree with the gate, whose own are exact.
	round((spent + amount_of(input.args, cap)) * 1000000) <= round(cap.most * 1000000)
}

deny contains finding if some finding in std.misconfigured("caps", problems)

deny contains {"rule": "call_cap", "message": message} if {
	count(problems) == 0
	some name in {"*", input.action.name}
	calls[name] != null
	count(earlier(name)) >= calls[name]
	message := sprintf("A run may make at most %v calls to %s", [calls[name], name])
}

deny contains {"rule": "spend_cap", "message": message} if {
	count(problems) == 0
	some name in {"*", input.action.name}
	cap := spend[name]
	not within(name, cap)
	message := sprintf("`%s` must be given, and add up to at most %v in a run", [cap.argument, cap.most])
}
