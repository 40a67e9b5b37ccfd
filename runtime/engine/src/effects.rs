//! The door of effects: how a call ends, and what that says about the world.
//!
//! A write that has gone out may have happened until something proves otherwise. While it may have, the only ways
//! on are the same call again under the same key, or a person. So nothing else closes a call.

use belay_ir::time::Duration;
use belay_ir::{Action, FactRef, Value, Via};
use belay_policy::Finding;

use crate::journal::Journal;
use crate::log::{CallError, CallId, Chooser, ErrorKind, Event, Observed, Refusal};
use crate::query::examine::chosen;
use crate::state::calls::Phase;
use crate::state::effect::Effect;

/// What came of one attempt.
pub(crate) enum Outcome {
    Succeeded(Observed),
    /// A read needs another request, as this event says.
    Unfinished(Box<Event>),
    /// It succeeded, and its result waits for approval.
    Held(Observed),
    /// It did its work, and its result cannot be used.
    Lost(CallError),
    /// It says that it succeeded, in a form that does not fit.
    Unreadable(CallError),
    Failed {
        error: CallError,
        proof: Proof,
        retry_after: Option<Duration>,
    },
}

/// What a failed attempt proves about its own effect.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Proof {
    NeverSent,
    /// It was received and refused.
    TurnedAway,
    /// The same key is still in use, so an earlier attempt may be at work.
    KeyInUse,
    Nothing,
}

impl Proof {
    /// Of a reply that says that it failed.
    pub(crate) fn of_reply(action: &Action, status: i64, effect: Effect) -> Self {
        match status {
            _ if !matches!(action.via, Via::Http { .. }) => Self::TurnedAway,
            // A server that broke down may have done the work first. A form says "done, see there" with a redirect.
            408 | 500.. | 302 | 303 => Self::Nothing,
            409 if matches!(effect, Effect::MayHaveHappened { attempts: 2.. }) => Self::KeyInUse,
            _ => Self::TurnedAway,
        }
    }
}

impl Outcome {
    pub(crate) fn turned_away(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::Failed { error: CallError::new(kind, message), proof: Proof::TurnedAway, retry_after: None }
    }
}

/// Ends an attempt: with the call's end, another attempt, a fallback, or a question for a person.
pub(crate) fn settle(journal: &mut Journal, id: CallId, action: &Action, outcome: Outcome) {
    match outcome {
        // A person can give the result, where a model that is told to try again could do it twice.
        Outcome::Unreadable(error) if !action.is_repeatable() && action.via.leaves_the_run() => {
            journal.emit(Event::OutcomeUnknown { call: id, error });
        }
        Outcome::Failed { error, proof, retry_after } => failed(journal, id, action, error, proof, retry_after),
        other => {
            conclude(journal, id, action, other);
            fall_back(journal, id, action);
        }
    }
}

/// Takes an outcome as the last word, with no retry and no fallback.
pub(crate) fn conclude(journal: &mut Journal, id: CallId, action: &Action, outcome: Outcome) {
    let is_write = !action.is_read();
    match outcome {
        Outcome::Succeeded(observed) => journal.emit(Event::Succeeded { call: id, observed }),
        Outcome::Unfinished(event) => journal.emit(*event),
        Outcome::Held(_) if matches!(journal.state().calls[id].phase, Phase::Held(_)) => {}
        Outcome::Held(observed) => journal.emit(Event::Held { call: id, observed }),
        Outcome::Unreadable(error) if matches!(action.via, Via::Eval(_) | Via::Model) => {
            disprove(journal, id);
            journal.emit(Event::Failed { call: id, error, took_effect: false });
        }
        Outcome::Lost(error) | Outcome::Unreadable(error) => {
            journal.emit(Event::Failed { call: id, error, took_effect: is_write });
        }
        Outcome::Failed { error, proof, .. } => {
            weigh_proof(journal, id, proof);
            close(journal, id, error.clone(), Event::Failed { call: id, error, took_effect: false });
        }
    }
}

