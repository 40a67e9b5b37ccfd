package belay.call.std.order

import data.belay.offer.std.order
import data.belay_std as std

deny contains {"rule": "out_of_order", "message": message} if {
	some selector in std.selectors
	some step in order.steps[selector]
	step.same
	step.action != input.action.name
	not order.has_succeeded(step)
	message := sprintf("%s comes only after %s with the same `%s`", [input.action.name, step.action, step.same])
}
