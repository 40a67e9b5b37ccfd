//! Replanning, in three stages: code, a model that judges, and a model that writes the change.

use belay_ir::{Name, Purpose, Reach, Signal, text};
use belay_policy::{Doc, Stage};
use serde_json::Value as Json;

use super::is_users_change;
use crate::gate::{Matter, Pass};
use crate::log::Task;
use crate::log::{Alarm, CauseKind, Change, ChangeKind, Event, Picker, PlanOrigin, PlanSpec, Remedy, Rollback};
use crate::step::{Flow, Step};

/// A replan that is decided.
#[derive(Default)]
pub(super) struct Settled {
    pub(super) why: String,
    pub(super) changes: Vec<Change>,
    /// The new plan, if it differs.
    pub(super) plan: Option<PlanSpec>,
    retracted: Option<Box<Rollback>>,
}

impl Settled {
    pub(super) fn new(why: String, changes: Vec<Change>, plan: Option<PlanSpec>) -> Self {
        Self { why, changes, plan, retracted: None }
    }
}

impl Step<'_> {
    /// `is_last`: no rung comes after this one.
    pub(super) fn replan(
        &mut self,
        alarm: &Alarm,
        rung: usize,
        scope: Reach,
        probe: bool,
        is_last: bool,
    ) -> Option<Flow> {
        let is_resting = |action: &Name| self.state.breaker_opens_until(action).is_some();
        if alarm.kind.is_some_and(|kind| kind.is_transient()) && !alarm.subject.as_ref().is_some_and(is_resting) {
            // A passing error says nothing about the plan. The action is simply offered again.
            self.tell(alarm, rung);
            return Some(Flow::Again);
        }
        let settled = self.settle_in_code(alarm, scope);
        if settled.is_none()
            && !(self.state.course.plan.is_some() && self.has_model(Purpose::Triage) && self.has_model(Purpose::Replan))
        {
            return None;
        }
        let refusal = if self.state.counted().replans >= self.allowance.replans {
            let limit = format!("limit of {} replans", self.allowance.replans);
            if is_last && !is_users_change(alarm.signal) {
                return Some(self.end_at_limit(&limit));
            }
            format!("the run reached the {limit}")
        } else {
            let about =
                Doc::object([("event", alarm.signal.name().into()), ("scope", scope.to_string().as_str().into())]);
            let matter = Matter {
                stage: Stage::Replan,
                subject: format!("replan {} {}", self.state.spent().replans, alarm.signature),
                call: None,
            };
            match self.pass(&matter, Some(&alarm.signal.name().into()), &[("replan", about)]) {
                Pass::Cleared => String::new(),
                Pass::Waiting => return Some(Flow::Blocked),
                Pass::Denied(_, findings) => format!("the replan gate refused: {}", text::list(findings, 8)),
            }
        };
        if !refusal.is_empty() {
            self.emit(Event::RungSpent { signature: alarm.signature.clone(), rung, why: refusal });
            return None;
        }
        self.emit(Event::ReplanBegan { alarm: alarm.clone(), rung, scope, probe });
        match settled {
            Some(settled) => self.finish_replan(scope, Picker::Code, settled),
            None => self.want(Task::Triage),
        }
        Some(Flow::Again)
    }

    pub(super) fn finish_replan(&mut self, scope: Reach, by: Picker, settled: Settled) {
        let Some(replanning) = self.state.course.replanning.clone() else { return };
        let Settled { why, changes, plan, retracted } = settled;
        self.remedy(&replanning.alarm, replanning.rung, Remedy::Replan { scope, by, why, changes, retracted });
        // A plan that a person had to approve is not changed behind their back.
        let needs_review = by == Picker::Model && self.plans_need_review();
        plan.into_iter().for_each(|plan| {
            self.emit(if needs_review {
                Event::PlanDrafted { plan, verified: true }
            } else {
                Event::Planned { plan: Some(plan), note: None }
            })
        });
    }

    pub(crate) fn abandon_replan(&mut self, why: String) {
        if let Some(replanning) = &self.state.course.replanning {
            self.emit(Event::RungSpent { signature: replanning.alarm.signature.clone(), rung: replanning.rung, why });
        }
    }

    /// The judge may narrow the scope that the trigger allows, never widen it.
    pub(crate) fn receive_triage(&mut self, json: &Json) -> Result<(), String> {
        let allowed = self.state.course.replanning.as_ref().map_or(Reach::Step, |replanning| replanning.scope);
        let scope = serde_json::from_value::<Reach>(json["scope"].clone()).map_or(allowed, |scope| scope.min(allowed));
        if json["replan"].as_bool().ok_or("\"replan\" must be true or false")? {
            self.want(Task::Replan(scope));
        } else {
            let why = format!("the plan still holds: {}", text::clip(json["reason"].as_str().unwrap_or_default(), 300));
            self.finish_replan(scope, Picker::Model, Settled { why, ..Settled::default() });
        }
        Ok(())
    }

    /// What the triggers and the evidence graph decide without a model.
    fn settle_in_code(&self, alarm: &Alarm, scope: Reach) -> Option<Settled> {
        let plan = self.state.course.plan.as_ref();
        let was_written = plan.is_some_and(|plan| !matches!(plan.origin, PlanOrigin::Template(_)));
        let goal_outgrew_plan = alarm.signal == Signal::GoalChanged && was_written && self.has_model(Purpose::Triage);
        let unplanned = (plan.is_none() && self.has_model(Purpose::Decide))
            .then(|| Settled { why: "the model is told to take another approach".into(), ..Settled::default() });
        match self.switch_template(alarm, scope) {
            switched @ Some(_) => switched,
            None if is_users_change(alarm.signal) => (!goal_outgrew_plan).then(|| self.redo_dependents(alarm)),
            None => self.use_other_provider(alarm).or(unplanned),
        }
    }

    fn switch_template(&self, alarm: &Alarm, scope: Reach) -> Option<Settled> {
        let old = self.state.course.plan.as_ref();
        let current =
            old.and_then(|plan| if let PlanOrigin::Template(template) = plan.origin { Some(template) } else { None });
        let outgrown = current.is_some_and(|template| self.template_applies(template).truth == Ok(false));
        let is_open = |template: &usize| {
            !self.state.course.skipped.contains(template)
                && (is_users_change(alarm.signal) || Some(*template) != current)
        };
        let next = (0..self.catalog.agent().plans.len())
            .filter(is_open)
            .find(|template| self.template_applies(*template).holds());
        let plan = self.template(next.filter(|next| (scope == Reach::Global || outgrown) && Some(*next) != current)?);
        let old_steps = old.map(|plan| plan.steps.as_slice()).unwrap_or_default();
        let change = |step: &Name, change, reason: &str| Change {
            step: step.clone(),
            change,
            reason: reason.into(),
            evidence: vec![alarm.title()],
        };
        let cancelled = old_steps
            .iter()
            .filter(|step| !plan.steps.iter().any(|new| new.name == step.name))
            .map(|step| change(&step.name, ChangeKind::Cancelled, "its plan no longer applies"));
        let others = plan.steps.iter().map(|step| match old_steps.iter().any(|old| old.name == step.name) {
            true => change(&step.name, ChangeKind::Modified, "the other plan has its own version of it"),
            false => change(&step.name, ChangeKind::Added, "it belongs to the plan that now applies"),
        });
        Some(Settled::new("another template applies".into(), cancelled.chain(others).collect(), Some(plan)))
    }

    /// After a user's change, the steps to redo are exactly those whose facts rest on it.
    fn redo_dependents(&self, alarm: &Alarm) -> Settled {
        let state = &*self.state;
        let broken = state.standing().hard.into_iter().filter(|(condition, weighed)| {
            weighed.is_broken() && state.constraints.iter().any(|added| added.name == condition.name)
        });
        let trail =
            self.trail(&Alarm { facts: broken.flat_map(|(_, weighed)| weighed.needs.read).collect(), ..alarm.clone() });
        let cause = trail
            .suspects
            .iter()
            .map(|suspect| &suspect.cause)
            .find(|cause| matches!(cause.kind, CauseKind::Choice | CauseKind::Source));
        let retracted = cause.map(|cause| Box::new(self.plan_rollback(&trail, cause, Picker::Code, None)));
        let is_lost = |name: &&Name| {
            retracted.iter().any(|rollback| rollback.redone.contains(name))
                || state.facts.within(&belay_ir::FactRef::whole(name)).any(|(_, entry)| entry.is_wrong())
        };
        let describe = |step: &crate::log::StepSpec| {
            let facts = state.facts_of_step(step);
            let lost: Vec<String> = facts.iter().filter(is_lost).map(Name::to_string).collect();
            let (change, reason, evidence) = match lost.is_empty() {
                true => (
                    ChangeKind::Kept,
                    "nothing in it rests on the change",
                    facts
                        .iter()
                        .filter(|name| state.facts.value(&belay_ir::FactRef::whole(name)).is_some())
                        .map(Name::to_string)
                        .collect(),
                ),
                false => (ChangeKind::Modified, "it is redone, since its facts rest on the change", lost),
            };
            Change { step: step.name.clone(), change, reason: reason.into(), evidence }
        };
        let changes = state.course.plan.iter().flat_map(|plan| &plan.steps).map(describe).collect();
        Settled { why: "only what rests on the change is redone".into(), changes, plan: None, retracted }
    }

    /// When an action fails and one other read gives the same facts, that read is the new plan.
    fn use_other_provider(&self, alarm: &Alarm) -> Option<Settled> {
        let (state, failed) = (&*self.state, self.action_of(alarm.call?)?);
        let is_live = |other: &&belay_ir::Action| {
            other.is_read()
                && other.name != failed.name
                && state.failures(&other.name).next().is_none()
                && state.breaker_opens_until(&other.name).is_none()
        };
        let mut others: Vec<&Name> = failed
            .provides
            .iter()
            .flat_map(|provide| self.catalog.providers(&provide.fact))
            .filter(is_live)
            .map(|other| &other.name)
            .collect();
        others.dedup();
        let other = *others.first().filter(|_| others.len() == 1 || !self.has_model(Purpose::Triage))?;
        let mut plan = state.course.plan.clone();
        let mut changes = Vec::new();
        for step in plan.iter_mut().flat_map(|plan| &mut plan.steps) {
            let widens =
                Some(&step.name) == alarm.step.as_ref() && !step.using.is_empty() && !step.using.contains(other);
            step.using.extend(widens.then(|| other.clone()));
            let (change, reason) = if widens {
                (ChangeKind::Modified, format!("it may also use {other}"))
            } else {
                (ChangeKind::Kept, "the failure does not change it".into())
            };
            changes.push(Change {
                step: step.name.clone(),
                change,
                reason,
                evidence: widens.then(|| alarm.title()).into_iter().collect(),
            });
        }
        Some(Settled::new(
            format!("{other} provides what {} could not", failed.name),
            changes,
            plan.filter(|plan| Some(plan) != state.course.plan.as_ref()),
        ))
    }
}
