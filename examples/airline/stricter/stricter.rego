# More of the airline's written policy, as a revision to try beside `policies`.
package belay.call.stricter

import data.airline

booking if input.action.name == "book_reservation"

# The legs that are known, in the order of the call.
legs := [leg | some flight in input.args.flights; leg := input.facts.route[flight.flight_number]]

all_known if count(legs) == count(input.args.flights)

last_stop := input.args.destination if input.args.flight_type == "one_way"

last_stop := input.args.origin if input.args.flight_type == "round_trip"

is_the_trip if {
	legs[0].origin == input.args.origin
	legs[count(legs) - 1].destination == last_stop
	input.args.destination in {leg.destination | some leg in legs}
}

deny contains {"rule": "flight_not_looked_up", "message": "Search for each flight before booking it"} if {
	booking
	not all_known
}

deny contains {"rule": "not_the_trip", "message": "The flights must fit the origin, destination and kind of trip"} if {
	booking
	all_known
	not is_the_trip
}

deny contains {"rule": "broken_connection", "message": "Each flight must leave from where the one before lands"} if {
	input.action.name in {"book_reservation", "update_reservation_flights"}
	all_known
	some i, leg in legs
	legs[i + 1].origin != leg.destination
}

overcharged(user_id, cabin, passengers) if {
	input.facts.membership[user_id] != null
	free := data.free_bags[input.facts.membership[user_id]][cabin] * count(passengers)
	input.args.nonfree_baggages > max([0, input.args.total_baggages - free])
}

deny contains {"rule": "bags_overcharged", "message": "Charge only for bags above the free allowance"} if {
	booking
	overcharged(input.args.user_id, input.args.cabin, input.args.passengers)
}

deny contains {"rule": "bags_overcharged", "message": "Charge only for bags above the free allowance"} if {
	input.action.name == "update_reservation_baggages"
	record := airline.reservation
	overcharged(record.user_id, airline.cabin_of(record), record.passengers)
}
