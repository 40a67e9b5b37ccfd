# Writes are made only in working hours.
#
# `zone` is required. `from` and `to` are 09:00 and 18:00 unless set, and `days` Monday to Friday. Hours that run
# past midnight belong to the day on which they start. `for` replaces the actions that it applies to.
#
#     {"std": {"hours": {"zone": "Asia/Shanghai", "from": "09:30", "days": ["Monday", "Tuesday"], "for": ["#billing"]}}}
package belay.offer.std.hours

import data.belay_std as std

week := ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]

default given := {}

given := data.std.hours if is_object(data.std.hours)

settings := object.union(
	{"from": "09:00", "to": "18:00", "days": array.slice(week, 0, 5), "for": ["effect:write", "effect:irreversible"]},
	given,
)

problems contains problem if some problem in std.unknown_keys(given, ["zone", "from", "to", "days", "for"])

problems contains "`zone` must name a time zone, such as \"Asia/Shanghai\" or \"UTC\"" if not has_zone

problems contains sprintf("`%s` must be a time such as \"09:00\"", [key]) if {
	some key in ["from", "to"]
	not is_time(settings[key])
}

problems contains sprintf("`%s` must be a list of strings", [key]) if {
	some key in ["days", "for"]
	not std.has_strings(settings, key)
}

problems contains sprintf("`%s` is not a day; write it like \"Monday\"", [day]) if {
	std.has_strings(settings, "days")
	some day in settings.days
	not day in week
}

has_zone if std.is_zone(settings.zone)

is_time(value) if {
	is_string(value)
	regex.match(`^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$`, value)
}

selectors contains selector if some selector in std.listed(settings.for)

clock := time.format([input.now_ns, settings.zone, "15:04"])

today := time.weekday([input.now_ns, settings.zone])

is_open if {
	today in settings.days
	clock >= settings.from
	clock < settings.to
}

is_open if {
	settings.to < settings.from
	today in settings.days
	clock >= settings.from
}

is_open if {
	settings.to < settings.from
	some index, day in week
	day in settings.days
	today == week[(index + 1) % 7]
	clock < settings.to
}

deny contains finding if some finding in std.misconfigured("hours", problems)

deny contains {"rule": "outside_hours", "message": message} if {
	count(problems) == 0
	std.selected(settings.for)
	not is_open
	message := sprintf("%s is only for %s to %s, %s time, on %s", [
		input.action.name, settings.from, settings.to, settings.zone,
		concat(", ", settings.days),
	])
}
