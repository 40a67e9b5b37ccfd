package belay.call

ask contains "large" if {
	input.action.name == "refund"
	input.args.amount > 50
}
