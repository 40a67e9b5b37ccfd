//! How far the plan has come, and how its checkpoints stand.

use std::collections::BTreeSet;

use belay_ir::{Action, Checkpoint, Condition, Due, FactRef, Name};
use belay_policy::Finding;

use super::view::Needs;
use crate::log::{CallId, StepSpec, Until};
use crate::state::State;

/// A checkpoint that is due and has not passed as things now stand.
pub(crate) struct Checked<'a> {
    pub(crate) checkpoint: &'a Checkpoint,
    /// The checks that are false. If there are none and nothing is needed, it passes.
    pub(crate) failed: Vec<Finding>,
    pub(crate) needs: Needs,
    pub(crate) passes: bool,
}

pub(crate) struct StepProgress<'a> {
    pub(crate) step: &'a StepSpec,
    pub(crate) done: bool,
    /// Every step before it is done and has passed its checkpoints.
    pub(crate) ready: bool,
    pub(crate) needs: Needs,
}

pub(crate) struct Progress<'a> {
    pub(crate) steps: Vec<StepProgress<'a>>,
    pub(crate) checkpoints: Vec<Checked<'a>>,
}

impl Checked<'_> {
    /// One that guards an action holds back only that action.
    pub(crate) fn blocks_finishing(&self) -> bool {
        match self.checkpoint.due {
            Due::AfterStep(_) => true,
            Due::EveryRounds(_) => !self.failed.is_empty(),
            Due::BeforeAction(_) => false,
        }
    }
}

