package caps_test

import data.belay.call.std.caps

rules(settings, amount, history) := found if {
	asked := {"action": {"name": "refund", "effect": "irreversible", "tags": ["billing"]}, "args": {"amount": amount}, "history": history}
	found := {finding.rule | some finding in caps.deny} with input as asked with data.std.caps as settings
}

call(action, amount, ok) := {"action": action, "args": {"amount": amount}, "ok": ok}

budget := {"spend": {"refund": {"argument": "amount", "most": 0.3}}}

test_calls_are_counted_whether_or_not_they_succeeded if {
	rules({"calls": {"refund": 1}}, 1, [call("look", 1, true)]) == set()
	rules({"calls": {"refund": 1}}, 1, [call("refund", 1, false)]) == {"call_cap"}
	rules({"calls": {"*": 1}}, 1, [call("look", 1, true)]) == {"call_cap"}
}

test_spending_adds_up_to_the_cap_and_no_further if {
	rules(budget, 0.2, [call("refund", 0.1, true), call("refund", 5, false)]) == set()
	rules(budget, 0.11, [call("refund", 0.1, true), call("refund", 0.1, true)]) == {"spend_cap"}
}

test_an_amount_must_be_a_number_that_is_not_negative if {
	every amount in [-1, "0", null] {
		rules(budget, amount, []) == {"spend_cap"}
	}
}

test_bad_settings_deny if {
	every settings in [null, {"calls": {"refund": "3"}}, {"calls": {"#billing": 3}}, {"spend": {"refund": 5}}] {
		rules(settings, 1, []) == {"policy_error"}
	}
}
