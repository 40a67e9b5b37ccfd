//! The repeat guard: a write that stands, or may, is not made a second time.

use std::iter::successors;

use belay_ir::{Action, Value};
use belay_policy::{Finding, Party};

use crate::log::{CallId, Chooser};
use crate::query::attempts::Attempts;
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::calls::{Call, Phase};
use crate::state::paths::{Lasts, write_identity};

const RULE: &str = "repeated";

pub(super) fn objection(state: &State, action: &Action, args: &Value) -> Option<Finding> {
    if action.is_read() {
        return None;
    }
    if is_forbidden(state, action, args) {
        return Some(Finding::new(RULE, "this write was already made, and is not made twice"));
    }
    let is_lost = |call: CallId| state.calls[call].proposal.action == action.name;
    let lost = Attempts::of(state, &action.name).barred().filter(|failure| failure.call.is_some_and(is_lost));
    lost.map(|failure| Finding::new("failed_before", &failure.reason)).or_else(|| after_success(state, action))
}

/// The same write again, unless the goal itself counts calls to it and wants more.
pub(super) fn is_forbidden(state: &State, action: &Action, args: &Value) -> bool {
    is_repeat(state, action, args) && !is_wanted_again(state, action)
}

fn is_wanted_again(state: &State, action: &Action) -> bool {
    Standing::of(state).needs.calls.contains(&action.name)
}

pub(crate) fn is_repeat(state: &State, action: &Action, args: &Value) -> bool {
    earlier(state, action, args).into_iter().any(|call| !may_be_overwritten(state, action, call))
}

/// Setting A, then B, then A may be meant. Paying A, then B, then A looks the same, so the user is asked.
pub(super) fn question(state: &State, action: &Action, args: &Value) -> Option<Finding> {
    let is_in_doubt = !earlier(state, action, args).is_empty() && !is_wanted_again(state, action);
    is_in_doubt.then(|| Finding { of: Some(Party::User), ..Finding::new(RULE, "this write was made once already") })
}

fn may_be_overwritten(state: &State, action: &Action, earlier: &Call) -> bool {
    action.idempotent && earlier.phase == Phase::Done && earlier.writes != state.calls.writes
}

/// The calls that made the same write, or may have.
fn earlier<'s>(state: &'s State, action: &Action, args: &Value) -> Vec<&'s Call> {
    if action.is_read() {
        return Vec::new();
    }
    let identity = write_identity(action, args);
    let is_same = |id: &CallId| {
        let call = &state.calls[*id];
        call.proposal.action == action.name && write_identity(action, &call.args) == identity
    };
    // A fallback makes the write that it stands in for.
    let stands_in = |id: &&CallId| stood_in_for(state, **id).any(|other| is_same(&other));
    let made_by = |action: &Action| state.calls.tried.get(&action.name).map(|tried| &tried.made);
    let fallbacks = successors(Some(action), |action| state.catalog.action(action.fallback.as_ref()?));
    let by_fallbacks =
        fallbacks.skip(1).take(state.agent().actions.len()).filter_map(made_by).flat_map(|all| all.values());
    let made = made_by(action).and_then(|all| all.get(&identity)).into_iter().chain(by_fallbacks.filter(stands_in));
    // In a conversation the user may ask for the same again.
    let this_turn = made.filter(|id| !state.is_conversation() || state.calls[**id].turn == state.person.turn);
    let unknown = state.calls.unknown.iter().filter(|id| is_same(id) || stands_in(id));
    this_turn.chain(unknown).map(|id| &state.calls[*id]).collect()
}

fn stood_in_for(state: &State, id: CallId) -> impl Iterator<Item = CallId> {
    let failed =
        |id: &CallId| if let Chooser::Fallback(other) = state.calls[*id].proposal.by { Some(other) } else { None };
    successors(failed(&id), failed)
}

/// Once the goal holds, only the `finish` gate or a checkpoint is holding the run, and another effect would not help.
pub(super) fn after_success(state: &State, action: &Action) -> Option<Finding> {
    let is_needless =
        !action.is_repeatable() && state.calls.successes(&action.name) > 0 && Standing::of(state).is_met();
    is_needless.then(|| Finding::new(RULE, "it was already done, and the goal holds"))
}

/// A run does not make a call again that has failed, while nothing has changed. This only saves it the trouble.
pub(super) fn failed_before(state: &State, id: CallId, args: &Value) -> Option<Finding> {
    let (call, by) = (&state.calls[id], state.calls[id].proposal.by);
    if call.attempts > 0 || by.is_undo() {
        return None;
    }
    let attempts = Attempts::of(state, &call.proposal.action);
    let is_deliberate = matches!(by, Chooser::Retry(_) | Chooser::Reread(_));
    // A session's client knows best whether to try again, unless a person has said no.
    if state.is_session {
        let rejection = attempts.failed(args).filter(|failure| failure.lasts == Lasts::UntilPerson)?;
        return Some(Finding::new("rejected", &rejection.reason));
    }
    // A denial is simply decided again, so that the model hears the rule's own words.
    let failed =
        attempts.failed(args).filter(|failure| !is_deliberate && !matches!(failure.lasts, Lasts::Denial { .. }));
    let reason = &attempts.barred().or(failed)?.reason;
    Some(Finding::new("failed_before", format!("this was tried and nothing has changed since: {reason}")))
}
