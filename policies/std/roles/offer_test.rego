package roles_test

import data.belay.offer.std.roles

rules(settings, held) := found if {
	asked := {"action": {"name": "refund", "effect": "irreversible", "tags": ["billing"]}, "principal": {"roles": held}}
	found := {finding.rule | some finding in roles.deny} with input as asked with data.std.roles as settings
}

test_one_of_the_roles_is_enough if {
	rules({"refund": ["manager", "admin"]}, ["admin"]) == set()
	rules({"refund": ["manager"]}, ["staff"]) == {"role_required"}
}

test_every_selector_that_picks_the_action_must_be_met if {
	rules({"refund": ["manager"], "#billing": ["staff"]}, ["manager"]) == {"role_required"}
	rules({"effect:irreversible": ["admin"]}, []) == {"role_required"}
	rules({"effect:write": ["admin"], "other": []}, []) == set()
}

test_bad_settings_deny if {
	rules(null, ["admin"]) == {"policy_error"}
	rules({"refund": "admin"}, ["admin"]) == {"policy_error"}
}
