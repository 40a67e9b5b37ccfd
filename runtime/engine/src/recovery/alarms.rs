//! The events that have fired, in order of priority.

use std::collections::BTreeSet;

use belay_ir::{Condition, Due, FactRef, Signal, Trigger, text};

use crate::log::Alarm;
use crate::query::findings::open_inquiry;
use crate::query::needs::Weighed;
use crate::query::progress::Progress;
use crate::query::shortfall::shortfall;
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::view::View;

const DEFAULT_IDLE_ROUNDS: u32 = 3;

/// `refused_finish` is the `finish` gate's refusal, if there was one.
pub(crate) fn fired(state: &State, refused_finish: Option<Alarm>) -> Vec<Alarm> {
    let standing = Standing::of(state);
    let mut alarms: Vec<Alarm> = state.recovery.pending.iter().cloned().chain(refused_finish).collect();
    for checked in Progress::toward(state, &standing.needs).checkpoints.iter().filter(|each| !each.failed.is_empty()) {
        let alarm =
            Alarm::new(Signal::CheckpointFailed, Some(&checked.checkpoint.name), text::list(&checked.failed, 8));
        let mut alarm = tied_to_values(state, alarm, &checked.needs.read);
        if let Due::AfterStep(step) = &checked.checkpoint.due {
            alarm.step = Some(step.clone());
        }
        alarms.push(alarm);
    }
    // A constraint that the user has just added is a change of plan, not a violation.
    if !alarms.iter().any(|alarm| alarm.signal == Signal::ConstraintAdded) {
        for (condition, weighed) in &standing.hard {
            alarms.extend(if_broken(state, Signal::ConstraintViolated, condition, weighed));
        }
    }
    for assumption in &state.agent().assumptions {
        let weighed = Weighed::of(View::of(state), &assumption.expr);
        if weighed.truth == Ok(false) {
            alarms.extend(if_broken(state, Signal::AssumptionBroken, assumption, &weighed));
        }
    }
    // More entries of a keyed fact may yet make a criterion true, so that is still a gap.
    if !standing.criteria.iter().any(|(_, weighed)| weighed.needs.wants_work()) {
        for (criterion, weighed) in &standing.criteria {
            alarms.extend(if_broken(state, Signal::GoalMissed, criterion, weighed));
        }
    }
    if let Some(rounds) = stall(state) {
        let alarm = Alarm::new(Signal::NoProgress, None, format!("{rounds} rounds brought nothing new"));
        let step = state.round.steps.first().cloned();
        alarms.push(Alarm { step, ..alarm }.signed(format!("{rounds} {}", state.round.advances)));
    }
    alarms.sort_by_key(|alarm| alarm.signal);
    alarms
}

/// After how many rounds without progress a trigger fires.
pub(super) fn idle_rounds(trigger: &Trigger) -> u32 {
    trigger.rounds.unwrap_or(DEFAULT_IDLE_ROUNDS)
}

/// The most such rounds that have passed. The solver's search ends by itself, so only a trigger cuts it short.
pub(super) fn stall(state: &State) -> Option<u32> {
    let triggers = state.agent().triggers.iter().filter(|trigger| trigger.signal == Signal::NoProgress);
    let mut limits: Vec<u32> = triggers.map(idle_rounds).collect();
    // An open question counts the rounds that bring no evidence.
    if limits.is_empty() && state.round.by_model && open_inquiry(state).is_none() {
        limits.push(DEFAULT_IDLE_ROUNDS);
    }
    limits.into_iter().filter(|rounds| state.round.idle >= *rounds).max()
}

fn if_broken(state: &State, signal: Signal, condition: &Condition, weighed: &Weighed) -> Option<Alarm> {
    if !weighed.is_broken() {
        return None;
    }
    let view = View::of(state);
    let message = [vec![weighed.complaint(view, condition)], shortfall(view, &condition.expr)].concat().join("; ");
    Some(tied_to_values(state, Alarm::new(signal, Some(&condition.name), message), &weighed.needs.read))
}

/// Ties a failed check to the values that it read, and to the step that gave the latest of them.
fn tied_to_values(state: &State, alarm: Alarm, read: &BTreeSet<FactRef>) -> Alarm {
    let facts: Vec<FactRef> = read.iter().cloned().collect();
    let step = state.facts.sources(&facts).max().and_then(|id| state.calls[id].proposal.step.clone());
    let values = facts.iter().map(|fact| format!("{fact}={}", state.facts.value(fact).unwrap_or_default()));
    let occurrence = Vec::from_iter(values).join(" ");
    Alarm { step, facts, ..alarm }.signed(occurrence)
}
