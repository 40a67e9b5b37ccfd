package belay.call

deny contains {"rule": "must_persist", "message": message} if {
	input.action.name == "choose"
	input.inputs.service in data.must_survive_restart
	input.args.cache in data.volatile_caches
	message := sprintf("%s needs a cache that survives a restart", [input.inputs.service])
}
