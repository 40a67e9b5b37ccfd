//! A call that is made elsewhere, as a log or a session tells of it.

use belay_ir::{Action, Map, Value, Via};
use serde_json::Value as Json;

use crate::effects::Outcome;
use crate::input::Reply;
use crate::intake::arguments;
use crate::log::{CallError, CallId, ErrorKind};
use crate::query::examine::{chosen, filled};
use crate::state::State;
use crate::state::calls::Phase;

/// With what is wrong with their form.
pub(crate) fn read_arguments(action: &Action, sent: &Result<Json, serde_json::Error>) -> (Map, Option<String>) {
    match sent {
        Ok(json) => arguments::recorded(action, &Value::from_tagged_json(json)),
        Err(problem) => (Map::new(), Some(format!("the arguments are not valid JSON: {problem}"))),
    }
}

/// Nobody says what its status was, so one stands in that agrees about success.
pub(crate) fn reply(action: &Action, raw: &str, failed: bool) -> Reply {
    let status = match (&action.via, failed) {
        (Via::Http { .. }, true) => 409,
        (Via::Http { .. }, false) => 200,
        _ => failed.into(),
    };
    Reply { raw: raw.into(), status, failed, ..Reply::default() }
}

/// The unfinished call whose next page these arguments ask for.
pub(crate) fn list_with_page(state: &State, action: &Action, args: &Map) -> Option<CallId> {
    let param = action.pages.as_ref()?.param()?;
    state.calls.open.iter().rev().copied().find(|id| {
        let (call, sent) = (&state.calls[*id], Value::from(args.clone()));
        let wanted = call.request_args(action);
        matches!(call.phase, Phase::Due(_))
            && call.proposal.action == action.name
            && args.contains_key(param)
            && args.iter().all(|(name, value)| wanted.get(name) == Some(value))
            && chosen(action, &sent) == chosen(action, &call.args)
    })
}

/// Whoever makes the calls also turns the pages and polls. Gives the outcome that may be kept, and why a list is of no use.
pub(crate) fn if_whole(state: &State, id: CallId, action: &Action, outcome: Outcome) -> (Outcome, Option<String>) {
    let lost = |why: &str| Outcome::Lost(CallError::new(ErrorKind::Failed, why));
    match outcome {
        Outcome::Succeeded(_) | Outcome::Held(_) | Outcome::Unfinished(_)
            if let Some(why) = stray(state, id, action) =>
        {
            (lost(why), Some(why.into()))
        }
        Outcome::Unfinished(_) if action.pages.is_none() => (lost("it is not what the poll waits for"), None),
        outcome => (outcome, None),
    }
}

/// Why a page cannot be part of a whole list.
fn stray(state: &State, id: CallId, action: &Action) -> Option<&'static str> {
    let args = &state.calls[id].args;
    match action.pages.as_ref()?.param() {
        None => Some("its `Link` header was not given, so the list may not be whole"),
        Some(param) => {
            let first = filled(state, action, &chosen(action, args));
            let is_later = args.get(param).is_some_and(|page| Some(page) != first.get(param));
            is_later.then_some("the page before it is missing, so the list is not whole")
        }
    }
}