impl State {
    /// `goal` is what the goal needs, which says which keys of a keyed fact a step must make known.
    pub(crate) fn plan_progress(&self, goal: &Needs) -> Progress<'_> {
        let armed = self.agent().checkpoints.iter().filter(|checkpoint| self.course.armed.contains(&checkpoint.name));
        let mut progress =
            Progress { steps: Vec::new(), checkpoints: armed.map(|checkpoint| self.check(checkpoint)).collect() };
        let mut settled = BTreeSet::new();
        let gap = std::cell::LazyCell::new(|| self.close_gap(goal.clone()));
        for step in self.course.plan.iter().flat_map(|plan| &plan.steps) {
            let (done, needs) = match &step.until {
                Until::Template(plan, position) => {
                    self.agent().plans.get(*plan).and_then(|plan| plan.steps.get(*position)).map_or_else(
                        Default::default,
                        |step| {
                            let weighed = self.view().weigh(&step.until.expr);
                            (weighed.holds(), weighed.needs)
                        },
                    )
                }
                Until::Known(facts) => self.await_facts(facts, &gap),
            };
            let ready = step.after.iter().all(|earlier| settled.contains(earlier));
            let guards = self
                .agent()
                .checkpoints
                .iter()
                .filter(|checkpoint| matches!(&checkpoint.due, Due::AfterStep(name) if *name == step.name));
            let due: Vec<Checked> = guards
                .filter(|checkpoint| done && !self.has_passed(&checkpoint.name))
                .map(|checkpoint| self.check(checkpoint))
                .collect();
            if done && ready && due.is_empty() {
                settled.insert(&step.name);
            }
            progress.checkpoints.extend(due);
            progress.steps.push(StepProgress { step, done, ready, needs });
        }
        progress
    }

    fn await_facts(&self, facts: &[Name], gap: &Needs) -> (bool, Needs) {
        let mut needs = Needs::default();
        for name in facts {
            if self.agent().is_keyed(name) {
                needs.facts.extend(gap.facts.iter().filter(|fact| fact.name == *name).cloned());
                needs.more.extend(gap.more.get(name).cloned());
            } else if self.facts.value(&FactRef::whole(name)).is_none() {
                needs.facts.insert(FactRef::whole(name));
            }
        }
        (!needs.wants_work(), needs)
    }

    /// A pass lasts while what it read is the same. What later writes change does not undo it,
    /// since the plan meant them to, but a fact found wrong does.
    pub(crate) fn has_passed(&self, checkpoint: &str) -> bool {
        self.course.passed.get(checkpoint).is_some_and(|passed| {
            let unchanged = passed.seen.iter().all(|(fact, seen)| !self.has_changed(fact, seen.as_ref()));
            unchanged || (self.writes != passed.writes && self.course.refutations == passed.refutations)
        })
    }

    pub(crate) fn was_refuted_since(&self, checkpoint: &str) -> bool {
        self.course.passed.get(checkpoint).is_some_and(|passed| passed.refutations != self.course.refutations)
    }

    pub(crate) fn check<'a>(&self, checkpoint: &'a Checkpoint) -> Checked<'a> {
        let view = self.view();
        let mut checked = Checked { checkpoint, failed: Vec::new(), needs: Needs::default(), passes: true };
        let mut read_by_failed = BTreeSet::new();
        for check in checkpoint.checks.iter().chain(&self.judged_constraints()) {
            let weighed = view.weigh(&check.expr);
            checked.passes &= weighed.holds();
            checked.needs.add(&weighed.needs);
            if weighed.is_broken() {
                checked.failed.push(Finding::new(&*check.name, view.complain(check, &weighed)));
                read_by_failed.extend(weighed.needs.read);
            }
        }
        if !checked.failed.is_empty() {
            checked.needs = Needs { read: read_by_failed, ..Needs::default() };
        }
        checked
    }

    /// The checkpoints that guard an action.
    pub(crate) fn checks_before(&self, action: &str) -> impl Iterator<Item = Checked<'_>> {
        let guards = self
            .agent()
            .checkpoints
            .iter()
            .filter(move |checkpoint| matches!(&checkpoint.due, Due::BeforeAction(name) if &**name == action));
        guards.map(|checkpoint| self.check(checkpoint))
    }

    /// The hard constraints on an action, and the checks of the checkpoints before it.
    pub(crate) fn conditions_on<'a>(&'a self, action: &'a Action) -> impl Iterator<Item = &'a Condition> {
        let guards =
            |checkpoint: &&Checkpoint| matches!(&checkpoint.due, Due::BeforeAction(name) if *name == action.name);
        let checks = self.agent().checkpoints.iter().filter(guards).flat_map(|checkpoint| &checkpoint.checks);
        action.constraints.iter().chain(checks)
    }

    /// Whether a call lies before a checkpoint that has passed. The plan's order counts before the clock's,
    /// since a step that is redone stays before its checkpoint.
    pub(crate) fn is_before(&self, id: CallId, checkpoint: &str) -> bool {
        let Some(passed) = self.course.passed.get(checkpoint) else { return false };
        let due = self.agent().checkpoints.iter().find(|each| &*each.name == checkpoint).map(|each| &each.due);
        let proposal = &self.calls[id].proposal;
        match (due, &proposal.step) {
            (Some(Due::AfterStep(last)), Some(step)) if self.steps_from([step]).contains(last) => true,
            (Some(Due::AfterStep(last)), Some(step)) if self.steps_from([last]).contains(step) => false,
            (Some(Due::BeforeAction(action)), _) if *action == proposal.action => false,
            _ => id < passed.calls,
        }
    }

    /// These steps and all that wait for them.
    pub(crate) fn steps_from<'a>(&'a self, first: impl IntoIterator<Item = &'a Name>) -> BTreeSet<&'a Name> {
        let mut found: BTreeSet<&Name> = first.into_iter().collect();
        for step in self.course.plan.iter().flat_map(|plan| &plan.steps) {
            if step.after.iter().any(|earlier| found.contains(earlier)) {
                found.insert(&step.name);
            }
        }
        found
    }

    /// The inputs and facts that a step's `until` names.
    pub(crate) fn facts_of_step(&self, step: &StepSpec) -> BTreeSet<Name> {
        match &step.until {
            Until::Known(facts) => facts.iter().cloned().collect(),
            Until::Template(plan, position) => self.agent().mentioned(
                self.agent().plans.get(*plan).and_then(|plan| plan.steps.get(*position)).map(|step| &step.until.expr),
            ),
        }
    }
}
