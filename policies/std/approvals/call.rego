# Irreversible actions wait for approval.
#
# It needs no settings. `for` replaces the actions that wait, `except` takes some out, and `of` is
# `approver` or `user`. `role` names the role that an approver must have, and `people` how many must agree.
#
#     {"std": {"approvals": {"for": ["effect:irreversible", "#billing"], "except": ["send_receipt"], "of": "user"}}}
#     {"std": {"approvals": {"role": "finance", "people": 2}}}
package belay.call.std.approvals

import data.belay_std as std

default given := {}

given := data.std.approvals

settings := object.union({"for": ["effect:irreversible"], "except": [], "of": "approver"}, given) if is_object(given)

problems contains "its settings must be a table" if not is_object(given)

problems contains problem if some problem in std.unknown_keys(given, ["for", "except", "of", "role", "people"])

problems contains sprintf("`%s` must be a list of selectors", [key]) if {
	is_object(given)
	some key in ["for", "except"]
	not std.has_strings(settings, key)
}

problems contains "`of` must be \"approver\" or \"user\"" if {
	party := settings.of
	not party in {"approver", "user"}
}

quorum := object.filter(settings, ["role", "people"])

problems contains "`role` must be a name, and `people` a number from 1 to 9" if {
	is_object(given)
	not is_quorum
}

problems contains "`role` and `people` are for approvers, not for the user" if {
	settings.of == "user"
	count(quorum) > 0
}

is_quorum if {
	is_string(object.get(quorum, "role", ""))
	object.get(quorum, "people", 1) in numbers.range(1, 9)
}

selectors contains selector if some selector in std.listed(settings.for)

exceptions contains selector if some selector in std.listed(settings.except)

deny contains finding if some finding in std.misconfigured("approvals", problems)

ask contains object.union(quorum, {"rule": "approval_required", "message": message, "of": settings.of}) if {
	count(problems) == 0
	std.selected(settings.for)
	not std.selected(settings.except)
	message := sprintf("%s needs approval", [input.action.name])
}
