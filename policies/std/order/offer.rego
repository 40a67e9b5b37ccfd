# An action may be used only after others have succeeded in the same run.
#
# Each selector lists, by name, the actions that must all come first.
#
#     {"std": {"order": {"refund": ["find_customer", "get_order"]}}}
package belay.offer.std.order

import data.belay_std as std

default settings := null

settings := data.std.order

problems contains "it needs a table from selectors to lists of actions" if not is_object(settings)

problems contains sprintf("what comes before `%s` must be a list of names of actions", [selector]) if {
	is_object(settings)
	some selector, names in settings
	not is_names(names)
}

is_names(names) if {
	std.is_strings(names)
	every name in names {
		not regex.match(`^(#|effect:|\*$)`, name)
	}
}

selectors contains selector if {
	is_object(settings)
	some selector, _ in settings
}

mentions contains name if {
	some selector in selectors
	some name in std.listed(settings[selector])
}

succeeded contains call.action if {
	some call in input.history
	call.ok
	not call.unknown
}

deny contains finding if some finding in std.misconfigured("order", problems)

deny contains {"rule": "out_of_order", "message": message} if {
	count(problems) == 0
	some selector in std.selectors
	some name in settings[selector]
	name != input.action.name
	not name in succeeded
	message := sprintf("%s comes only after %s", [input.action.name, name])
}
