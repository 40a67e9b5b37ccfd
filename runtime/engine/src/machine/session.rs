//! A run whose client makes its calls itself. It asks before each, and tells what came of it.
//!
//! A call that waits for approval stays proposed, and reserves nothing until its client asks for it again.

use belay_ir::{Action, Map, Value, Via, text};
use belay_policy::{Finding, Verdict};
use serde_json::Value as Json;

use crate::admission::permit::{self, Permit};
use crate::disclosure::{Audience, Disclosure};
use crate::effects;
use crate::error::BadInput;
use crate::input::{ActionError, Answer, CallEnding, Sender};
use crate::intake::recorded;
use crate::intake::results::Intake;
use crate::journal::gate::Pass;
use crate::journal::{Flow, Journal};
use crate::log::{CallError, CallId, Chooser, ErrorKind, Event, Proposal, Refusal, Status};
use crate::machine::{answers, round};
use crate::query::examine::BAD_ARGUMENTS;
use crate::query::waits::Waits;
use crate::state::State;
use crate::state::calls::Phase;

/// Beyond this many calls that wait for a person or for their client, the oldest is dropped.
const MOST_PARKED: usize = 64;

/// What the gate has said of a call or of its result, as the client's model may read it.
pub struct Answered {
    pub call: CallId,
    pub verdict: Verdict,
    /// The id of the approval that it waits for.
    pub approval: Option<String>,
    /// A person has been asked about it.
    pub waited: bool,
    pub result: Option<Value>,
}

fn begin_request(journal: &mut Journal, call: CallId) -> Result<(), BadInput> {
    let state = journal.state();
    if !(state.is_session && state.admitted && matches!(state.status, Status::Waiting | Status::Interrupted)) {
        return Err(BadInput::NoClientTurn);
    }
    journal.emit(Event::Resumed);
    journal.emit(Event::Requested { call: Some(call) });
    round::expire_facts(journal);
    Ok(())
}

pub(super) fn take_call(journal: &mut Journal, name: &str, sent: Json) -> Result<(), BadInput> {
    let (state, action) = (journal.state(), journal.catalog.action(name));
    let (args, misfit) = action.map_or((Map::new(), None), |action| recorded::read_arguments(action, &Ok(sent)));
    let earlier = action.filter(|_| misfit.is_none()).and_then(|action| asked_before(state, action, &args));
    let (args, id) = (Value::from(args), earlier.unwrap_or(state.calls.next_id()));
    let objection = match action {
        None => {
            let fix = text::suggest(name, journal.catalog.action_names()).unwrap_or_default();
            Some(Finding::new("unknown_action", format!("the agent has no such action; {fix}")))
        }
        Some(action) => misfit.map(|why| Finding::new(BAD_ARGUMENTS, why)).or_else(|| amended(state, action, &args)),
    };
    begin_request(journal, id)?;
    if earlier.is_some() {
        return Ok(());
    }
    let (number, offered) =
        (journal.state().round.number.saturating_add(1), Vec::from_iter(action.map(|one| one.name.clone())));
    journal.emit(Event::Round {
        number,
        steps: Vec::new(),
        gap: Vec::new(),
        offered,
        withheld: Vec::new(),
        as_before: 0,
        unrecalled: 0,
    });
    let oldest = parked(journal.state()).rev().nth(MOST_PARKED - 1);
    if let Some(oldest) = oldest {
        effects::abandon(journal, oldest, "too many later calls are waiting");
    }
    journal.propose(Proposal::new(&text::clip(name, 80).into(), args.clone(), Chooser::Recorded, None));
    if let Some(finding) = objection {
        effects::refuse(journal, id, args, (Refusal::Unoffered, vec![finding]), Vec::new());
    }
    Ok(())
}

fn parked(state: &State) -> impl DoubleEndedIterator<Item = CallId> {
    state.calls.open.iter().copied().filter(|id| state.calls[*id].phase == Phase::Proposed)
}

fn asked_before(state: &State, action: &Action, args: &Map) -> Option<CallId> {
    let is_same = |id: &CallId| state.calls[*id].proposal.action == action.name && state.calls[*id].arg_map() == args;
    parked(state).find(is_same).or_else(|| recorded::list_with_page(state, action, args))
}

fn amended(state: &State, action: &Action, args: &Value) -> Option<Finding> {
    let was_same =
        |id: &CallId| state.calls[*id].proposal.action == action.name && state.calls[*id].proposal.args == *args;
    let changed = parked(state).find(was_same)?;
    Some(Finding::new("amended", format!("a person has changed this call; ask for {} instead", state.title(changed))))
}

/// One that is sent again must not count as a new turn, in which a write may be repeated.
pub(super) fn take_message(journal: &mut Journal, text: String, id: Option<String>) -> Result<(), BadInput> {
    if id.as_ref().is_some_and(|id| journal.state().person.message_ids.contains(id)) {
        return Ok(());
    }
    if let Some(id) = id {
        journal.emit(Event::MessageNamed { id });
    }
    answers::hear(journal, Answer::Message(text), &Sender::default(), None)
}

