//! The fold over corrections: what each takes back, and which calls it puts in question.

use std::collections::BTreeSet;

use belay_ir::{Condition, FactRef, Name};

use crate::error::Inconsistency;
use crate::fold::evidence;
use crate::log::{Alarm, CallId, CauseKind, Chooser, Event, Observed, Remedy, Rollback};
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::effect::Effect;
use crate::state::facts::{Flaw, Seen};
use crate::state::paths::{Failure, Lasts, write_identity};
use crate::state::plan::{Made, Replanning, Trial};
use crate::state::transcript::Turn;
use crate::state::view::View;

pub(super) fn apply(state: &mut State, event: &Event) -> Result<(), Inconsistency> {
    if let Some(stray) = calls_named(event).into_iter().find(|call| state.calls.get(*call).is_none()) {
        return Err(Inconsistency::NoSuchCall(stray));
    }
    let recovery = &mut state.recovery;
    match event {
        Event::ReplanBegan { alarm, rung, scope, probe } => {
            recovery.replanning = Some(Replanning { alarm: alarm.clone(), rung: *rung, scope: *scope, probe: *probe });
            state.own_spending.replans += 1;
        }
        Event::RungSpent { signature, rung, .. } => {
            recovery.use_rung(signature, *rung, u32::MAX);
            recovery.replanning = None;
        }
        Event::Corrected { alarm, rung, remedy } => corrected(state, alarm, *rung, remedy),
        Event::Probing { call, action } => match (&mut recovery.trial, call.zip(action.clone())) {
            (Some(trial), probe @ Some(_)) => trial.probe = probe,
            _ => recovery.trial = None,
        },
        Event::WritesReviewed { undo, standing } => {
            recovery.standing.retain(|id| !recovery.writes_to_review.contains(id));
            recovery.writes_to_review.clear();
            recovery.undo.extend(undo);
            recovery.standing.extend(standing);
        }
        Event::ReadsReviewed { kept, reopened } => {
            recovery.reads_to_review.retain(|id| !kept.contains(id) && !reopened.contains(id));
            for id in reopened {
                reopen(state, *id);
            }
        }
        Event::UndoneByHand { call } => undone(state, *call),
        Event::Restored { call } => {
            recovery.to_restore.remove(call);
            evidence::restore(state, *call);
        }
        _ => {}
    }
    Ok(())
}

fn calls_named(event: &Event) -> Vec<CallId> {
    let mut named = Vec::new();
    match event {
        Event::Corrected { alarm, remedy, .. } => {
            named.extend(alarm.call);
            match remedy {
                Remedy::Rollback(rollback) | Remedy::Replan { retracted: Some(rollback), .. } => {
                    named.extend(rollback.undo.iter().chain(&rollback.standing).chain(&rollback.cause.call));
                }
                Remedy::Retry { call } => named.push(*call),
                _ => {}
            }
        }
        Event::ReplanBegan { alarm, .. } => named.extend(alarm.call),
        Event::WritesReviewed { undo, standing } => named.extend(undo.iter().chain(standing)),
        Event::ReadsReviewed { kept, reopened } => named.extend(kept.iter().chain(reopened)),
        Event::UndoneByHand { call } | Event::Restored { call } => named.push(*call),
        _ => {}
    }
    named
}

pub(super) fn failure(state: &State, reason: String, behind: Seen, lasts: Lasts, call: CallId) -> Failure {
    Failure { reason, behind, lasts, call: Some(call), writes: state.calls.writes, turn: state.person.turn }
}

fn corrected(state: &mut State, alarm: &Alarm, rung: usize, remedy: &Remedy) {
    let is_false = |criterion: &&Condition| View::of(state).truth(&criterion.expr) == Ok(false);
    let missed = state.agent().criteria().iter().filter(is_false).map(|criterion| criterion.name.clone()).collect();
    let recovery = &mut state.recovery;
    recovery.use_rung(&alarm.signature, rung, 1);
    if *remedy == Remedy::Tell {
        recovery.pending.retain(|pending| pending.signature != alarm.signature);
    } else {
        // A round makes one correction, for the first event that fired.
        recovery.pending.clear();
        recovery.has_corrected = true;
        recovery.wanted = None;
        let round = state.round.number;
        recovery.corrections.push(Made {
            round,
            alarm: alarm.clone(),
            remedy: remedy.clone(),
            confirmed: None,
            missed,
        });
        state.round.idle = 0;
    }
    // The model has already seen a call fail, in that call's own observation.
    if alarm.call.is_none() || *remedy != Remedy::Tell {
        state.transcript.push(Turn::Correction(Box::new((alarm.clone(), remedy.clone()))));
    }
    match remedy {
        Remedy::Rollback(rollback) => roll_back(state, alarm, rollback),
        Remedy::Replan { retracted, .. } => {
            if let Some(rollback) = retracted {
                roll_back(state, alarm, rollback);
            }
            replanned(state, alarm);
        }
        Remedy::Clarify { question } => state.person.question = Some(question.clone()),
        Remedy::Tell | Remedy::Retry { .. } | Remedy::Interrupt => {}
    }
}

