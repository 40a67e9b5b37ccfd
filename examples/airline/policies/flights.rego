# Changing a reservation's flights or cabin.
package belay.call.flights

import data.airline

flights_differ if airline.segments(input.args.flights) != airline.segments(airline.reservation.flights)

# Those that are known, in the order of the call.
routes := [route | some flight in input.args.flights; route := input.facts.route[flight.flight_number]]

same_trip if {
	routes[0].origin == airline.reservation.origin
	ends_right
}

ends_right if {
	airline.reservation.flight_type == "one_way"
	routes[count(routes) - 1].destination == airline.reservation.destination
}

ends_right if {
	airline.reservation.flight_type != "one_way"
	routes[count(routes) - 1].destination == airline.reservation.origin
	airline.reservation.destination in {route.destination | some route in routes}
}

deny contains {"rule": "basic_economy_change", "message": "Basic economy flights cannot be changed"} if {
	input.action.name == "update_reservation_flights"
	flights_differ
	airline.cabin_of(airline.reservation) == "basic_economy"
}

deny contains {"rule": "flight_not_looked_up", "message": "Search for each new flight first"} if {
	input.action.name == "update_reservation_flights"
	flights_differ
	count(routes) < count(input.args.flights)
}

deny contains {"rule": "route_changed", "message": "The origin, destination and kind of trip must stay"} if {
	input.action.name == "update_reservation_flights"
	flights_differ
	count(routes) == count(input.args.flights)
	not same_trip
}

deny contains {"rule": "cabin_change_flown", "message": "The cabin cannot change once the trip has begun"} if {
	input.action.name == "update_reservation_flights"
	input.args.cabin != airline.cabin_of(airline.reservation)
	airline.partly_flown
}

deny contains {"rule": "certificate_for_change", "message": "A certificate cannot pay for a change"} if {
	input.action.name == "update_reservation_flights"
	airline.reservation != null
	startswith(input.args.payment_id, "certificate_")
}
