# Caps on calls, on what is spent through an action, and on tokens and cost, in one run or across runs.
#
# `calls` counts every call that was made, by the action's name or with `*` for all. `spend` adds up one
# argument of the calls that happened or may have, and refuses an amount that is missing or negative. A run's caps
# cover its sub-agents.
#
#     {"std": {"caps": {"calls": {"refund": 3, "*": 100}, "spend": {"refund": {"argument": "amount", "most": 500}}}}}
#
# With `"per": "principal"` and `over`, a cap covers all of a principal's runs in the store, and counts the calls that
# are already there. `over` is a length of at most `92d`, or `day` or `month` with a `zone`. A list sets several caps on
# one thing. `tokens` and `cost` stop the next call to a model once they are used up.
#
#     {"std": {"caps": {
#       "spend": {"refund": {"argument": "amount", "most": 200, "per": "principal", "over": "24h"}},
#       "cost": {"most": 5, "per": "principal", "over": "month", "zone": "Asia/Shanghai"}}}}
package belay.call.std.caps

import data.belay_std as std

default settings := null

settings := data.std.caps

# Each cap, with what it is `of` and the `action` that it is for.
caps contains object.union(whole(cap), {"of": kind, "action": name}) if {
	some kind in ["calls", "spend"]
	is_object(settings[kind])
	some name, listed in settings[kind]
	some cap in as_list(listed)
}

caps contains object.union(whole(cap), {"of": kind}) if {
	some kind in ["tokens", "cost"]
	some cap in as_list(settings[kind])
}

as_list(value) := value if is_array(value)

else := [value]

whole(cap) := cap if is_object(cap)

else := {"most": cap}

title(cap) := sprintf("the cap on %s of `%s`", [cap.of, cap.action]) if cap.action

else := sprintf("the cap on %s", [cap.of])

problems contains "it needs a cap under `calls`, `spend`, `tokens` or `cost`" if count(caps) == 0

problems contains problem if some problem in std.unknown_keys(settings, ["calls", "spend", "tokens", "cost"])

problems contains sprintf("`%s` must be a table by action", [key]) if {
	some key in ["calls", "spend"]
	table := settings[key]
	not is_object(table)
}

problems contains sprintf("%s: %s", [title(cap), problem]) if {
	some cap in caps
	some problem in std.unknown_keys(object.remove(cap, ["of", "action"]), ["most", "argument", "per", "over", "zone"])
}

problems contains sprintf("%s must be a number, or have one as `most`", [title(cap)]) if {
	some cap in caps
	not is_number(object.get(cap, "most", null))
}

problems contains sprintf("%s needs the name of an `argument`", [title(cap)]) if {
	some cap in caps
	cap.of == "spend"
	not is_string(object.get(cap, "argument", null))
}

problems contains sprintf("%s needs \"per\": \"principal\" with %s", [title(cap), periods]) if {
	some cap in caps
	count(object.filter(cap, ["per", "over", "zone"])) > 0
	not spans_runs(cap)
}

problems contains sprintf("a cap is set by an action's name, not by `%s`", [name]) if {
	some name in selectors
	regex.match(`^(#|effect:)`, name)
}

periods := "an `over` such as \"24h\", of at most 92d, or \"day\" or \"month\" with a `zone`"

spans_runs(cap) if {
	cap.per == "principal"
	cap.over in {"day", "month"}
	std.is_zone(cap.zone)
}

spans_runs(cap) if {
	cap.per == "principal"
	is_string(cap.over)
	not "zone" in object.keys(cap)
	some [_, length, unit] in regex.find_all_string_submatch_n(`^([1-9][0-9]{0,8})([smhd])$`, cap.over, 1)
	to_number(length) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[unit] <= 92 * 86400
}

selectors contains cap.action if some cap in caps

amounts contains cap.argument if some cap in caps

total(cap) := json.marshal(object.remove(cap, ["most", "per"]))

totals contains total(cap) if some cap in caps

# The console shows each total against these.
ceilings contains json.marshal([total(cap), json.marshal(cap.most)]) if some cap in caps

span(cap) := "in a run" if not cap.over

else := sprintf("in a calendar %s", [cap.over]) if cap.zone

else := sprintf("in %s", [cap.over])

has_room(cap) if input.totals[total(cap)] < cap.most

fits(cap) if {
	amount := input.args[cap.argument]
	is_number(amount)
	amount >= 0

	# OPA's fractions are binary. Whole millionths make it agree with the gate, whose own are exact.
	round((input.totals[total(cap)] + amount) * 1000000) <= round(cap.most * 1000000)
}

deny contains finding if some finding in std.misconfigured("caps", problems)

deny contains {"rule": "call_cap", "message": message} if {
	count(problems) == 0
	some cap in caps
	cap.of == "calls"
	cap.action in {"*", input.action.name}
	not has_room(cap)
	message := sprintf("At most %v calls to %s may be made %s", [cap.most, cap.action, span(cap)])
}

deny contains {"rule": "spend_cap", "message": message} if {
	count(problems) == 0
	some cap in caps
	cap.of == "spend"
	cap.action in {"*", input.action.name}
	not fits(cap)
	message := sprintf("`%s` must be given, and add up to at most %v %s", [cap.argument, cap.most, span(cap)])
}
