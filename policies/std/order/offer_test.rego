package order_test

import data.belay.offer.std.order

rules(settings, history) := found if {
	asked := {"action": {"name": "refund", "effect": "irreversible", "tags": ["billing"]}, "history": history}
	found := {finding.rule | some finding in order.deny} with input as asked with data.std.order as settings
}

both := {"refund": ["find", "read"]}

test_every_earlier_action_must_have_succeeded if {
	rules(both, [{"action": "read", "ok": true}, {"action": "find", "ok": true}]) == set()
	rules(both, [{"action": "read", "ok": true}, {"action": "find", "ok": false}]) == {"out_of_order"}
}

test_a_call_whose_outcome_is_not_known_has_not_succeeded if {
	rules(both, [{"action": "read", "ok": true}, {"action": "find", "ok": true, "unknown": true}]) == {"out_of_order"}
}

test_an_action_does_not_wait_for_itself if {
	rules({"*": ["refund"]}, []) == set()
}

test_bad_settings_deny if {
	rules({"refund": "find"}, []) == {"policy_error"}
	rules({"refund": ["#lookup"]}, []) == {"policy_error"}
}
