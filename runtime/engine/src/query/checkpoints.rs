//! How checkpoints stand.

use std::collections::BTreeSet;

use belay_ir::{Checkpoint, Due};
use belay_policy::Finding;

use crate::log::CallId;
use crate::query::needs::Weighed;
use crate::query::shortfall::shortfall;
use crate::query::standing::judged_constraints;
use crate::state::State;
use crate::state::needs::Needs;
use crate::state::view::View;

/// A checkpoint's checks as things now stand.
pub(crate) struct Checked<'a> {
    pub(crate) checkpoint: &'a Checkpoint,
    /// The checks that are false. If there are any, `needs` holds only what those read.
    pub(crate) failed: Vec<Finding>,
    pub(crate) needs: Needs,
    pub(crate) passes: bool,
}

impl<'a> Checked<'a> {
    pub(crate) fn of(view: View, checkpoint: &'a Checkpoint) -> Self {
        let mut checked = Self { checkpoint, failed: Vec::new(), needs: Needs::default(), passes: true };
        let mut read_by_failed = BTreeSet::new();
        // What the user asks for now was not asked of an earlier call.
        let judged: Vec<_> = judged_constraints(view.state()).filter(|_| !view.is_hypothetical()).collect();
        for check in checkpoint.checks.iter().chain(&judged) {
            let weighed = Weighed::of(view, &check.expr);
            checked.passes &= weighed.holds();
            checked.needs.add(&weighed.needs);
            if weighed.is_broken() {
                let message = [vec![weighed.complaint(view, check)], shortfall(view, &check.expr)].concat().join("; ");
                checked.failed.push(Finding::new(&*check.name, message));
                read_by_failed.extend(weighed.needs.read);
            }
        }
        if !checked.failed.is_empty() {
            checked.needs = Needs { read: read_by_failed, ..Needs::default() };
        }
        checked
    }

    /// One that guards an action holds back only that action.
    pub(crate) fn blocks_finishing(&self) -> bool {
        match self.checkpoint.due {
            Due::AfterStep(_) => true,
            Due::EveryRounds(_) => !self.failed.is_empty(),
            Due::BeforeAction(_) => false,
        }
    }
}

/// The checkpoints that guard an action.
pub(crate) fn checks_before<'a>(view: View<'a>, action: &str) -> impl Iterator<Item = Checked<'a>> {
    let guards =
        move |checkpoint: &&Checkpoint| matches!(&checkpoint.due, Due::BeforeAction(name) if &**name == action);
    view.state().agent().checkpoints.iter().filter(guards).map(move |checkpoint| Checked::of(view, checkpoint))
}

/// A pass lasts while what it read is the same. What later writes change does not undo it,
/// since the plan meant them to, but a fact found wrong does.
pub(crate) fn has_passed(state: &State, checkpoint: &str) -> bool {
    state.plan.passed.get(checkpoint).is_some_and(|passed| {
        let is_unchanged = passed.seen.iter().all(|(fact, seen)| !state.facts.has_changed(fact, seen.as_ref()));
        is_unchanged || (state.calls.writes != passed.writes && !was_refuted_since(state, checkpoint))
    })
}

pub(crate) fn was_refuted_since(state: &State, checkpoint: &str) -> bool {
    state.plan.passed.get(checkpoint).is_some_and(|passed| passed.refutations != state.recovery.refutations)
}

/// Whether a call lies before a checkpoint that has passed. The plan's order counts before the clock's,
/// since a step that is redone stays before its checkpoint.
pub(crate) fn is_before(state: &State, id: CallId, checkpoint: &str) -> bool {
    let Some(passed) = state.plan.passed.get(checkpoint) else { return false };
    let due = state.agent().checkpoints.iter().find(|each| &*each.name == checkpoint).map(|each| &each.due);
    let proposal = &state.calls[id].proposal;
    match (due, &proposal.step) {
        (Some(Due::AfterStep(last)), Some(step)) if state.plan.steps_from([step]).contains(last) => true,
        (Some(Due::AfterStep(last)), Some(step)) if state.plan.steps_from([last]).contains(step) => false,
        (Some(Due::BeforeAction(action)), _) if *action == proposal.action => false,
        _ => id < passed.calls,
    }
}
