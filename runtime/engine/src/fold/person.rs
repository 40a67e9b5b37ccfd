//! The fold over what a person says and changes.

use belay_ir::{FactRef, Signal, Value};

use crate::fold::{evidence, recovery, research};
use crate::log::{Alarm, Event, Requirement, UserConstraint};
use crate::state::State;
use crate::state::person::OpenClaim;
use crate::state::transcript::Turn;

pub(super) fn apply(state: &mut State, event: &Event) {
    match event {
        Event::PrincipalChanged { principal } => state.principal = principal.clone(),
        Event::Message { text, sort } => message(state, text, *sort),
        Event::MessageSorted { .. } => {
            state.person.inbox.pop_front();
        }
        Event::Attached { attachments } => {
            state.transcript.push(Turn::Attached { attachments: attachments.clone(), by_user: true });
            state.person.owed_reply = true;
        }
        Event::Claimed { claim } => {
            let open = OpenClaim { id: state.events, claim: claim.clone(), earlier_wait: state.wait.clone() };
            state.person.claims.push_back(open);
        }
        Event::ClaimSettled { .. } => state.wait = state.person.claims.pop_front().and_then(|open| open.earlier_wait),
        Event::NewTask { message } => state.ending.new_task = Some(message.clone()),
        Event::Said { text } => {
            (state.ending.reply, state.ending.is_reply_outdated) = (Some(text.clone()), false);
            state.person.owed_reply = false;
        }
        Event::SaidAside { text } => {
            (state.ending.reply, state.ending.is_reply_outdated) = (Some(text.clone()), false);
            state
                .transcript
                .push(Turn::Note(format!("While the call waited, you told the user: {}", Value::from(&**text))));
        }
        Event::UserSet { fact, value, quote } => set(state, fact, value, quote.as_deref()),
        Event::Disputed { fact, .. } => {
            let entries: Vec<FactRef> = state.facts.within(fact).map(|(fact, _)| fact.clone()).collect();
            recovery::discard(state, &entries);
            research::disputed(state, &entries);
            raise_about(state, Signal::FactInvalid, fact, format!("the user says that {fact} is wrong"));
        }
        Event::ConstraintAdded { constraint } => add_constraint(state, constraint),
        Event::ConstraintDropped { name } => {
            state.person.constraints.retain(|constraint| constraint.name != *name);
            state.ending.output = None;
            // Whatever it ruled out is open again.
            for path in state.calls.tried.values_mut().flat_map(|tried| tried.paths.values_mut()) {
                path.failures.clear();
            }
        }
        _ => {}
    }
}

fn message(state: &mut State, text: &str, sort: bool) {
    state.transcript.push(Turn::User(text.into()));
    state.passages.add_users(&text.into());
    state.person.spoke_meanwhile = !state.calls.open.is_empty();
    if sort {
        state.person.inbox.push_back(text.into());
    }
    state.person.turn += 1;
    state.person.owed_reply = true;
    state.person.question = None;
    state.ending.is_reply_outdated = true;
    state.funnel.needs.clear();
    state.round.note_progress();
    if state.is_conversation() {
        state.baseline = state.spent();
        if state.agent().research.is_some() {
            research::ask(state, text);
        }
    }
}

fn set(state: &mut State, fact: &FactRef, value: &Value, quote: Option<&str>) {
    let is_input = state.agent().input(&fact.name).is_some();
    let earlier = state.facts.get(fact).map(|old| old.value.clone());
    let replaces = earlier.as_ref().is_some_and(|old| old != value);
    if replaces {
        recovery::refute(state, vec![fact.clone()]);
    } else if earlier.is_none() {
        // A call may have been let through because it was not known.
        recovery::reopen_for_review(state, vec![fact.clone()]);
    }
    // A value that a model worked out from the user's words is only the model's reading of them.
    evidence::set_by_user(state, fact, value, quote.is_none_or(|quote| quote.contains(&value.to_text())));
    state.admitted &= !is_input;
    state.ending.output = None;
    state.round.note_progress();
    if replaces {
        let signal = if is_input { Signal::GoalChanged } else { Signal::FactInvalid };
        let shown = if state.catalog.is_hidden(&fact.name) { String::new() } else { format!(" to {}", value.brief()) };
        raise_about(state, signal, fact, format!("the user corrected {fact}{shown}"));
    }
}

fn add_constraint(state: &mut State, constraint: &UserConstraint) {
    let fact = match &constraint.requirement {
        Requirement::Compare { path, .. } => path.first(),
        Requirement::Judged(_) => None,
    };
    let message = format!("the user added {}: {}", constraint.name, constraint.requirement);
    state.person.constraints.push(constraint.clone());
    state.person.constraints_added += 1;
    let facts = fact.map(FactRef::whole).into_iter().collect();
    raise(state, Alarm { facts, ..Alarm::new(Signal::ConstraintAdded, fact, message) });
}

fn raise_about(state: &mut State, signal: Signal, fact: &FactRef, message: String) {
    raise(state, Alarm { facts: vec![fact.clone()], ..Alarm::new(signal, Some(&fact.name), message) });
}

fn raise(state: &mut State, alarm: Alarm) {
    recovery::review_undos_again(state);
    state.ending.output = None;
    state.person.question = None;
    state.round.note_progress();
    state.recovery.has_corrected = false;
    state.recovery.raise(alarm.signed(state.events));
}
