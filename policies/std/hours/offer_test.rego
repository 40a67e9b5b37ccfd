package hours_test

import data.belay.offer.std.hours

rules(settings, effect, now) := found if {
	asked := {"action": {"name": "pay", "effect": effect, "tags": []}, "now_ns": time.parse_rfc3339_ns(now)}
	found := {finding.rule | some finding in hours.deny} with input as asked with data.std.hours as settings
}

office := {"zone": "Asia/Shanghai"}

nights := {"zone": "UTC", "from": "22:00", "to": "06:00", "days": ["Friday"]}

# 4 January 2030 is a Friday.

test_the_day_runs_in_the_zones_own_time if {
	rules(office, "write", "2030-01-04T01:00:00Z") == set()
	rules(office, "write", "2030-01-04T00:59:59Z") == {"outside_hours"}
	rules(office, "write", "2030-01-04T10:00:00Z") == {"outside_hours"}
}

test_the_weekend_stops_writes_and_not_reads if {
	rules(office, "irreversible", "2030-01-05T03:00:00Z") == {"outside_hours"}
	rules(office, "read", "2030-01-05T03:00:00Z") == set()
}

test_a_night_belongs_to_the_day_on_which_it_starts if {
	rules(nights, "write", "2030-01-04T23:00:00Z") == set()
	rules(nights, "write", "2030-01-05T05:00:00Z") == set()
	rules(nights, "write", "2030-01-04T05:00:00Z") == {"outside_hours"}
}

test_bad_settings_deny if {
	every settings in [{}, {"zone": "UTC", "from": "9:00"}, {"zone": "UTC", "days": ["Mon"]}] {
		rules(settings, "read", "2030-01-04T12:00:00Z") == {"policy_error"}
	}
}
