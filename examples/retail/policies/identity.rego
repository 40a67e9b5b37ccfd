# Until the customer is known, the model is not even shown the other actions.
package belay.offer

deny contains {"rule": "authenticate_first", "message": "Find out who the customer is first"} if {
	not "open" in input.action.tags
	not input.facts.customer
}
