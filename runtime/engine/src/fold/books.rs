//! The fold over what a run adds to the books.

use belay_ir::time::Duration;
use belay_ir::{Action, Decimal, Name, Value};

use crate::books::{Book, Entry, Flight};
use crate::log::{CallId, Posted};
use crate::model::ModelReply;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::effect::Effect;

/// A reply takes this long to be stored after its timeout.
const GRACE: Duration = Duration::seconds(1);

pub(super) fn note_model(state: &State, reply: &ModelReply) {
    let cost = if let Value::Number(cost) = reply.cost { cost } else { Decimal::ZERO };
    let amounts = vec![(Entry::TOKENS.into(), reply.tokens.into()), (Entry::COST.into(), cost)];
    state.books.open().entries.push(entry(state, Book::of_models(&state.principal), &Name::default(), amounts));
}

pub(super) fn note_request(state: &State, action: &Action) {
    if let Some(rate) = action.rate {
        let book = Book::of_requests(state.catalog.service(action), rate.per);
        state.books.open().entries.push(entry(state, book, &action.name, Vec::new()));
    }
}

/// Brings a call's entries into line with what is now known of it.
pub(super) fn rebook(state: &mut State, id: CallId) {
    let (catalog, books) = (state.catalog.clone(), state.books.clone());
    let call = &state.calls[id];
    let Some(action) = catalog.action(&call.proposal.action).filter(|_| call.attempts > 0) else { return };
    let is_over = matches!(call.phase, Phase::Undone | Phase::Failed(_) | Phase::Refused(..) | Phase::Dropped);
    let stands = !is_over && call.effect != Effect::DidNot;
    let is_in_flight = stands && !action.is_read() && matches!(call.phase, Phase::InFlight | Phase::Due(_));
    let (mut booked, entries) = (call.booked.clone(), &mut books.open().entries);
    let name = || format!("{} {}", state.run, booked.standing.start);

    if booked.is_in_flight && !is_in_flight {
        let ended = |begun: &Entry| Entry {
            amounts: Vec::new(),
            flight: Some(Flight::Ended { call: name() }),
            ..begun.clone()
        };
        entries.extend(Vec::from_iter(entries[booked.standing.clone()].iter().map(ended)));
        booked.is_in_flight = false;
    }
    if !stands {
        entries.extend(Vec::from_iter(entries[booked.standing.clone()].iter().map(released)));
        booked.standing = 0..0;
    } else if booked.standing.is_empty() {
        let start = entries.len();
        let until = state.now.after(action.timeout).after(GRACE);
        let flight = is_in_flight.then(|| Flight::Began { call: format!("{} {start}", state.run), until });
        entries.extend(reserved(state, id, action).map(|entry| Entry { flight: flight.clone(), ..entry }));
        booked.counted.get_or_insert(start);
        (booked.standing, booked.is_in_flight) = (start..entries.len(), is_in_flight);
    }
    state.calls[id].booked = booked;
}

/// The first is in the principal's book, with every amount that a cap could be set on later.
fn reserved<'a>(state: &'a State, id: CallId, action: &'a Action) -> impl Iterator<Item = Entry> + 'a {
    let call = &state.calls[id];
    let numbers = call.arg_map().iter().filter_map(|(name, value)| match value {
        Value::Number(amount) if amount.is_sign_positive() => Some((name.clone(), *amount)),
        _ => None,
    });
    let itself = call.booked.counted.is_none().then(|| (Entry::CALL.into(), Decimal::ONE));
    let own = entry(state, Book::of_calls(&state.principal), &action.name, numbers.chain(itself).collect());
    let posted = call.grounds.postings.iter().filter_map(|Posted { ledger, key, amount }| {
        let (declared, Value::Number(amount)) = (state.agent().ledgers.get(ledger)?, amount) else { return None };
        Some(entry(state, Book::of_ledger(ledger, declared, key), &action.name, vec![(Entry::POSTED.into(), *amount)]))
    });
    [own].into_iter().chain(posted)
}

/// A call that did nothing was made all the same, so it is still counted.
fn released(reserved: &Entry) -> Entry {
    let amounts = reserved.amounts.iter().filter(|(name, _)| &**name != Entry::CALL);
    Entry { amounts: amounts.map(|(name, amount)| (name.clone(), -amount)).collect(), flight: None, ..reserved.clone() }
}

fn entry(state: &State, book: Book, action: &Name, amounts: Vec<(Name, Decimal)>) -> Entry {
    Entry { book, at: state.now, action: action.clone(), amounts, flight: None }
}
