//! Open calls: which may start, and what is done with their replies.

use belay_ir::{Action, Value, Via};

use crate::admission::permit::{self, Permit};
use crate::disclosure::handles::Handles;
use crate::effects::{self, Outcome};
use crate::input::{ActionError, Reply, Ticket};
use crate::intake::results::Intake;
use crate::journal::{Flow, Journal};
use crate::log::{CallError, CallId, Chooser, ErrorKind, Event, Status, Wait, WaitKind, WaitsOn};
use crate::machine::command::Outbox;
use crate::machine::sub_agent::{self, Advance};
use crate::query::attempts::Attempts;
use crate::query::choices::Choices;
use crate::query::needs::{why_unknown, without_hidden_detail};
use crate::query::standing::Standing;
use crate::state::calls::Phase;

/// The most calls of one run that are in flight at once.
const MAX_IN_FLIGHT: usize = 16;
/// The most approvals that wait together.
const MOST_WAITING: usize = 32;

pub(super) fn drive(journal: &mut Journal, outbox: &mut Outbox, advance: Advance) -> Option<Flow> {
    let calls = &journal.state().calls;
    let mut open: Vec<CallId> = calls.open.iter().copied().collect();
    // A fallback takes the place of the call that it stands in for.
    open.sort_by_key(|id| calls.original(*id));
    let first = *open.first()?;
    let mut in_flight = open.iter().filter(|id| matches!(calls[**id].phase, Phase::InFlight)).count();
    let events_before = journal.state().events;

    // No call goes out ahead of one that must be made alone.
    let mut is_way_clear = true;
    for id in open {
        // Thousands may be waiting their turn.
        let is_queued = in_flight >= MAX_IN_FLIGHT && matches!(journal.state().calls[id].phase, Phase::Proposed);
        if is_queued && journal.blockers.waits.is_empty() {
            continue;
        }
        let action = journal.action_of(id)?;
        is_way_clear = is_way_clear && may_overlap(journal, first, id);
        let state = journal.state();
        match state.calls[id].phase.clone() {
            _ if state.events != events_before && journal.should_yield() => break,
            Phase::Due(at) if at > state.now => journal.wake_at(at),
            Phase::Proposed | Phase::Due(_) => {
                if in_flight < MAX_IN_FLIGHT && state.consult.is_none() && (id == first || is_way_clear) {
                    try_to_send(journal, outbox, id, action);
                    in_flight += usize::from(journal.state().calls[id].phase == Phase::InFlight);
                } else if waits_together(journal, id) {
                    permit::ask_ahead(journal, id, action);
                }
            }
            Phase::InFlight => journal.blockers.busy = true,
            Phase::Held(observed) => {
                let outcome = Intake { journal, id, action }.release(*observed);
                effects::settle(journal, id, action, outcome);
            }
            Phase::Delegated => sub_agent::drive(journal, outbox, id, action, advance),
            _ => {
                let wait = journal.waits().of_call(id);
                journal.blockers.waits.extend(wait);
            }
        }
    }
    Some(if journal.state().events == events_before { Flow::Blocked } else { Flow::Again })
}

/// The calls behind one that waits for approval ask for theirs at once, and are still made in their order.
fn waits_together(journal: &Journal, id: CallId) -> bool {
    let waits = &journal.blockers.waits;
    journal.state().calls[id].phase == Phase::Proposed
        && waits.len() < MOST_WAITING
        && waits.first().is_some_and(|wait| wait.kind == WaitKind::Approval)
}

/// Reads of one decision may overlap, unless a rule counts calls and so must see each end first.
fn may_overlap(journal: &Journal, first: CallId, other: CallId) -> bool {
    let calls = &journal.state().calls;
    let is_free =
        |id| journal.action_of(id).is_some_and(|action| action.is_read() && !journal.catalog.counts_calls(action));
    calls.first_chooser(first) == calls.first_chooser(other)
        && !journal.rules.reads("history")
        && is_free(first)
        && is_free(other)
}

fn try_to_send<'a>(journal: &mut Journal<'a>, outbox: &mut Outbox, id: CallId, action: &'a Action) {
    if let Some(why) = why_unwanted(journal, id) {
        return effects::abandon(journal, id, why);
    }
    if let Some(wait) = question_for_argument(journal, id, action) {
        return journal.blockers.waits.push(wait);
    }
    let Some(permit) = Permit::request(journal, id, action) else { return };
    if !outbox.send_call(journal, permit) {
        carry_out_here(journal, id, action);
    }
}