fn replanned(state: &mut State, alarm: &Alarm) {
    let on_trial = state.recovery.replanning.take().filter(|replanning| replanning.probe);
    state.recovery.trial = on_trial.map(|replanning| Trial { replanning, probe: None });
    // When the user changes something, the plan has not failed.
    if let Some(plan) = state.plan.current.as_ref().filter(|_| !alarm.is_users_change()) {
        state.plan.failed.insert(plan.shape());
        state.plan.skipped.extend(plan.template());
    }
}

fn roll_back(state: &mut State, alarm: &Alarm, rollback: &Rollback) {
    let cause = &rollback.cause;
    match (cause.kind, cause.call) {
        (CauseKind::Reading, call) => state.recovery.reread.extend(call),
        (CauseKind::Uncollected, _) | (_, None) => {
            state.recovery.sought.insert(cause.fact.clone());
            state.recovery.wanted = Some(cause.clone());
            // The call that failed for want of it opens again once it is known.
            if let Some(id) = alarm.call {
                let (action, args) = (state.calls[id].proposal.action.clone(), state.calls[id].args.clone());
                for failure in &mut state.calls.tried_mut(&action).path(&args).failures {
                    failure.behind.push((cause.fact.clone(), None));
                }
            }
        }
        (CauseKind::Choice | CauseKind::Source, Some(id)) => {
            let reason = format!("it led to {}: {}", alarm.title(), alarm.message);
            let failure = failure(state, reason, state.facts.see(&rollback.behind), Lasts::Retracted, id);
            let args = state.calls[id].args.clone();
            let path = state.calls.tried_mut(&cause.action).failing(&args);
            path.failures.push(failure);
            if !rollback.undo.contains(&id) {
                path.done = None;
            }
            state.recovery.undo.extend(&rollback.undo);
            state.recovery.standing.extend(&rollback.standing);
            state.recovery.retracting = Some(id);
            retract_if_undone(state);
        }
    }
}

/// An `undo` may need the facts that are about to go, so they go last.
fn retract_if_undone(state: &mut State) {
    if state.recovery.undo.is_empty()
        && let Some(id) = state.recovery.retracting.take()
    {
        take_facts_back(state, id);
    }
}

fn take_facts_back(state: &mut State, id: CallId) {
    state.recovery.refutations += 1;
    for fact in state.facts_from(id) {
        evidence::mark(state, &fact, &Flaw::Refuted);
    }
}

pub(super) fn undone(state: &mut State, id: CallId) {
    let recovery = &mut state.recovery;
    recovery.undo.retain(|queued| *queued != id);
    recovery.standing.remove(&id);
    recovery.writes_to_review.remove(&id);
    recovery.undo_failed = None;
    if !state.calls[id].replaced.is_empty() {
        recovery.to_restore.insert(id);
    }
    state.calls[id].phase = Phase::Undone;
    super::books::rebook(state, id);
    let (name, args) = (state.calls[id].proposal.action.clone(), state.calls[id].args.clone());
    let tried = state.calls.tried_mut(&name);
    tried.successes = tried.successes.saturating_sub(1);
    tried.path(&args).done = None;
    if let Some(action) = state.catalog.action(&name) {
        tried.made.remove(&write_identity(action, &args));
    }
    take_facts_back(state, id);
    retract_if_undone(state);
}

/// Takes back a read that would now go otherwise.
fn reopen(state: &mut State, id: CallId) {
    discard(state, &state.facts_from(id));
    let (action, args) = (state.calls[id].proposal.action.clone(), state.calls[id].args.clone());
    state.calls.tried_mut(&action).path(&args).done = None;
    state.transcript.push(Turn::Reopened(id));
    state.round.note_progress();
}

/// These facts are wrong, and are to be had again.
pub(super) fn discard(state: &mut State, facts: &[FactRef]) {
    refute(state, facts.to_vec());
    for fact in facts {
        evidence::mark(state, fact, &Flaw::Refuted);
    }
}

/// These facts are about to be shown wrong.
pub(super) fn refute(state: &mut State, facts: Vec<FactRef>) {
    reopen_for_review(state, facts);
    state.recovery.refutations += 1;
}

