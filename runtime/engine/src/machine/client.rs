//! A run whose calls are picked by a client outside. Each request is a round, with the same checks as a model's.

use belay_ir::{Value, Via};

use crate::admission::offer::Narrowed;
use crate::disclosure::{Audience, Disclosure};
use crate::error::BadInput;
use crate::journal::{Flow, Journal};
use crate::log::{Chooser, ErrorKind, Event, Status, WaitKind, WaitsOn, Withheld};
use crate::machine::{decide, funnel, round};
use crate::model::{Tool, ToolCall};
use crate::prompt::tools::tool;
use crate::query::focus::Focus;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::transcript::{CallOutcome, Observation, Turn};

/// Why a client's call has no result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unserved {
    #[error("Refused: {0}")]
    Refused(String),
    #[error("It took effect, but {0}")]
    ResultLost(String),
    #[error("A person changed this call to {0}. That was made, and gave: {1}")]
    Amended(String, Value),
    #[error("Failed ({}): {}", .0.name(), .1)]
    Failed(ErrorKind, String),
    #[error("Not run: {0}")]
    NotRun(String),
    /// The run waits for a person, or has stopped.
    #[error("{0}")]
    Blocked(String),
}

pub(super) fn await_request(journal: &mut Journal) -> Option<Flow> {
    if !journal.state().has_client {
        return None;
    }
    let label = format!("r{}", journal.state().round.number);
    let wait = journal.waits().new_wait(WaitKind::Message, &label, "It is the client's turn".into(), WaitsOn::Message);
    Some(journal.wait_for(wait))
}

pub(crate) fn is_awaited(state: &State) -> bool {
    state.has_client
        && state.status == Status::Waiting
        && state.wait.as_ref().is_some_and(|wait| wait.on == WaitsOn::Message)
}

/// The client is not the user, so it is not let answer for them.
fn narrow<'a>(journal: &mut Journal<'a>) -> Narrowed<'a> {
    let mut narrowed = funnel::candidates(journal, &Focus::default());
    for asking in narrowed.candidates.extract_if(.., |candidate| matches!(candidate.action.via, Via::User(_))) {
        narrowed.withheld.push(Withheld::new(&asking.action.name, "user", "it asks a person, and none is connected"));
    }
    narrowed
}

/// Nothing is recorded here, so what has expired since is only dropped at the next request.
/// With `is_all`, it lists what is withheld too.
pub(crate) fn tools(journal: &mut Journal, is_all: bool) -> Vec<Tool> {
    if journal.state().status == Status::Failed {
        return Vec::new();
    }
    if is_all {
        let shown = Disclosure::new(journal.state(), Audience::Model);
        let actions = journal.agent().actions.iter().filter(|action| !matches!(action.via, Via::User(_)));
        return actions.map(|action| tool(shown, action, false)).collect();
    }
    let candidates = narrow(journal).candidates;
    let shown = Disclosure::new(journal.state(), Audience::Model);
    candidates.iter().map(|candidate| tool(shown, candidate.action, true)).collect()
}

pub(super) fn take_request(journal: &mut Journal, name: String, arguments: String) -> Result<(), BadInput> {
    if !is_awaited(journal.state()) {
        return Err(BadInput::NoClientTurn);
    }
    journal.emit(Event::Resumed);
    journal.emit(Event::Requested { call: None });
    round::expire_facts(journal);
    let Narrowed { candidates, withheld, .. } = narrow(journal);
    let offered: Vec<_> = candidates.iter().map(|candidate| candidate.action.name.clone()).collect();
    let number = journal.state().round.number.saturating_add(1);
    let (withheld, as_before) = journal.state().round.changes_to(&offered, withheld);
    journal.emit(Event::Round {
        number,
        steps: Vec::new(),
        gap: Vec::new(),
        offered,
        withheld,
        as_before,
        unrecalled: 0,
    });
    decide::propose(journal, Chooser::Client, &ToolCall { id: String::new(), name, arguments });
    Ok(())
}

/// The write that the last request asked for, if that had to wait for a person.
pub(crate) fn held_write(state: &State) -> Option<(String, Value)> {
    let id = state.round.first_call;
    let (call, action) = state.calls.get(id).zip(state.action_of(id))?;
    (state.person.was_asked_about(id) && !action.is_read())
        .then(|| (action.name.to_string(), call.proposal.args.clone()))
}

/// What came of the client's last request: a result for each call, or why there is none.
pub(crate) fn served(state: &State) -> Vec<Result<Value, Unserved>> {
    let shown = Disclosure::new(state, Audience::Model);
    let mut served = Vec::new();
    for Observation { call, outcome } in state.transcript.turns().flat_map(Turn::observations) {
        let was_replaced = state.calls.all[*call..].iter().any(|later| later.proposal.by == Chooser::Fallback(*call));
        if *call < state.round.first_call || was_replaced {
            continue;
        }
        let words = |why: &str| shown.text_about(Some(*call), why);
        served.push(match outcome {
            CallOutcome::Done { result, .. } if state.calls[*call].is_amended => {
                Err(Unserved::Amended(words(&state.title(*call)), shown.result(*call, result)))
            }
            CallOutcome::Done { result, .. } => Ok(shown.result(*call, result)),
            CallOutcome::Refused(why) => Err(Unserved::Refused(words(why))),
            CallOutcome::Failed(_, why) if state.calls[*call].phase == Phase::Done => {
                Err(Unserved::ResultLost(words(why)))
            }
            CallOutcome::Failed(kind, why) => Err(Unserved::Failed(*kind, words(why))),
            CallOutcome::NotRun(why) => Err(Unserved::NotRun(words(why))),
        });
    }
    served
}