/// It may be told twice, and the first telling counts.
pub(super) fn take_result(journal: &mut Journal, id: CallId, raw: &str, ending: CallEnding) -> Result<(), BadInput> {
    let call = journal.state().calls.get(id).filter(|call| call.attempts > 0).ok_or(BadInput::NotAllowed(id))?;
    let (is_awaited, args) = (call.phase == Phase::Elsewhere, call.args.clone());
    let Some(action) = journal.action_of(id).filter(|_| is_awaited) else { return Ok(()) };
    begin_request(journal, id)?;
    let mut intake = Intake { journal, id, action };
    let outcome = match ending {
        CallEnding::Succeeded if matches!(action.via, Via::Model) => intake.value(&args),
        CallEnding::Unknown if !action.is_read() => {
            let error = CallError::new(ErrorKind::Failed, text::clip(raw, 600));
            intake.reply(Err(ActionError { error, maybe_sent: true }))
        }
        _ => intake.reply(Ok(recorded::reply(action, raw, ending != CallEnding::Succeeded))),
    };
    let (outcome, _) = recorded::if_whole(journal.state(), id, action, outcome);
    effects::conclude(journal, id, action, outcome);
    if let Some(call) = undone_by(journal.state(), id) {
        journal.emit(Event::UndoneByHand { call });
    }
    Ok(())
}

/// The latest write whose declared `undo` this call has carried out.
fn undone_by(state: &State, id: CallId) -> Option<CallId> {
    let undoing = Some(&state.calls[id]).filter(|call| call.phase == Phase::Done && call.error.is_none())?;
    let is_its_undo = |action: &Action| action.undo.as_ref().is_some_and(|undo| undo.action == undoing.proposal.action);
    if !state.agent().actions.iter().any(is_its_undo) {
        return None;
    }
    (0..id).rev().find(|write| {
        let call = &state.calls[*write];
        call.phase == Phase::Done
            && state.action_of(*write).is_some_and(is_its_undo)
            && call.undo.as_ref() == Some(&undoing.args)
    })
}

pub(super) fn drive(journal: &mut Journal) -> Option<Flow> {
    let events_before = journal.state().events;
    let is_unsettled = |id: &CallId| journal.state().calls[*id].phase != Phase::Elsewhere;
    for id in Vec::from_iter(journal.state().calls.open.iter().copied().filter(is_unsettled)) {
        let (state, action) = (journal.state(), journal.action_of(id)?);
        match state.calls[id].phase.clone() {
            Phase::Proposed | Phase::Due(_) if state.requested == Some(id) => {
                drop(Permit::request(journal, id, action))
            }
            Phase::Proposed => {
                if let Some(Pass::Denied(refusal, findings)) = permit::ask_ahead(journal, id, action) {
                    let args = journal.state().calls[id].args.clone();
                    effects::refuse(journal, id, args, (refusal, findings), Vec::new());
                }
            }
            Phase::Unknown(_) => {
                let wait = journal.waits().of_call(id);
                journal.blockers.waits.extend(wait);
            }
            Phase::Held(observed) => {
                let outcome = Intake { journal, id, action }.release(*observed);
                effects::conclude(journal, id, action, outcome);
            }
            _ => {}
        }
    }
    match journal.state().events == events_before {
        true => journal.blockers.busy.then_some(Flow::Blocked),
        false => Some(Flow::Again),
    }
}

/// `None` is the call that the client last asked for.
pub(crate) fn answered(state: &State, call: Option<CallId>) -> Option<Answered> {
    let is_result = call.is_some();
    let (id, shown) = (call.or(state.last_requested)?, Disclosure::new(state, Audience::Model));
    let call = state.calls.get(id)?;
    let mut verdict = call.verdict.as_deref().cloned().unwrap_or_default();
    let waits = Waits { state, path: &[] }.approvals();
    let approval = waits.into_iter().find(|wait| wait.call_id() == Some(id)).map(|wait| wait.id);
    let mut result = call.result.as_ref().map(|result| shown.result(id, result));
    match (&call.phase, &call.error) {
        (Phase::Proposed | Phase::Due(_) | Phase::Held(_), _) if approval.is_some() && !verdict.ask.is_empty() => {}
        _ if !verdict.deny.is_empty() => {}
        (Phase::Elsewhere | Phase::Done | Phase::Undone, None) => verdict.ask.clear(),
        (Phase::Unknown(error), _) => {
            let words = format!("it may or may not have taken effect: {}", shown.text_about(Some(id), &error.message));
            (verdict, result) = (Verdict::default(), Some(words.as_str().into()));
        }
        (Phase::Due(_), None) if is_result && approval.is_none() => verdict.ask.clear(),
        (_, Some(error)) if matches!(error.kind, ErrorKind::BadResult | ErrorKind::Denied) => {
            verdict.deny.push(Finding::new(error.kind.name(), &error.message));
        }
        // The text of a failure has passed the `result` gate, or has been left out.
        (_, Some(error)) => {
            (verdict, result) = (Verdict::default(), Some(shown.text_about(Some(id), &error.message).as_str().into()));
        }
        _ => {
            let why = state.ending.reason.as_deref().unwrap_or("it could not be decided; ask again");
            verdict.deny.push(Finding::new("undecided", why));
        }
    }
    for finding in verdict.deny.iter_mut().chain(&mut verdict.ask).chain(&mut verdict.warn) {
        // A rule that gives only a string is named by it.
        finding.rule = shown.text_about(Some(id), &finding.rule);
        finding.message = shown.text_about(Some(id), &finding.message);
    }
    Some(Answered { call: id, verdict, approval, waited: state.person.was_asked_about(id), result })
}
