# Booking a new trip.
package belay.call.booking

import data.airline

has_profile if input.facts.membership[input.args.user_id] != null

deny contains {"rule": "not_looked_up", "message": "Read the customer's profile before booking"} if {
	input.action.name == "book_reservation"
	not has_profile
}

deny contains {"rule": "too_many_passengers", "message": "One booking takes five passengers at most"} if {
	input.action.name == "book_reservation"
	has_profile
	count(input.args.passengers) > data.max_passengers
}

deny contains {"rule": "payment_mix", "message": "Use at most one certificate, one card and three gift cards"} if {
	input.action.name == "book_reservation"
	has_profile
	some prefix, most in data.max_payments
	count([payment | some payment in input.args.payment_methods; startswith(payment.payment_id, prefix)]) > most
}

deny contains {"rule": "payment_not_in_profile", "message": "Pay with a method from the customer's profile"} if {
	input.action.name == "book_reservation"
	some payment in input.args.payment_methods
	airline.foreign_payment(input.args.user_id, payment.payment_id)
}

deny contains {"rule": "bags_undercharged", "message": "Charge for every bag above the free allowance"} if {
	input.action.name == "book_reservation"
	airline.undercharged(input.args.user_id, input.args.cabin, input.args.passengers)
}