fn failed(journal: &mut Journal, id: CallId, action: &Action, error: CallError, proof: Proof, asked: Option<Duration>) {
    weigh_proof(journal, id, proof);
    let attempts = journal.state().calls[id].attempts - journal.state().calls[id].attempts_answered;
    let may_pass = error.kind.is_transient() || proof == Proof::KeyInUse;
    let is_harmless = action.is_repeatable() || proof == Proof::NeverSent;
    if may_pass
        && is_harmless
        && attempts <= action.retries
        && let Some(at) = journal.retry_time(&format!("call {id}"), attempts, asked)
    {
        return journal.emit(Event::Retrying { call: id, error, at });
    }
    let not_before = asked.filter(|_| error.kind.is_transient()).map(|pause| journal.state().now.after(pause));
    let event = Event::Failed { call: id, error: CallError { not_before, ..error.clone() }, took_effect: false };
    close(journal, id, error, event);
    fall_back(journal, id, action);
}

fn weigh_proof(journal: &mut Journal, id: CallId, proof: Proof) {
    if matches!(proof, Proof::NeverSent | Proof::TurnedAway) {
        disprove(journal, id);
    }
}

fn disprove(journal: &mut Journal, id: CallId) {
    if journal.state().calls[id].effect.may_have_happened() {
        journal.emit(Event::Disproved { call: id, by_person: false });
    }
}

/// Closes a call as not made, unless it may have been. Then a person is asked.
fn close(journal: &mut Journal, id: CallId, why: CallError, ending: Event) {
    match journal.state().calls[id].effect.may_have_happened() {
        true => journal.emit(Event::OutcomeUnknown { call: id, error: why }),
        false => journal.emit(ending),
    }
}

/// Only a call that is known not to have happened has a fallback, and never as a way round a refusal.
fn fall_back(journal: &mut Journal, id: CallId, action: &Action) {
    let call = &journal.state().calls[id];
    let has_failed = matches!(&call.phase, Phase::Failed(error) if error.kind != ErrorKind::Denied);
    let fallback = action.fallback.as_ref().and_then(|name| journal.catalog.action(name));
    let Some(fallback) = fallback.filter(|_| has_failed && !call.proposal.by.is_correction()) else { return };
    let mut args = chosen(fallback, &call.args);
    for (name, value) in &mut args {
        match fallback.param(name).map(|param| param.field.ty.conform(value)) {
            Some(Ok(typed)) => *value = typed,
            _ => return,
        }
    }
    journal.propose_after(id, fallback, args.into(), Chooser::Fallback(id));
}

/// A call that is not even tried, since its fallback can stand in.
pub(crate) fn pass_over(journal: &mut Journal, id: CallId, action: &Action, why: &str) {
    conclude(journal, id, action, Outcome::turned_away(ErrorKind::Unavailable, why));
    fall_back(journal, id, action);
}

/// A call that admission will not let out, or not again.
pub(crate) fn refuse(
    journal: &mut Journal,
    id: CallId,
    args: Value,
    (refusal, findings): (Refusal, Vec<Finding>),
    behind: Vec<FactRef>,
) {
    let why = format!("it cannot be sent again: {}", belay_ir::text::list(&findings, 8));
    let event = Event::Refused { call: id, args, refusal, findings, behind };
    close(journal, id, CallError::new(ErrorKind::Denied, why), event);
}

/// A call that is no longer wanted.
pub(crate) fn abandon(journal: &mut Journal, id: CallId, why: &str) {
    // Nothing in a sub-agent has an effect but its own calls.
    if journal.state().subs.get(&id).is_some_and(|sub| !sub.has_written()) {
        disprove(journal, id);
    }
    close(journal, id, CallError::new(ErrorKind::Failed, why), Event::Dropped { call: id, why: why.into() });
}

/// A call whose reply was lost with the process that waited for it.
pub(crate) fn lost_in_flight(journal: &mut Journal, id: CallId, action: &Action, why: &str) {
    let error = CallError::new(ErrorKind::Unavailable, why);
    match action.is_repeatable() {
        true => journal.emit(Event::Retrying { call: id, error, at: journal.state().now }),
        false => journal.emit(Event::OutcomeUnknown { call: id, error }),
    }
}

/// A person has looked, and no attempt had any effect. It is sent again, unless a fact behind it was corrected.
pub(crate) fn did_not_happen(journal: &mut Journal, id: CallId) {
    journal.emit(Event::Disproved { call: id, by_person: true });
    if journal.state().is_session {
        return abandon(journal, id, "a person says that it did not happen");
    }
    if journal.state().recovery.writes_to_review.contains(&id) {
        return abandon(journal, id, OUTDATED);
    }
    let error = CallError::new(ErrorKind::Failed, "a person says that it did not happen");
    journal.emit(Event::Retrying { call: id, error, at: journal.state().now });
}

pub(crate) const OUTDATED: &str = "a fact that it rested on was corrected first";
