//! The machine: it takes in what has arrived, then goes on until something outside is needed.
//!
//! Each part looks only at the state, and returns to the loop after it records an event. So a run
//! that is folded from its log goes on exactly as one that never stopped.

mod answers;
mod calls;
mod cancel;
pub(crate) mod client;
pub(crate) mod command;
mod consult;
mod decide;
mod finish;
mod funnel;
mod messages;
mod research;
mod round;
mod route;
mod rulings;
pub(crate) mod session;
mod solver;
pub(crate) mod start;
mod sub_agent;
mod user_changes;

use belay_ir::Purpose;

use crate::effects;
use crate::error::{BadInput, Inconsistency};
use crate::input::{Input, Sender, Ticket};
use crate::journal::{Blockers, Flow, Journal};
use crate::log::{Event, Status, Task, WaitKind};
use crate::machine::command::Outbox;
use crate::model::ModelError;
use crate::recovery::{memory, undo};
use crate::state::calls::Phase;

pub(crate) fn take(journal: &mut Journal, input: Input) -> Result<(), BadInput> {
    // The time that a run was down, or waited for a person, does not count.
    if matches!(input, Input::Action(..) | Input::Model(..) | Input::Wake) {
        journal.pass_time();
    }
    let depth = journal.path.len();
    match input {
        Input::Action(Ticket { ref path, .. }, _) | Input::Model(Ticket { ref path, .. }, _) if path.len() > depth => {
            return journal.in_sub(path[depth], |sub| take(sub, input.clone()));
        }
        Input::Action(ticket, returned) => calls::returned(journal, &ticket, returned),
        Input::Model(ticket, returned) => consult::returned(journal, &ticket, returned),
        Input::Wake => {}
        Input::Recover => recover(journal)?,
        Input::Person(answer) => answers::hear(journal, answer, &Sender { is_admin: true, ..Sender::default() }, None)?,
        Input::From(sender, answer) => answers::hear_from(journal, sender, answer)?,
        Input::Call(action, arguments) => client::take_request(journal, action, arguments)?,
        Input::Intent(action, arguments) => session::take_call(journal, &action, arguments)?,
        Input::Told(call, raw, ending) => session::take_result(journal, call, &raw, ending)?,
        Input::Said(text, id) => session::take_message(journal, text, id)?,
        Input::Name(id) if journal.state().person.message_ids.contains(&id) => return Err(BadInput::AlreadyHeard),
        Input::Name(id) => journal.emit(Event::MessageNamed { id }),
        Input::Trace(parent) => journal.emit(Event::Traced { parent }),
        Input::Cancel(person) => cancel::cancel(journal, &person)?,
    }
    Ok(())
}

/// Goes on until the run ends, or waits for something outside.
pub(crate) fn advance(journal: &mut Journal, outbox: &mut Outbox) {
    if journal.is_running() {
        journal.pass_time();
    }
    while journal.is_running() {
        journal.blockers = Blockers::default();
        match turn(journal, outbox) {
            Flow::Again if journal.is_running() && journal.should_yield() => {
                return journal.wake_at(journal.state().now);
            }
            Flow::Again => {}
            Flow::Blocked if journal.blockers.busy || !journal.is_running() => return,
            Flow::Blocked if owes_an_aside(journal) => drop(journal.want(Task::Aside)),
            Flow::Blocked => {
                let mut waits = std::mem::take(&mut journal.blockers.waits).into_iter();
                let Some(wait) = waits.next() else { return journal.fail(Inconsistency::BlockedOnNothing) };
                let others = waits.filter(|other| other.kind == WaitKind::Approval).collect();
                return journal.emit(Event::Waiting { wait, others });
            }
        }
    }
}

/// A conversation answers its user while an approval waits.
fn owes_an_aside(journal: &Journal) -> bool {
    let state = journal.state();
    state.person.spoke_meanwhile
        && state.is_conversation()
        && !state.has_client
        && journal.blockers.waits.first().is_some_and(|wait| wait.kind == WaitKind::Approval)
        && journal.has_model(Purpose::Reply)
}

/// The first of these parts that has something to do does it.
fn turn(journal: &mut Journal, outbox: &mut Outbox) -> Flow {
    round::expire_facts(journal);
    if journal.state().admitted {
        memory::memorize(journal);
    }
    consult::drive(journal, outbox)
        .or_else(|| start::pass_gate(journal))
        .or_else(|| messages::sort_inbox(journal))
        .or_else(|| messages::confirm_claim(journal))
        .or_else(|| start::ask_for_input(journal))
        .or_else(|| {
            if journal.state().is_session { session::drive(journal) } else { calls::drive(journal, outbox, advance) }
        })
        .or_else(|| client::await_request(journal))
        .or_else(|| finish::conclude(journal))
        .or_else(|| round::await_user(journal))
        .or_else(|| decide::ask_again(journal))
        .or_else(|| undo::next(journal))
        .unwrap_or_else(|| round::next(journal))
}

/// A driver takes up a stored run, and whatever was in flight is lost.
fn recover(journal: &mut Journal) -> Result<(), BadInput> {
    const LOST: &str = "the run was stopped while it was in flight";
    if matches!(journal.state().status, Status::Finished | Status::Failed) {
        return Ok(());
    }
    journal.emit(Event::Resumed);
    for id in journal.state().calls.open.clone() {
        match (&journal.state().calls[id].phase, journal.action_of(id)) {
            (Phase::InFlight, Some(action)) => effects::lost_in_flight(journal, id, action, LOST),
            (Phase::Delegated, _) => journal.in_sub(id, recover)?,
            _ => {}
        }
    }
    let state = journal.state();
    match state.consult.as_ref().filter(|consult| consult.is_in_flight()).map(|consult| &consult.task) {
        // What the round offered may have expired since, or be about to be corrected.
        Some(Task::Decide) => journal.emit(Event::ModelSkipped { why: LOST.into() }),
        Some(_) => journal.emit(Event::ModelFailed { error: ModelError::new(LOST, true), retry_at: Some(state.now) }),
        None => {}
    }
    Ok(())
}
