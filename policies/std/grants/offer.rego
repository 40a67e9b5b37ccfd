# An action needs a grant that has not expired.
#
# Each selector names a grant. The principal holds grants as
# `"grants": [{"name": "refunds", "expires": "2030-01-01T00:00:00Z"}]`. One without an expiry counts for nothing.
#
#     {"std": {"grants": {"refund": "refunds"}}}
package belay.offer.std.grants

import data.belay_std as std

default settings := null

settings := data.std.grants

problems contains "it needs a table from selectors to names of grants" if not is_object(settings)

problems contains sprintf("the grant for `%s` must be a string", [selector]) if {
	some selector in selectors
	not is_string(settings[selector])
}

selectors contains selector if {
	is_object(settings)
	some selector, _ in settings
}

holds(name) if {
	some grant in input.principal.grants
	grant.name == name
	lasts(grant.expires)
}

# A count of nanoseconds ends in the year 2262.
lasts(expires) if {
	regex.match(`^(2[2-9]|[3-9][0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}T`, expires)
} else if time.parse_rfc3339_ns(expires) > input.now_ns

deny contains finding if some finding in std.misconfigured("grants", problems)

deny contains {"rule": "grant_required", "message": message} if {
	count(problems) == 0
	some selector in std.selectors
	name := settings[selector]
	not holds(name)
	message := sprintf("%s needs the grant %s, which is missing or has expired", [input.action.name, name])
}
