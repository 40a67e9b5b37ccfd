package belay.call

ask contains {"rule": "large_refund", "message": "A large refund needs approval"} if {
	input.action.name == "refund"
	input.args.amount > data.largest_refund
}
