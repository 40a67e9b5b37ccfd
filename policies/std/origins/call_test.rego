package origins_test

import data.belay.call.std.origins

verdict(settings, effect, found) := [denied, asked] if {
	call := {"action": {"name": "pay", "effect": effect, "tags": []}, "args": {"to": "x"}, "origins": {"to": found}}
	denied := {finding.rule | some finding in origins.deny} with input as call with data.std.origins as settings
	asked := {finding.of | some finding in origins.ask} with input as call with data.std.origins as settings
}

named := {"arguments": ["to", "absent"]}

test_one_good_origin_is_enough if {
	verdict(named, "write", ["untrusted", "user"]) == [set(), set()]
	verdict(named, "write", ["untrusted"]) == [{"unknown_origin"}, set()]
	verdict(named, "irreversible", ["model"]) == [{"unknown_origin"}, set()]
}

test_reads_are_free_unless_they_are_named if {
	verdict(named, "read", ["model"]) == [set(), set()]
	verdict({"arguments": ["to"], "for": ["*"]}, "read", ["model"]) == [{"unknown_origin"}, set()]
}

test_it_can_ask_in_place_of_denying if {
	verdict({"arguments": ["to"], "ask": "user"}, "write", ["model"]) == [set(), {"user"}]
}

test_bad_settings_deny if {
	every settings in [null, {"arguments": "to"}, {"arguments": ["to"], "ask": true}] {
		verdict(settings, "write", ["user"])[0] == {"policy_error"}
	}
}
