package belay.call

ask contains {"rule": "large_order", "message": "Orders of more than 50 need approval"} if {
	input.action.name == "order"
	input.args.quantity > 50
}
