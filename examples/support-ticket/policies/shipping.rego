package belay.call

ask contains {"rule": "costly_replacement", "message": "A replacement worth more than 500 needs approval"} if {
	input.action.name == "ship"
	not is_cheap
}

is_cheap if input.facts.claim.price <= 500
