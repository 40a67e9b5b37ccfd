# Arguments that hold a URL or a host name may point only at listed hosts.
#
# `*.example.com` stands for every host below `example.com`. Only `http` and `https` pass, on any port, and a
# URL with a user name or a backslash does not. Redirects and DNS are out of its sight.
#
#     {"std": {"hosts": {"arguments": ["url"], "allow": ["example.com", "*.example.com"]}}}
package belay.call.std.hosts

import data.belay_std as std

default settings := null

settings := data.std.hosts

problems contains problem if some problem in std.unknown_keys(settings, ["arguments", "allow"])

problems contains sprintf("`%s` must be a list of strings", [key]) if {
	some key in ["arguments", "allow"]
	not std.has_strings(settings, key)
}

problems contains sprintf("`%s` is not a host name; leave out any scheme, port or path", [host]) if {
	std.has_strings(settings, "allow")
	some host in settings.allow
	not regex.match(`^(\*\.)?[A-Za-z0-9][A-Za-z0-9.-]*$`, host)
}

arguments contains name if some name in std.listed(settings.arguments)

host_of(value) := lower(found[0][2]) if {
	is_string(value)
	pattern := `^([Hh][Tt][Tt][Pp][Ss]?://)?([A-Za-z0-9.-]+)(:[0-9]+)?([/?#][^\s\\]*)?$`
	found := regex.find_all_string_submatch_n(pattern, value, 1)
}

is_allowed(value) if {
	some host in settings.allow
	host_of(value) == lower(host)
}

is_allowed(value) if {
	some host in settings.allow
	startswith(host, "*.")
	endswith(host_of(value), lower(trim_prefix(host, "*")))
}

deny contains finding if some finding in std.misconfigured("hosts", problems)

deny contains {"rule": "host_not_allowed", "message": message} if {
	count(problems) == 0
	some [name, value] in std.values_of(settings.arguments)
	not is_allowed(value)
	message := sprintf("`%s` must point at one of: %s", [name, concat(", ", settings.allow)])
}
