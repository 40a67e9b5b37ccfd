# An action may be used only after others have succeeded in the same run.
#
# Each selector lists, by name, the actions that must all come first. With `same`, the earlier call must have had the
# same value for that argument, and `as` names the earlier action's parameter if it is called something else.
#
#     {"std": {"order": {"refund": ["find_customer", {"action": "get_order", "same": "order_id", "as": "id"}]}}}
package belay.offer.std.order

import data.belay_std as std

default settings := null

settings := data.std.order

problems contains "it needs a table from selectors to lists of actions" if not is_object(settings)

problems contains sprintf("what comes before `%s` must be a list of names of actions", [selector]) if {
	is_object(settings)
	some selector, listed in settings
	not are_steps(listed)
}

whole(step) := step if is_object(step)

else := {"action": step}

are_steps(listed) if {
	is_array(listed)
	every step in listed {
		object.keys(whole(step)) in {{"action"}, {"action", "same"}, {"action", "same", "as"}}
		std.is_strings([value | some value in whole(step)])
		not regex.match(`^(#|effect:|\*$)`, whole(step).action)
	}
}

steps[selector] := [whole(step) | some step in listed] if {
	count(problems) == 0
	some selector, listed in settings
}

selectors contains selector if some selector, _ in steps

mentions contains step.action if some step in steps[_]

amounts contains step[key] if {
	some step in steps[_]
	some key in ["same", "as"]
}

total(step) := json.marshal(object.union(step, {"of": "successes"}))

totals contains total(each) if {
	some step in steps[_]
	some each in [step, {"action": step.action}]
}

has_succeeded(step) if input.totals[total(step)] > 0

deny contains finding if some finding in std.misconfigured("order", problems)

deny contains {"rule": "out_of_order", "message": message} if {
	some selector in std.selectors
	some step in steps[selector]
	step.action != input.action.name
	not has_succeeded({"action": step.action})
	message := sprintf("%s comes only after %s", [input.action.name, step.action])
}
