# What the rules know about a call. Each value is undefined until it has been looked up.
package retail

order := input.facts.order[input.args.order_id] if {
	input.facts.customer != null
	"order" in input.action.tags
}

original_payment := order.payment_history[0]

cents(amount) := round(amount * 100)

lacks_an_item if {
	some id in input.args.item_ids
	asked := [each | some each in input.args.item_ids; each == id]
	held := [item | some item in order.items; item.item_id == id]
	count(asked) > count(held)
}
