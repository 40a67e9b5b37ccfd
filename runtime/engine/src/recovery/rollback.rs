//! `rollback`: picks the root cause, and works out what goes with it and what stays.

use std::collections::BTreeSet;

use belay_ir::{FactRef, Name, Purpose};

use crate::journal::{Flow, Journal};
use crate::log::{Alarm, CallId, Cause, CauseKind, Chooser, Picker, Remedy, Rollback, Task};
use crate::query::checkpoints::is_before;
use crate::query::examine::chosen;
use crate::recovery::causes::Trail;
use crate::recovery::rung::Rung;
use crate::recovery::undo::{split_by_undo, writes_following};
use crate::replies::{Complaint, Diagnosis};
use crate::state::State;

/// The most causes that a model is asked to choose among.
const MOST_SUSPECTS: usize = 16;

pub(super) fn trail(journal: &Journal, alarm: &Alarm) -> Trail {
    Trail::back_from(journal.state(), alarm, journal.has_model(Purpose::Decide))
}

/// `to` is the checkpoint that it may not go back beyond.
pub(super) fn start(journal: &mut Journal, rung: Rung, to: Option<&Name>) -> Option<Flow> {
    let state = journal.state();
    if to.is_some_and(|name| !state.plan.passed.contains_key(name)) {
        return None;
    }
    let trail = trail(journal, rung.alarm);
    let in_reach = |cause: &&Cause| cause.call.zip(to).is_none_or(|(call, name)| !is_before(state, call, name));
    let case = state.plan.experience.cases.get(&rung.alarm.kind_of_failure());
    let cured_before =
        |cause: &&Cause| case.is_some_and(|case| case.fact == cause.fact.name && case.action == cause.action);
    let (cause, by) = match trail.causes().filter(in_reach).find(cured_before) {
        Some(cause) => (cause, Picker::Case),
        None if trail.tied > 1 && to.is_none() && journal.has_model(Purpose::Diagnose) => {
            let causes = trail.causes().take(trail.tied.min(MOST_SUSPECTS)).cloned().collect();
            return Some(journal.want(Task::Diagnose {
                alarm: rung.alarm.clone().into(),
                rung: rung.position,
                causes,
            }));
        }
        None => (trail.causes().find(in_reach)?, Picker::Code),
    };
    let rollback = plan(state, &trail, cause, by, to);
    Some(go_back(journal, rung, rollback))
}

/// Without a model's answer the nearest cause is taken.
pub(crate) fn diagnosed(
    journal: &mut Journal,
    rung: Rung,
    causes: &[Cause],
    diagnosis: Option<Diagnosis>,
) -> Result<(), Complaint> {
    let (cause, by) = match diagnosis {
        Some(diagnosis) => (causes.iter().find(|cause| cause.fact.to_string() == diagnosis.cause.0), Picker::Model),
        None => (causes.first(), Picker::Code),
    };
    let rollback = plan(journal.state(), &trail(journal, rung.alarm), cause.ok_or(Complaint::UnknownCause)?, by, None);
    go_back(journal, rung, rollback);
    Ok(())
}

fn go_back(journal: &mut Journal, rung: Rung, rollback: Rollback) -> Flow {
    let reading = rollback.cause.call.filter(|_| rollback.cause.kind == CauseKind::Reading);
    let flow = rung.apply(journal, Remedy::Rollback(rollback.into()));
    if let Some(call) = reading
        && let Some(action) = journal.action_of(call)
    {
        let args = chosen(action, &journal.state().calls[call].args);
        journal.propose_after(call, action, args.into(), Chooser::Reread(call));
    }
    flow
}

/// `to` a checkpoint undoes every write since it, not only those that follow from the cause.
pub(super) fn plan(state: &State, trail: &Trail, cause: &Cause, by: Picker, to: Option<&Name>) -> Rollback {
    let resting_on = |calls: &[CallId], through_writes| {
        state.facts.downstream(calls.iter().flat_map(|call| state.facts_from(*call)), through_writes)
    };
    let is_reading = cause.kind == CauseKind::Reading;
    let mut affected = resting_on(cause.call.as_slice(), is_reading);
    let mut writes = Vec::new();
    if let Some(call) = cause.call.filter(|_| !is_reading) {
        writes = writes_following(state, call, &mut affected, |id| to.is_some_and(|name| !is_before(state, id, name)));
    }
    let (undo, standing) = split_by_undo(state, writes);
    // These are neither redone nor independent of the cause.
    let stays = resting_on(&standing, true);

    let (mut kept, mut redone) = (BTreeSet::new(), BTreeSet::new());
    for (fact, _) in
        state.facts.iter().filter(|(fact, entry)| entry.is_usable() && state.agent().facts.contains_key(&fact.name))
    {
        if affected.contains(fact) {
            redone.insert(fact.name.clone());
        } else if !stays.contains(fact) {
            kept.insert(fact.name.clone());
        }
    }
    let settled = resting_on(&trail.exhausted, true);
    let is_independent = |fact: &&FactRef| !affected.iter().chain(&settled).any(|other| other.overlaps(fact));
    let passed =
        state.plan.passed.iter().filter(|(name, _)| cause.call.is_some_and(|call| !is_before(state, call, name)));
    let last_passed = passed.max_by_key(|(_, passed)| passed.calls).map(|(name, _)| name);
    Rollback {
        cause: cause.clone(),
        by,
        restored: to.or(last_passed).cloned(),
        kept: kept.into_iter().collect(),
        redone: redone.into_iter().collect(),
        undo,
        standing,
        behind: trail.upstream.iter().filter(is_independent).cloned().collect(),
    }
}
