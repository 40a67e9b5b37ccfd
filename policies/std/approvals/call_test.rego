package approvals_test

import data.belay.call.std.approvals

parties(settings, effect) := found if {
	asked := {"action": {"name": "refund", "effect": effect, "tags": ["billing"]}}
	found := {finding.of | some finding in approvals.ask} with input as asked with data.std.approvals as settings
}

test_only_irreversible_actions_wait_by_default if {
	parties({}, "irreversible") == {"approver"}
	parties({}, "write") == set()
}

test_settings_choose_the_actions_and_the_party if {
	parties({"for": ["#billing"], "of": "user"}, "write") == {"user"}
	parties({"except": ["refund"]}, "irreversible") == set()
}

test_bad_settings_deny if {
	every settings in [{"of": "boss"}, {"four": []}, {"for": "refund"}, true] {
		count(approvals.deny) == 1 with data.std.approvals as settings
	}
}
