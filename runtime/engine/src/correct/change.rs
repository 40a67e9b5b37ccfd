//! Checks a model's change to the plan: its scope, its evidence, and that it loosens nothing.

use std::collections::BTreeSet;

use belay_ir::{Due, Name, Reach, text};
use serde_json::Value as Json;

use super::draft::{names, read_step, shape};
use super::replan::Settled;
use crate::log::{Alarm, Change, ChangeKind, Picker, PlanOrigin, PlanSpec, StepSpec};
use crate::state::State;
use crate::step::Step;

impl State {
    /// The steps that a replan of this scope may modify or cancel.
    pub(crate) fn steps_in_scope(&self, alarm: &Alarm, scope: Reach) -> BTreeSet<Name> {
        let steps = || self.course.plan.iter().flat_map(|plan| &plan.steps).map(|step| &step.name);
        let failing: Vec<&Name> =
            if alarm.step.is_some() { alarm.step.iter().collect() } else { self.round.steps.iter().collect() };
        let fed_it = alarm
            .facts
            .iter()
            .flat_map(|fact| self.facts.within(fact))
            .filter_map(|(_, entry)| self.calls[entry.source.call()?].proposal.step.as_ref());
        match scope {
            Reach::Step => failing.into_iter().cloned().collect(),
            Reach::Local => self.steps_from(failing.into_iter().chain(fed_it)).into_iter().cloned().collect(),
            Reach::Global => steps().cloned().collect(),
        }
    }

    /// What a change may cite: the event, facts that have or had a value, failed actions, and the user's constraints.
    pub(crate) fn evidence_at_hand(&self, alarm: &Alarm) -> BTreeSet<String> {
        let facts = self.facts.iter().map(|(fact, _)| fact.name.to_string());
        let failed = self
            .tried
            .keys()
            .filter(|action| self.failures(action).next().is_some() || self.breaker_opens_until(action).is_some());
        let named = failed.chain(self.constraints.iter().map(|constraint| &constraint.name)).chain(&alarm.subject);
        facts.chain(named.map(Name::to_string)).chain([alarm.title()]).collect()
    }
}

