# Arguments that hold a path may point only into listed folders.
#
# `.` stands for every relative path. `except` takes out files or folders, whatever their case. A path with
# `..`, `~`, `:`, a backslash, a percent escape or a name that ends in a dot or a space does not pass.
# Symbolic links are out of its sight.
#
#     {"std": {"paths": {"arguments": ["path"], "allow": ["docs", "/srv/public"], "except": ["docs/private"]}}}
package belay.call.std.paths

import data.belay_std as std

default given := null

given := data.std.paths

default settings := {"except": []}

settings := object.union({"except": []}, given) if is_object(given)

problems contains problem if some problem in std.unknown_keys(given, ["arguments", "allow", "except"])

problems contains sprintf("`%s` must be a list of strings", [key]) if {
	some key in ["arguments", "allow", "except"]
	not std.has_strings(settings, key)
}

problems contains sprintf("`%s` is not a plain path; name a file or a folder, with no pattern", [path]) if {
	some key in ["allow", "except"]
	std.has_strings(settings, key)
	some path in settings[key]
	regex.match(`[*?\\]|(^|/)\.\.(/|$)`, path)
}

arguments contains name if some name in std.listed(settings.arguments)

# The first part says whether the path is absolute.
parts_of(path) := array.concat([startswith(path, "/")], [part | some part in split(path, "/"); not part in {"", "."}])

is_inside(path, folder) if array.slice(parts_of(path), 0, count(parts_of(folder))) == parts_of(folder)

is_allowed(path) if {
	is_string(path)
	not regex.match(`[^/][. ](/|$)|[~\\:\x00-\x1f]|%[0-9A-Fa-f]{2}`, path)
	some folder in settings.allow
	is_inside(path, folder)
	every excepted in settings.except {
		not is_inside(lower(path), lower(excepted))
	}
}

deny contains finding if some finding in std.misconfigured("paths", problems)

deny contains {"rule": "path_not_allowed", "message": message} if {
	count(problems) == 0
	some [name, path] in std.values_of(settings.arguments)
	not is_allowed(path)
	message := sprintf("`%s` must be an allowed path in: %s", [name, concat(", ", settings.allow)])
}
