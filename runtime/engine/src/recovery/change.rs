//! Checks a model's change to the plan: its scope, its evidence, and that it loosens nothing.

use std::collections::BTreeSet;

use belay_ir::{Due, Name, Reach, text};

use crate::journal::Journal;
use crate::log::{Alarm, Change, ChangeKind, Picker, PlanOrigin, PlanSpec, StepSpec};
use crate::query::attempts::Attempts;
use crate::recovery::draft;
use crate::recovery::replan::{self, Revision};
use crate::replies::{Complaint, PlanDraft, StepDraft};
use crate::state::State;
use crate::state::plan::steps_from;

/// What one replan may touch and cite.
pub(crate) struct Bounds {
    scope: Reach,
    /// The steps that it may modify or cancel.
    pub(crate) steps: BTreeSet<Name>,
    /// The event, facts that have or had a value, failed actions, and the user's constraints.
    pub(crate) evidence: BTreeSet<String>,
}

impl Bounds {
    pub(crate) fn of(state: &State, alarm: &Alarm, scope: Reach) -> Self {
        let failing = if alarm.step.is_some() { alarm.step.as_slice() } else { &state.round.steps };
        let fed_it = state.facts.sources(&alarm.facts).filter_map(|id| state.calls[id].proposal.step.as_ref());
        let steps = match scope {
            Reach::Step => failing.iter().cloned().collect(),
            Reach::Local => state.plan.steps_from(failing.iter().chain(fed_it)).into_iter().cloned().collect(),
            Reach::Global => state.plan.steps().iter().map(|step| step.name.clone()).collect(),
        };
        let facts = state.facts.iter().map(|(fact, _)| &fact.name);
        let failed = state.calls.tried.keys().filter(|action| !Attempts::of(state, action).is_sound());
        let constraints = state.person.constraints.iter().map(|constraint| &constraint.name);
        let names = facts.chain(failed).chain(constraints).chain(&alarm.subject);
        Self { scope, steps, evidence: names.map(Name::to_string).chain([alarm.title()]).collect() }
    }

    fn check_evidence(&self, change: &Change) -> Result<(), Complaint> {
        if change.evidence.is_empty() || change.reason.trim().is_empty() {
            return Err(Complaint::Unsupported(change.step.clone()));
        }
        match change.evidence.iter().find(|cited| !self.evidence.contains(*cited)) {
            Some(cited) => {
                Err(Complaint::FalseEvidence { cited: cited.clone(), at_hand: text::list(&self.evidence, 24) })
            }
            None => Ok(()),
        }
    }

    fn apply(&self, steps: &mut Vec<StepSpec>, change: &Change, written: &StepDraft) -> Result<(), Complaint> {
        let step = change.step.clone();
        match (change.change, steps.iter().position(|each| each.name == step)) {
            (ChangeKind::Added, Some(_)) => return Err(Complaint::StepExists(step)),
            (ChangeKind::Added, None) if self.scope == Reach::Step => return Err(Complaint::AddedOutOfScope(step)),
            (ChangeKind::Added, None) => steps.push(draft::read_step(written, None)?),
            (_, None) => return Err(Complaint::NoSuchStep(step)),
            _ if !self.steps.contains(&step) => {
                return Err(Complaint::OutOfScope { step, scope: self.scope, in_scope: text::list(&self.steps, 16) });
            }
            (ChangeKind::Cancelled, Some(position)) => {
                steps.remove(position);
            }
            (_, Some(position)) => steps[position] = draft::read_step(written, Some(&steps[position]))?,
        }
        Ok(())
    }
}

pub(crate) fn received(journal: &mut Journal, scope: Reach, written: &PlanDraft) -> Result<(), Complaint> {
    let state = journal.state();
    let (Some(old), Some(replanning)) = (&state.plan.current, &state.recovery.replanning) else { return Ok(()) };
    if let Some(stray) = written.others.keys().next() {
        return Err(Complaint::BeyondSteps(text::clip(stray, 40)));
    }
    let bounds = Bounds::of(state, &replanning.alarm, scope);
    let mut steps = old.steps.clone();
    let mut changes = Vec::new();
    for entry in &written.steps {
        let change = read_change(entry)?;
        if change.change != ChangeKind::Kept {
            bounds.check_evidence(&change)?;
            bounds.apply(&mut steps, &change, entry)?;
        }
        changes.push(change);
    }
    bridge_cancelled(old, &mut steps);

    let why = written.why.clip(500);
    let steps = draft::check(state, &steps, Some(old)).map_err(Complaint::BadPlan)?;
    let plan = PlanSpec { origin: PlanOrigin::Replanned, why: why.clone(), alternatives: Vec::new(), steps };
    check_checkpoints(state, old, &plan)?;
    if plan.shape() == old.shape() || state.plan.failed.contains(&plan.shape()) {
        return Err(Complaint::Oscillates);
    }
    for step in &old.steps {
        if !changes.iter().any(|change| change.step == step.name) {
            let reason = "the change leaves it alone".into();
            changes.push(Change { step: step.name.clone(), change: ChangeKind::Kept, reason, evidence: Vec::new() });
        }
    }
    replan::finish(journal, scope, Picker::Model, Revision { why, changes, plan: Some(plan), retracted: None });
    Ok(())
}

fn read_change(entry: &StepDraft) -> Result<Change, Complaint> {
    if entry.name.is_empty() {
        return Err(Complaint::UnnamedStep);
    }
    let step = Name::from(entry.name.clip(64));
    let change = entry.change.ok_or_else(|| Complaint::UnknownChange(step.clone()))?;
    Ok(Change { step, change, reason: entry.reason.clip(300), evidence: entry.evidence.clipped(80).collect() })
}

/// What waited for a cancelled step now waits for whatever that step waited for.
fn bridge_cancelled(old: &PlanSpec, steps: &mut [StepSpec]) {
    for gone in old.steps.iter().rev() {
        if steps.iter().any(|kept| kept.name == gone.name) {
            continue;
        }
        for step in steps.iter_mut().filter(|step| step.after.contains(&gone.name)) {
            step.after.retain(|name| *name != gone.name);
            step.after.extend(gone.after.iter().cloned());
        }
    }
}

/// A checkpoint hangs on its step. Cancelling that step, ending it sooner, or letting others pass it would switch the
/// checkpoint off.
fn check_checkpoints(state: &State, old: &PlanSpec, new: &PlanSpec) -> Result<(), Complaint> {
    for checkpoint in &state.agent().checkpoints {
        let Due::AfterStep(name) = &checkpoint.due else { continue };
        let Some(guarded) = old.step(name) else { continue };
        let (waited, waits) = (steps_from(&old.steps, [name]), steps_from(&new.steps, [name]));
        let ends_alike = new.step(name).is_some_and(|step| step.until == guarded.until);
        if !ends_alike || new.steps.iter().any(|step| waited.contains(&step.name) && !waits.contains(&step.name)) {
            return Err(Complaint::LoosensCheckpoint { checkpoint: checkpoint.name.clone(), step: name.clone() });
        }
    }
    Ok(())
}