/// Later calls of a reply are not made once the goal holds, and none is made once time is up. Nor is a write that
/// has not happened sent again, if a fact behind it was corrected while it was in flight.
fn why_unwanted(journal: &Journal, id: CallId) -> Option<&'static str> {
    let (state, call) = (journal.state(), &journal.state().calls[id]);
    let by = call.proposal.by;
    let follows_another =
        matches!(by, Chooser::Model(_)) && id > state.round.first_call && state.calls[id - 1].proposal.by != by;
    if follows_another && call.attempts == 0 && Standing::of(state).is_met() {
        Some("the goal was already reached")
    } else if state.recovery.writes_to_review.contains(&id) && !call.effect.may_have_happened() {
        Some(effects::OUTDATED)
    } else if journal.time_left().0 == 0 && !by.is_undo() {
        Some("the time limit was reached")
    } else {
        None
    }
}

/// The solver asks the user for what it cannot list, and for every argument of a write.
fn question_for_argument(journal: &Journal, id: CallId, action: &Action) -> Option<Wait> {
    let (state, call) = (journal.state(), &journal.state().calls[id]);
    if call.proposal.by != Chooser::Solver {
        return None;
    }
    let param = action
        .open_params()
        .find(|param| !param.field.ty.is_optional() && call.args.get(&param.field.name).is_none())?;
    let name = &param.field.name;
    let expects = match (Handles::of(state, action, param), Choices::of(state, action).of_param(name)) {
        (Some(handles), _) => Vec::from_iter(handles.all().map(|(handle, _)| handle)).join(" | "),
        (None, Some(values)) => Vec::from_iter(values.iter().map(Value::brief)).join(" | "),
        (None, None) => param.field.ty.to_string(),
    };
    let failed = Attempts::of(state, &action.name).last_failure();
    let failed = failed.map(|failure| format!("The last try failed: {}. ", failure.reason)).unwrap_or_default();
    let about = param.field.description.as_ref().map(|text| format!(" ({text})")).unwrap_or_default();
    let prompt = format!("{failed}What is `{name}`{about} for {}?", action.name);
    let on = WaitsOn::Argument(id, name.clone());
    let wait = journal.waits().new_wait(WaitKind::Question, &format!("c{id}.{name}"), prompt, on);
    Some(Wait { expects: Some(expects), call: Some((action.name.clone(), call.args.clone())), ..wait })
}

/// The actions that need no host.
fn carry_out_here<'a>(journal: &mut Journal<'a>, id: CallId, action: &'a Action) {
    let call = &journal.state().calls[id];
    let result = match &action.via {
        Via::Eval(expr) => {
            let view = journal.view().with_args(call.arg_map());
            let (outcome, trace) = view.eval(expr);
            outcome.map_err(|unknown| why_unknown(&without_hidden_detail(view, unknown, &trace.read), &trace.missed))
        }
        Via::Model => Ok(call.args.clone()),
        Via::Agent(_) => return sub_agent::start(journal, id, action),
        _ => return,
    };
    let outcome = match result {
        Ok(value) => Intake { journal, id, action }.value(&value),
        Err(why) => Outcome::turned_away(ErrorKind::Failed, why),
    };
    effects::settle(journal, id, action, outcome);
}

pub(super) fn returned(journal: &mut Journal, ticket: &Ticket, returned: Result<Reply, ActionError>) {
    let (state, id) = (journal.state(), ticket.id);
    let Some((call, action)) = state.calls.get(id).zip(journal.action_of(id)) else { return };
    // A receipt is proof however late it comes, as from a process that was taken for dead.
    let is_receipt = !action.is_read() && returned.as_ref().is_ok_and(|reply| !reply.failed);
    let is_awaited = match call.phase {
        Phase::InFlight => true,
        Phase::Unknown(_) | Phase::Due(_) => is_receipt && state.status == Status::Running,
        _ => false,
    };
    if !is_awaited || call.attempts != ticket.attempt {
        return;
    }
    let is_cached = returned.as_ref().is_ok_and(|reply| reply.age.is_some());
    let outcome = Intake { journal, id, action }.reply(returned);
    match outcome {
        Outcome::Failed { .. } | Outcome::Unreadable(_) if is_cached => {
            let error = CallError::new(ErrorKind::BadResult, "the cached result is of no use");
            journal.emit(Event::Retrying { call: id, error, at: journal.state().now });
        }
        outcome => {
            let has_failed = matches!(&outcome, Outcome::Failed { error, .. } if error.kind.is_transient());
            effects::settle(journal, id, action, outcome);
            if let Some(breakers) = journal.context.breakers.filter(|_| !is_cached) {
                let (now, is_last) = (journal.state().now, !matches!(journal.state().calls[id].phase, Phase::Due(_)));
                breakers.with(journal.catalog.service(action), |breaker| match has_failed {
                    true => breaker.note_failure(is_last, now, None),
                    false => breaker.close(),
                });
            }
        }
    }
}
