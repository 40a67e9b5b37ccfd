# No argument may hold a secret, and a result that holds one is withheld.
#
# It needs no settings. It knows private keys, JSON Web Tokens, passwords in URLs, and the keys of AWS, Alibaba
# Cloud, GitHub, Google, Slack and the model providers that use `sk-`. `patterns` adds regular expressions, and
# `except` takes actions out. It finds secrets by their form, so one that is encoded or split up passes.
#
#     {"std": {"secrets": {"patterns": ["ACME-[0-9]{12}"], "except": ["rotate_key"]}}}
package belay.call.std.secrets

import data.belay_std as std

default given := {}

given := data.std.secrets

settings := object.union({"patterns": [], "except": []}, given) if is_object(given)

problems contains "its settings must be a table" if not is_object(given)

problems contains problem if some problem in std.unknown_keys(given, ["patterns", "except"])

problems contains sprintf("`%s` must be a list of strings", [key]) if {
	is_object(given)
	some key in ["patterns", "except"]
	not std.has_strings(settings, key)
}

problems contains sprintf("`%s` is not a regular expression", [pattern]) if {
	std.has_strings(settings, "patterns")
	some pattern in settings.patterns
	not regex.is_valid(pattern)
}

exceptions contains selector if some selector in std.listed(settings.except)

known := [
	`-----BEGIN [A-Z ]*PRIVATE KEY`,
	`eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}`,
	`://[^\s/:@"?#]*:[^\s/@"?#]+@`,
	`(AKIA|ASIA)[A-Z0-9]{16}`,
	`LTAI[A-Za-z0-9]{12,20}`,
	`gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{22}`,
	`AIza[A-Za-z0-9_-]{35}`,
	`xox[abprs]-[A-Za-z0-9-]{10}`,
	`[^A-Za-z0-9]sk-[A-Za-z0-9_-]*[A-Za-z0-9]{20}`,
]

holds_one(value) if {
	count(problems) == 0
	not std.selected(settings.except)
	text := strings.replace_n({`\n`: " ", `\r`: " ", `\t`: " "}, json.marshal(value))
	some pattern in known
	regex.match(pattern, text)
}

# These are matched against each string as it is, which takes longer.
holds_one(value) if {
	count(problems) == 0
	not std.selected(settings.except)
	some pattern in settings.patterns
	walk(value, [_, text])
	is_string(text)
	regex.match(pattern, text)
}

deny contains finding if some finding in std.misconfigured("secrets", problems)

deny contains {"rule": "secret_in_arguments", "message": "An argument holds what looks like a secret"} if {
	holds_one(input.args)
}