/// Puts in question each call that was admitted on these facts, or on anything that rests on them.
pub(super) fn reopen_for_review(state: &mut State, facts: Vec<FactRef>) {
    let affected = state.facts.downstream(facts, true);
    let reached = |grounds: &mut dyn Iterator<Item = &FactRef>| -> BTreeSet<FactRef> {
        grounds.filter(|ground| affected.iter().any(|fact| fact.overlaps(ground))).cloned().collect()
    };
    let is_under_way = |id: &CallId| {
        let call = &state.calls[*id];
        !call.proposal.by.is_undo() && (call.phase == Phase::Delegated || call.effect != Effect::NotSent)
    };
    let writes: Vec<CallId> =
        state.writes_made().chain(state.calls.open.iter().copied().filter(is_under_way)).collect();
    for id in writes {
        let corrected = reached(&mut state.calls[id].saw().map(|(fact, _)| fact));
        if !corrected.is_empty() {
            state.calls[id].corrected.extend(corrected);
            state.recovery.writes_to_review.insert(id);
        }
    }
    let sources = state.facts.iter().filter(|(_, entry)| !entry.written).filter_map(|(_, entry)| entry.source.call());
    let in_flight = state.calls.open.iter().copied().filter(|id| state.calls[*id].effect == Effect::NotSent);
    for id in sources.chain(in_flight).collect::<BTreeSet<_>>() {
        let call = &state.calls[id];
        let refusals = call.passed_over.iter().flat_map(|other| &state.calls[*other].grounds.guards);
        let corrected = reached(&mut call.grounds.guards.iter().chain(refusals));
        if !corrected.is_empty() {
            state.calls[id].corrected.extend(corrected);
            state.recovery.reads_to_review.insert(id);
        }
    }
}

/// The user may have taken back the change that undos are queued for, so those not begun are reviewed again.
pub(super) fn review_undos_again(state: &mut State) {
    let has_begun = state.calls.open.iter().any(|id| state.calls[*id].proposal.by.is_undo());
    let recovery = &mut state.recovery;
    if recovery.retracting.is_none() && !recovery.undo.is_empty() {
        recovery.writes_to_review.extend(recovery.undo.drain(usize::from(has_begun)..));
        recovery.undo_failed = None;
    }
}

/// A second reading that differs from the first shows the first to have been the cause.
pub(super) fn compare_readings(state: &mut State, observed: &Observed) {
    let differing =
        observed.facts.iter().filter(|new| state.facts.get(&new.fact).is_some_and(|old| old.value != new.value));
    let wrong: Vec<FactRef> = differing.map(|new| new.fact.clone()).collect();
    if wrong.is_empty() {
        return;
    }
    if let Some(made) = state.recovery.corrections.last_mut() {
        made.confirmed = Some(true);
    }
    refute(state, wrong);
}

/// What the end of a call means for the correction that made it.
pub(super) fn call_closed(state: &mut State, id: CallId) {
    let call = &state.calls[id];
    if call.effect != Effect::Happened {
        state.recovery.writes_to_review.remove(&id);
    }
    let problem = match &call.phase {
        Phase::Failed(error) => Some(error.to_string()),
        Phase::Refused(_, reason) => Some(reason.clone()),
        Phase::Dropped => Some("it was not made".into()),
        _ => None,
    };
    match state.calls.first_chooser(id) {
        Chooser::Retry(_) => state.recovery.has_corrected = false,
        // It was dropped because the user changed something, and is proposed again if it is still due.
        Chooser::Undo(_) if call.phase == Phase::Dropped => {}
        Chooser::Undo(_) => {
            state.recovery.undo_failed = problem.map(|problem| format!("{} failed: {problem}", state.title(id)));
        }
        Chooser::Reread(_) => reread_closed(state, id),
        Chooser::Probe => {
            let trial = state.recovery.trial.take();
            if let (Some(problem), Some(Trial { replanning, probe: Some((_, action)) })) = (problem, trial) {
                let reason = format!("its probe {} failed: {problem}", state.title(id));
                cancel_plan(state, replanning, &action, reason, id);
            }
        }
        _ => {}
    }
}

fn reread_closed(state: &mut State, id: CallId) {
    let recovery = &mut state.recovery;
    recovery.reread.insert(id);
    recovery.has_corrected = false;
    // It was right after all, so the failure still needs a cause.
    if let Some(made) = recovery.corrections.last_mut().filter(|made| made.confirmed.is_none()) {
        made.confirmed = Some(false);
        if made.alarm.fires_once() {
            recovery.pending.push(made.alarm.clone());
        }
    }
}

fn cancel_plan(state: &mut State, replanning: Replanning, action: &Name, reason: String, probe: CallId) {
    let message = format!("{}; then {action} was ruled out: {reason}", replanning.alarm.message);
    let behind = state.facts.see(state.calls[probe].grounds.read());
    let failure = failure(state, reason, behind, Lasts::UntilWrite, probe);
    state.calls.tried_mut(action).barred = Some(failure);
    state.plan.failed.extend(state.plan.current.as_ref().map(|plan| plan.shape()));
    let recovery = &mut state.recovery;
    recovery.used.remove(&(replanning.alarm.signature.clone(), replanning.rung));
    recovery.has_corrected = false;
    recovery.pending.push(Alarm { message, ..replanning.alarm });
}
