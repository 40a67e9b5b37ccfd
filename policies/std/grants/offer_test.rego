package grants_test

import data.belay.offer.std.grants

rules(settings, held) := found if {
	asked := {
		"action": {"name": "refund", "effect": "irreversible", "tags": ["billing"]},
		"principal": {"grants": held},
		"now_ns": time.parse_rfc3339_ns("2030-01-01T00:00:00Z"),
	}
	found := {finding.rule | some finding in grants.deny} with input as asked with data.std.grants as settings
}

needs := {"#billing": "refunds"}

test_a_grant_counts_until_it_expires if {
	rules(needs, [{"name": "refunds", "expires": "9999-12-31T00:00:00Z"}]) == set()
	rules(needs, [{"name": "refunds", "expires": "2030-01-01T08:00:01+08:00"}]) == set()
	rules(needs, [{"name": "refunds", "expires": "2030-01-01T08:00:00+08:00"}]) == {"grant_required"}
}

test_another_grant_or_one_without_an_expiry_does_not if {
	rules(needs, [{"name": "exports", "expires": "2031-01-01T00:00:00Z"}]) == {"grant_required"}
	rules(needs, [{"name": "refunds"}, "refunds"]) == {"grant_required"}
}

test_bad_settings_deny if {
	rules({"refund": ["refunds"]}, []) == {"policy_error"}
}
