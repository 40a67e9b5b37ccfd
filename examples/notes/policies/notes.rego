package belay.call

deny contains {"rule": "private_note", "message": "Private notes are for the people team only"} if {
	input.action.name == "read_note"
	startswith(input.args.path, "private-")
	not "people" in input.principal.roles
}
