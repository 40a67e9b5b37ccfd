package belay.model.std.caps

import data.belay.call.std.caps

deny contains {"rule": "model_cap", "message": message} if {
	count(caps.problems) == 0
	some cap in caps.caps
	cap.of in {"tokens", "cost"}
	not caps.has_room(cap)
	message := sprintf("The cap of %v on %s %s is used up", [cap.most, cap.of, caps.span(cap)])
}
