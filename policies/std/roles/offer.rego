# Only principals with a role may use an action.
#
# Each selector lists roles, of which the principal needs one. An action that no selector picks is free.
#
#     {"std": {"roles": {"refund": ["manager", "admin"], "#billing": ["staff"]}}}
package belay.offer.std.roles

import data.belay_std as std

default settings := null

settings := data.std.roles

problems contains "it needs a table from selectors to lists of roles" if not is_object(settings)

problems contains sprintf("the roles of `%s` must be a list of strings", [selector]) if {
	some selector in selectors
	not std.has_strings(settings, selector)
}

selectors contains selector if {
	is_object(settings)
	some selector, _ in settings
}

has_one_of(roles) if {
	some role in roles
	role in input.principal.roles
}

deny contains finding if some finding in std.misconfigured("roles", problems)

deny contains {"rule": "role_required", "message": message} if {
	count(problems) == 0
	some selector in std.selectors
	roles := settings[selector]
	not has_one_of(roles)
	message := sprintf("%s needs one of the roles: %s", [input.action.name, concat(", ", roles)])
}
