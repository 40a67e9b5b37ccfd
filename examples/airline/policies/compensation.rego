# Certificates. The call names no reservation, so any of the customer's may justify it.
package belay.call.compensation

import data.airline

records contains record if {
	some record in input.facts.reservation
	record.user_id == input.args.user_id
}

looked_up if {
	input.facts.membership[input.args.user_id] != null
	count(records) > 0
}

qualifies(record) if input.facts.membership[record.user_id] in {"silver", "gold"}

qualifies(record) if record.insurance == "yes"

qualifies(record) if airline.cabin_of(record) == "business"

eligible contains record if {
	some record in records
	qualifies(record)
}

owed_at(rate) := {record | some record in eligible; input.args.amount == rate * count(record.passengers)}

deny contains {"rule": "not_looked_up", "message": "Read the customer's profile and reservation first"} if {
	input.action.name == "send_certificate"
	not looked_up
}

deny contains {"rule": "compensation_ineligible", "message": message} if {
	input.action.name == "send_certificate"
	looked_up
	count(eligible) == 0
	message := "Only silver and gold members, and insured or business trips, are compensated"
}

deny contains {"rule": "compensation_amount", "message": message} if {
	input.action.name == "send_certificate"
	looked_up
	count(eligible) > 0
	count(owed_at(data.compensation.cancelled)) == 0
	count(owed_at(data.compensation.delayed)) == 0
	message := "Each passenger gets 100 for a cancelled flight, or 50 for a delayed one"
}

deny contains {"rule": "compensation_without_change", "message": message} if {
	input.action.name == "send_certificate"
	looked_up
	count(owed_at(data.compensation.cancelled)) == 0
	delayed := owed_at(data.compensation.delayed)
	count(delayed) > 0
	every record in delayed {
		not input.facts.changed[record.reservation_id]
	}
	message := "A delay is compensated only after the reservation was changed or cancelled"
}
