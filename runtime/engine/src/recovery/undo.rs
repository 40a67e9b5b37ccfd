//! Writes whose grounds have gone: each is undone by its `undo`, or reported as standing.

use std::collections::BTreeSet;

use belay_ir::{Action, FactRef, Type, Value, text};

use crate::journal::{Flow, Journal};
use crate::log::{CallId, Chooser};
use crate::state::State;

pub(super) fn has_undo(state: &State, id: CallId) -> bool {
    state.action_of(id).is_some_and(|action| action.undo.is_some())
}

/// Those that can be undone, the latest first, and those that cannot.
pub(super) fn split_by_undo(state: &State, writes: Vec<CallId>) -> (Vec<CallId>, Vec<CallId>) {
    writes.into_iter().rev().partition(|id| has_undo(state, *id))
}

/// The writes that follow from a call, itself included. What undoing them takes away is added to `affected`.
pub(super) fn writes_following(
    state: &State,
    cause: CallId,
    affected: &mut BTreeSet<FactRef>,
    also: impl Fn(CallId) -> bool,
) -> Vec<CallId> {
    let first_step = state.calls[cause].proposal.step.as_ref();
    let later_steps = state.plan.steps_from(first_step);
    let mut writes = Vec::new();
    for id in state.writes_made() {
        let (call, proposal) = (&state.calls[id], &state.calls[id].proposal);
        let rests_on = |fact: &FactRef| {
            call.saw().any(|(ground, _)| ground.overlaps(fact))
                || (fact.key.is_none() && state.catalog.mentions(&proposal.action).contains(&fact.name))
        };
        let is_in_later_step =
            proposal.step.as_ref().is_some_and(|step| Some(step) != first_step && later_steps.contains(step));
        // A model saw every fact when it filled in the arguments, whatever it cited.
        let is_models_choice = matches!(state.calls.first_chooser(id), Chooser::Model(_))
            && state.action_of(id).is_some_and(|action| !action.is_closed());
        let follows = id > cause && (is_in_later_step || is_models_choice || affected.iter().any(rests_on));
        if id == cause || follows || also(id) {
            if has_undo(state, id) {
                affected.extend(state.facts.downstream(state.facts_from(id), false));
            }
            writes.push(id);
        }
    }
    writes
}

/// One `undo` at a time, admitted like any call. The first that fails stops the run.
pub(crate) fn next(journal: &mut Journal) -> Option<Flow> {
    let (state, recovery) = (journal.state(), &journal.state().recovery);
    let write = *recovery.undo.front()?;
    let problem = match (&recovery.undo_failed, undo_of(journal, write)) {
        (Some(problem), _) => problem.clone(),
        (None, None) => format!("the arguments to undo {} are not known", state.title(write)),
        (None, Some((action, args))) => {
            journal.propose_after(write, action, args, Chooser::Undo(write));
            return Some(Flow::Again);
        }
    };
    let standing = text::list(recovery.undo.iter().chain(&recovery.standing).map(|id| state.title(*id)), 16);
    Some(journal.interrupt(format!("an undo failed ({problem}). These writes still stand: {standing}")))
}

fn undo_of<'a>(journal: &Journal<'a>, write: CallId) -> Option<(&'a Action, Value)> {
    let action = journal.catalog.action(&journal.action_of(write)?.undo.as_ref()?.action)?;
    let args = journal.state().calls[write].undo.as_ref()?;
    let given = action.params.iter().filter(|param| args.get(&param.field.name).is_some());
    let args = Type::Record(given.map(|param| param.field.clone()).collect()).conform(args).ok()?;
    Some((action, args))
}
