package caps_test

import data.belay.call.std.caps
import data.belay.model.std.caps as model

# Every total that the settings ask for stands at `used`.
asked(settings, amount, used) := {
	"action": {"name": "refund", "effect": "irreversible", "tags": ["billing"]},
	"args": {"amount": amount},
	"totals": {name: used | some name in names},
} if {
	names := caps.totals with data.std.caps as settings
}

rules(settings, amount, used) := found if {
	question := asked(settings, amount, used)
	found := {finding.rule | some finding in (caps.deny | model.deny)} with input as question with data.std.caps as settings
}

budget := {"spend": {"refund": {"argument": "amount", "most": 0.3}}}

test_calls_are_capped_by_name_or_all_together if {
	rules({"calls": {"refund": 1}}, 1, 0) == set()
	rules({"calls": {"look": 1}}, 1, 1) == set()
	rules({"calls": {"refund": 1}}, 1, 1) == {"call_cap"}
	rules({"calls": {"*": [9, {"most": 1, "per": "principal", "over": "92d"}]}}, 1, 1) == {"call_cap"}
}

test_spending_adds_up_to_the_cap_and_no_further if {
	rules(budget, 0.2, 0.1) == set()
	rules(budget, 0.11, 0.2) == {"spend_cap"}
}

test_an_amount_must_be_a_number_that_is_not_negative if {
	every amount in [-1, "0", null] {
		rules(budget, amount, 0) == {"spend_cap"}
	}
}

test_a_model_is_not_asked_once_its_cap_is_used_up if {
	monthly := {"cost": {"most": 5, "per": "principal", "over": "month", "zone": "Asia/Shanghai"}}
	rules(monthly, 1, 4.99) == set()
	rules(monthly, 1, 5) == {"model_cap"}
}

test_bad_settings_deny if {
	every settings in [null, {"calls": {"refund": "3"}}, {"calls": {"#billing": 3}}, {"spend": {"refund": 5}}] {
		rules(settings, 1, 0) == {"policy_error"}
	}
	every span in [
		{"over": "24h"},
		{"per": "principal"},
		{"per": "customer", "over": "24h"},
		{"per": "principal", "over": "93d"},
		{"per": "principal", "over": "day"},
		{"per": "principal", "window": "24h"},
	] {
		rules({"calls": {"refund": object.union({"most": 3}, span)}}, 1, 0) == {"policy_error"}
	}
}
