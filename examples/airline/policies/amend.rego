# Cancelling, and changing bags or passengers.
package belay.call.amend

import data.airline

deny contains {"rule": "not_looked_up", "message": "Read the reservation before changing it"} if {
	"amend" in input.action.tags
	not airline.reservation
}

deny contains {"rule": "cancel_flown", "message": "A trip that has begun cannot be cancelled"} if {
	input.action.name == "cancel_reservation"
	airline.partly_flown
}

deny contains {"rule": "cancel_ineligible", "message": message} if {
	input.action.name == "cancel_reservation"
	airline.reservation != null
	not may_cancel
	message := "Only a trip that is new, insured, in business or cancelled by the airline can be cancelled"
}

may_cancel if airline.reservation.created_at >= airline.local_time(24)

may_cancel if airline.cabin_of(airline.reservation) == "business"

may_cancel if airline.reservation.insurance == "yes"

may_cancel if {
	some flight in airline.reservation.flights
	airline.status_of(flight) == "cancelled"
}

deny contains {"rule": "payment_not_in_profile", "message": "Pay with a method from the customer's profile"} if {
	input.action.name in {"update_reservation_baggages", "update_reservation_flights"}
	airline.foreign_payment(airline.reservation.user_id, input.args.payment_id)
}

deny contains {"rule": "bags_removed", "message": "Bags can be added, not removed"} if {
	input.action.name == "update_reservation_baggages"
	input.args.total_baggages < airline.reservation.total_baggages
}

deny contains {"rule": "bags_undercharged", "message": "Charge for every bag above the free allowance"} if {
	input.action.name == "update_reservation_baggages"
	record := airline.reservation
	airline.undercharged(record.user_id, airline.cabin_of(record), record.passengers)
}

deny contains {"rule": "passenger_count_changed", "message": "The number of passengers cannot change"} if {
	input.action.name == "update_reservation_passengers"
	count(input.args.passengers) != count(airline.reservation.passengers)
}
