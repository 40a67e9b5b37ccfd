package belay.call.orders

import data.retail

deny contains {"rule": "other_user", "message": "Serve only the customer who was identified"} if {
	input.action.name in {"get_user_details", "modify_user_address"}
	input.facts.customer != null
	object.get(input.args, "user_id", null) != input.facts.customer
}

deny contains {"rule": "not_looked_up", "message": "Read the order before changing it"} if {
	"order" in input.action.tags
	input.facts.customer != null
	not retail.order
}

deny contains {"rule": "other_user", "message": "This order is someone else's"} if {
	"order" in input.action.tags
	retail.order.user_id != input.facts.customer
}

deny contains {"rule": "order_not_delivered", "message": "Only a delivered order can be exchanged or returned"} if {
	"delivered" in input.action.tags
	retail.order.status != "delivered"
}

deny contains {"rule": "modify_after_items_modified", "message": "An order whose items were changed is final"} if {
	"pending" in input.action.tags
	retail.order.status == "pending (item modified)"
}

deny contains {"rule": "order_not_pending", "message": "Only a pending order can be cancelled or changed"} if {
	"pending" in input.action.tags
	status := retail.order.status
	not status in {"pending", "pending (item modified)"}
}

deny contains {"rule": "cancel_reason", "message": "The reason is `no longer needed` or `ordered by mistake`"} if {
	input.action.name == "cancel_pending_order"
	retail.order != null
	not input.args.reason in {"no longer needed", "ordered by mistake"}
}

deny contains {"rule": "item_not_in_order", "message": "Name only items of this order, each at most as often as it is there"} if {
	input.action.name in {"exchange_delivered_order_items", "modify_pending_order_items", "return_delivered_order_items"}
	retail.order != null
	retail.lacks_an_item
}
