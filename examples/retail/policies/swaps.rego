# Exchanging delivered items, and changing the items of a pending order.
package belay.call.swaps

import data.retail

deny contains {"rule": "item_count_mismatch", "message": "Give one new item for each old one"} if {
	names_held_items
	count(input.args.item_ids) != count(input.args.new_item_ids)
}

deny contains {"rule": "same_item", "message": "An item cannot be swapped for itself"} if "same_item" in faults

deny contains {"rule": "product_not_looked_up", "message": "Read the product first"} if "unread" in faults

deny contains {"rule": "different_product", "message": "Swap for a variant of the same product"} if "foreign" in faults

deny contains {"rule": "item_unavailable", "message": "That variant is out of stock"} if "unavailable" in faults

names_held_items if {
	"swap" in input.action.tags
	retail.order != null
	not retail.lacks_an_item
}

pairs := [{"old": old_item(id), "new_id": input.args.new_item_ids[i]} | some i, id in input.args.item_ids] if {
	names_held_items
	count(input.args.item_ids) == count(input.args.new_item_ids)
}

old_item(id) := [item | some item in retail.order.items; item.item_id == id][0]

variant(pair) := input.facts.product[pair.old.product_id].variants[pair.new_id]

faults contains fault(pair) if some pair in pairs

fault(pair) := "same_item" if {
	pair.old.item_id == pair.new_id
} else := "unread" if {
	not input.facts.product[pair.old.product_id]
} else := "foreign" if {
	not variant(pair)
} else := "unavailable" if {
	variant(pair).available == false
}

cents_due := sum([difference(pair) | some pair in pairs]) if {
	pairs
	count(faults) == 0
}

difference(pair) := retail.cents(variant(pair).price) - retail.cents(pair.old.price)
