package belay.call.payments

import data.belay.call.swaps
import data.retail

deny contains {"rule": "payment_not_in_profile", "message": "Use a way of paying from the customer's profile"} if {
	input.action.name in {
		"exchange_delivered_order_items",
		"modify_pending_order_items",
		"modify_pending_order_payment",
		"return_delivered_order_items",
	}

	# An order may be changed without reading the profile, and this rule then says nothing.
	own := input.facts.payment_ids[retail.order.user_id]
	own != null
	not input.args.payment_method_id in own
}

deny contains {"rule": "same_payment_method", "message": "The order is already paid that way"} if {
	input.action.name == "modify_pending_order_payment"
	input.args.payment_method_id == retail.original_payment.payment_method_id
}

deny contains {"rule": "refund_method", "message": "Refund to the original payment or to a gift card"} if {
	input.action.name == "return_delivered_order_items"
	input.args.payment_method_id != retail.original_payment.payment_method_id
	not startswith(input.args.payment_method_id, "gift_card_")
}

deny contains {"rule": "gift_card_balance", "message": "The gift card does not cover the order"} if {
	input.action.name == "modify_pending_order_payment"
	falls_short(retail.cents(retail.original_payment.amount))
}

deny contains {"rule": "gift_card_balance", "message": "The gift card does not cover the difference in price"} if {
	"swap" in input.action.tags
	falls_short(swaps.cents_due)
}

# A balance that may have moved since it was read is not a fact, and this then says nothing.
falls_short(cents_due) if {
	methods := input.facts.methods[retail.order.user_id]
	methods != null
	method := methods[input.args.payment_method_id]
	method.source == "gift_card"
	retail.cents(object.get(method, "balance", 0)) < cents_due
}
