package order_test

import data.belay.call.std.order as call
import data.belay.offer.std.order

rules(settings, done) := found if {
	totals := {order.total(step): 1 | some step in done}
	asked := {"action": {"name": "refund", "effect": "irreversible", "tags": ["billing"]}, "totals": totals}
	found := {finding.rule | some finding in (order.deny | call.deny)} with input as asked with data.std.order as settings
}

both := {"refund": ["find", "read"]}

test_every_earlier_action_must_have_succeeded if {
	rules(both, [{"action": "read"}, {"action": "find"}]) == set()
	rules(both, [{"action": "read"}]) == {"out_of_order"}
}

test_it_may_have_to_be_for_the_same_argument if {
	same := {"action": "read", "same": "id"}
	rules({"refund": [same]}, [{"action": "read"}, same]) == set()
	rules({"refund": [same]}, [{"action": "read"}]) == {"out_of_order"}
}

test_an_action_does_not_wait_for_itself if {
	rules({"*": ["refund"]}, []) == set()
}

test_bad_settings_deny if {
	every listed in ["find", ["#lookup"], [{"action": "find", "as": "id"}], [{"action": "find", "same": 1}]] {
		rules({"refund": listed}, []) == {"policy_error"}
	}
}