impl Step<'_> {
    /// The error is why the change is refused.
    pub(crate) fn receive_change(&mut self, scope: Reach, json: &Json) -> Result<(), String> {
        let (Some(old), Some(replanning)) = (&self.state.course.plan, &self.state.course.replanning) else {
            return Ok(());
        };
        if let Some(stray) = json
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| key)
            .find(|key| !matches!(key.as_str(), "why" | "steps"))
        {
            return Err(format!("a replan changes steps only, and cannot touch \"{}\"", text::clip(stray, 40)));
        }
        let (in_scope, at_hand) =
            (self.state.steps_in_scope(&replanning.alarm, scope), self.state.evidence_at_hand(&replanning.alarm));
        let (mut steps, mut changes) = (old.steps.clone(), Vec::new());
        for entry in json["steps"].as_array().ok_or("\"steps\" must be a list")? {
            let change = read_change(entry)?;
            if change.change != ChangeKind::Kept {
                check_evidence(&change, &at_hand)?;
                self.apply_change_to(&mut steps, &change, entry, scope, &in_scope)?;
            }
            changes.push(change);
        }
        let cancelled: Vec<&StepSpec> =
            old.steps.iter().filter(|step| !steps.iter().any(|kept| kept.name == step.name)).collect();
        // What waited for a cancelled step now waits for whatever that step waited for.
        for gone in cancelled.into_iter().rev() {
            for step in steps.iter_mut().filter(|step| step.after.contains(&gone.name)) {
                step.after = step.after.iter().filter(|name| **name != gone.name).chain(&gone.after).cloned().collect();
            }
        }
        let why = text::clip(json["why"].as_str().unwrap_or_default(), 500);
        let plan = PlanSpec {
            origin: PlanOrigin::Replanned,
            why: why.clone(),
            alternatives: Vec::new(),
            steps: self.state.check_steps(steps, Some(old)).map_err(|issues| issues.join("; "))?,
        };
        self.keeps_checkpoints(old, &plan)?;
        if shape(&plan) == shape(old) || self.state.course.failed_plans.contains(&shape(&plan)) {
            return Err("this is a plan that has already failed, so going back to it would only oscillate".into());
        }
        let unlisted: Vec<&StepSpec> =
            old.steps.iter().filter(|step| !changes.iter().any(|change| change.step == step.name)).collect();
        changes.extend(unlisted.into_iter().map(|step| Change {
            step: step.name.clone(),
            change: ChangeKind::Kept,
            reason: "the change leaves it alone".into(),
            evidence: Vec::new(),
        }));
        self.finish_replan(scope, Picker::Model, Settled::new(why, changes, Some(plan)));
        Ok(())
    }

    fn apply_change_to(
        &self,
        steps: &mut Vec<StepSpec>,
        change: &Change,
        entry: &Json,
        scope: Reach,
        in_scope: &BTreeSet<Name>,
    ) -> Result<(), String> {
        let name = &change.step;
        match (change.change, steps.iter().position(|step| step.name == *name)) {
            (ChangeKind::Added, Some(_)) => return Err(format!("the step `{name}` exists, so it cannot be added")),
            (ChangeKind::Added, None) if scope == Reach::Step => {
                return Err(format!("adding `{name}` is outside the scope of one step"));
            }
            (ChangeKind::Added, None) => steps.push(read_step(entry, None)?),
            (_, None) => return Err(format!("there is no step `{name}`")),
            _ if !in_scope.contains(name) => {
                return Err(format!(
                    "the step `{name}` is outside the {scope} scope, which is {}",
                    text::list(in_scope, 16)
                ));
            }
            (ChangeKind::Cancelled, Some(position)) => drop(steps.remove(position)),
            (_, Some(position)) => steps[position] = read_step(entry, Some(&steps[position]))?,
        }
        Ok(())
    }

    /// A checkpoint hangs on its step. Cancelling that step, ending it sooner, or letting others pass it would switch the checkpoint off.
    fn keeps_checkpoints(&self, old: &PlanSpec, new: &PlanSpec) -> Result<(), String> {
        let waiting_for = |plan: &PlanSpec, first: &Name| {
            plan.steps.iter().fold(BTreeSet::from([first.clone()]), |mut found, step| {
                found.extend(step.after.iter().any(|earlier| found.contains(earlier)).then(|| step.name.clone()));
                found
            })
        };
        for checkpoint in &self.catalog.agent().checkpoints {
            let Due::AfterStep(name) = &checkpoint.due else { continue };
            let until =
                |plan: &PlanSpec| plan.steps.iter().find(|step| step.name == *name).map(|step| step.until.clone());
            let (before, now) = (waiting_for(old, name), waiting_for(new, name));
            if until(old).is_some()
                && (until(old) != until(new)
                    || new.steps.iter().any(|step| before.contains(&step.name) && !now.contains(&step.name)))
            {
                return Err(format!(
                    "this would loosen the checkpoint `{}`: `{name}` must keep its facts, and later steps must still wait for it",
                    checkpoint.name
                ));
            }
        }
        Ok(())
    }
}

fn read_change(entry: &Json) -> Result<Change, String> {
    let step = entry["name"].as_str().ok_or("each step needs a \"name\"")?;
    let change = serde_json::from_value(entry["change"].clone())
        .map_err(|_| format!("the \"change\" of `{step}` must be kept, modified, cancelled or added"))?;
    let evidence = names(&entry["evidence"]).iter().map(Name::to_string).collect();
    Ok(Change {
        step: text::clip(step, 64).into(),
        change,
        reason: text::clip(entry["reason"].as_str().unwrap_or_default(), 300),
        evidence,
    })
}

fn check_evidence(change: &Change, at_hand: &BTreeSet<String>) -> Result<(), String> {
    if change.evidence.is_empty() || change.reason.trim().is_empty() {
        return Err(format!("the change to `{}` needs a reason and evidence", change.step));
    }
    match change.evidence.iter().find(|cited| !at_hand.contains(*cited)) {
        Some(cited) => {
            Err(format!("`{cited}` is not evidence that this run has; cite from {}", text::list(at_hand, 24)))
        }
        None => Ok(()),
    }
}
