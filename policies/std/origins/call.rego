# Named arguments of a write must come from the user, from code or from a trusted result.
#
# It holds in any run, whether or not that has read untrusted text, so it also stops an id that a model has made up.
# `for` replaces the actions that it applies to. With `ask`, which is `user` or `approver`, the call waits for that
# person and is not denied.
#
#     {"std": {"origins": {"arguments": ["order_id", "iban"]}}}
package belay.call.std.origins

import data.belay_std as std

default given := {}

given := data.std.origins if is_object(data.std.origins)

settings := object.union({"for": ["effect:write", "effect:irreversible"]}, given)

problems contains problem if some problem in std.unknown_keys(given, ["arguments", "for", "ask"])

problems contains sprintf("`%s` must be a list of strings", [key]) if {
	some key in ["arguments", "for"]
	not std.has_strings(settings, key)
}

problems contains "`ask` must be \"approver\" or \"user\"" if {
	party := settings.ask
	not party in {"approver", "user"}
}

arguments contains name if some name in std.listed(settings.arguments)

mentions contains selector if some selector in std.listed(settings.for)

is_vouched_for(name) if {
	some origin in input.origins[name]
	origin in {"user", "code", "trusted"}
}

findings contains {"rule": "unknown_origin", "message": message} if {
	count(problems) == 0
	std.selected(settings.for)
	some name in (arguments & object.keys(input.args))
	not is_vouched_for(name)
	message := sprintf("`%s` must be a value that the user gave or that a trusted result holds", [name])
}

deny contains finding if some finding in std.misconfigured("origins", problems)

deny contains finding if {
	not settings.ask
	some finding in findings
}

ask contains object.union(finding, {"of": settings.ask}) if {
	settings.ask
	some finding in findings
}
