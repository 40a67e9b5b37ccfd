# What the rules know about a call. Each value is undefined until it has been looked up.
package airline

reservation := input.facts.reservation[input.args.reservation_id]

cabin_of(record) := object.get(input.facts.new_cabin, record.reservation_id, record.cabin)

segments(flights) := {[flight.flight_number, flight.date] | some flight in flights}

status_of(flight) := object.get(input.facts.flight_status, concat("/", [flight.flight_number, flight.date]), null)

# The airline's records are in its local time, with no offset.
local_time(hours_ago) := text if {
	shifted := input.now_ns + ((data.utc_offset_hours - hours_ago) * 3600000000000)
	text := time.format([shifted, "UTC", "2006-01-02T15:04:05"])
}

flown(flight) if status_of(flight) in {"flying", "landed"}

flown(flight) if {
	status_of(flight) == null
	flight.date < substring(local_time(0), 0, 10)
}

partly_flown if {
	some flight in reservation.flights
	flown(flight)
}

# A reservation may be changed without reading its owner's profile, and these two then say nothing.
foreign_payment(user_id, payment_id) if {
	own := input.facts.payment_ids[user_id]
	own != null
	not payment_id in own
}

undercharged(user_id, cabin, passengers) if {
	input.facts.membership[user_id] != null
	free := data.free_bags[input.facts.membership[user_id]][cabin]
	input.args.nonfree_baggages < input.args.total_baggages - (free * count(passengers))
}
