package refunds_test

import data.belay.call

refund(amount, roles) := {
	"action": {"name": "refund", "effect": "irreversible"},
	"args": {"amount": amount},
	"principal": {"roles": roles},
}

test_a_large_refund_is_denied if count(call.deny) == 1 with input as refund(201, [])

test_a_manager_may_make_it if count(call.deny) == 0 with input as refund(201, ["manager"])

test_every_refund_needs_approval if count(call.ask) == 1 with input as refund(1, ["manager"])
