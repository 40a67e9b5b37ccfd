package belay.call

deny contains {"rule": "refund_limit", "message": message} if {
	input.action.name == "refund"
	input.args.amount > data.limits.refund
	not "manager" in input.principal.roles
	message := sprintf("Refunds above %v need a manager", [data.limits.refund])
}

deny contains {"rule": "empty_refund", "message": "A refund of nothing settles nothing"} if {
	input.action.name == "refund"
	input.args.amount == 0
}

ask contains {"rule": "irreversible", "message": "This cannot be undone"} if input.action.effect == "irreversible"
