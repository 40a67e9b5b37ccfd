//! Replanning, in three stages: code, a model that judges, and a model that writes the change.

use belay_ir::{FactRef, Name, Purpose, Reach, Signal, text};
use belay_policy::{Doc, Stage};

use crate::journal::gate::{self, Matter, Pass};
use crate::journal::{Flow, Journal};
use crate::log::{Alarm, CauseKind, Change, ChangeKind, Event, Picker, PlanSpec, Remedy, Rollback, StepSpec, Task};
use crate::query::attempts::Attempts;
use crate::query::progress::facts_of_step;
use crate::query::standing::Standing;
use crate::recovery::rung::Rung;
use crate::recovery::{planning, rollback};
use crate::replies::Triage;
use crate::state::State;

/// A replan that is decided.
#[derive(Default)]
pub(super) struct Revision {
    pub(super) why: String,
    pub(super) changes: Vec<Change>,
    /// The new plan, if it differs.
    pub(super) plan: Option<PlanSpec>,
    pub(super) retracted: Option<Box<Rollback>>,
}

/// `is_last`: no rung comes after this one.
pub(super) fn start(journal: &mut Journal, rung: Rung, scope: Reach, probe: bool, is_last: bool) -> Option<Flow> {
    let (state, alarm) = (journal.state(), rung.alarm);
    let is_resting = |action: &Name| Attempts::of(state, action).rests_until().is_some();
    if alarm.is_transient() && !alarm.subject.as_ref().is_some_and(is_resting) {
        // A passing error says nothing about the plan. The action is simply offered again.
        rung.tell(journal);
        return Some(Flow::Again);
    }
    let by_code = revise_in_code(journal, alarm, scope);
    let models_can =
        state.plan.current.is_some() && journal.has_model(Purpose::Triage) && journal.has_model(Purpose::Replan);
    if by_code.is_none() && !models_can {
        return None;
    }
    if state.counted().replans >= journal.allowance.replans {
        let limit = format!("limit of {} replans", journal.allowance.replans);
        if is_last && !alarm.is_users_change() {
            return Some(journal.end_at_limit(&limit));
        }
        rung.spend(journal, format!("the run reached the {limit}"));
        return None;
    }

    let subject = format!("replan {} {}", state.spent().replans, alarm.signature);
    let matter = Matter::new(Stage::Replan, Some(alarm.signal.name()), subject);
    match gate::pass(journal, &matter, &[("replan", replan_doc(alarm, scope))]) {
        Pass::Cleared => {}
        Pass::Waiting => return Some(Flow::Blocked),
        Pass::Denied(_, findings) => {
            rung.spend(journal, format!("the replan gate refused: {}", text::list(findings, 8)));
            return None;
        }
    }
    journal.emit(Event::ReplanBegan { alarm: alarm.clone(), rung: rung.position, scope, probe });
    match by_code {
        Some(revision) => finish(journal, scope, Picker::Code, revision),
        None => return Some(journal.want(Task::Triage)),
    }
    Some(Flow::Again)
}

pub(crate) fn replan_doc(alarm: &Alarm, scope: Reach) -> Doc {
    Doc::object([("event", alarm.signal.name().into()), ("scope", scope.to_string().as_str().into())])
}

pub(super) fn finish(journal: &mut Journal, scope: Reach, by: Picker, revision: Revision) {
    let Some(replanning) = journal.state().recovery.replanning.clone() else { return };
    let Revision { why, changes, plan, retracted } = revision;
    let rung = Rung { alarm: &replanning.alarm, position: replanning.rung };
    rung.apply(journal, Remedy::Replan { scope, by, why, changes, retracted });
    match plan {
        // A plan that a person had to approve is not changed behind their back.
        Some(plan) if by == Picker::Model && planning::needs_review(journal.state()) => {
            journal.emit(Event::PlanDrafted { plan, verified: true });
        }
        Some(plan) => planning::adopt(journal, Some(plan), None),
        None => {}
    }
}

pub(crate) fn abandon(journal: &mut Journal, why: String) {
    if let Some(replanning) = journal.state().recovery.replanning.clone() {
        Rung { alarm: &replanning.alarm, position: replanning.rung }.spend(journal, why);
    }
}

/// The judge may narrow the scope that the trigger allows, never widen it.
pub(crate) fn triaged(journal: &mut Journal, triage: &Triage) {
    let allowed = journal.state().recovery.replanning.as_ref().map_or(Reach::Step, |replanning| replanning.scope);
    let asked = [Reach::Step, Reach::Local].into_iter().find(|scope| scope.to_string() == triage.scope.0);
    let scope = asked.map_or(allowed, |asked| asked.min(allowed));
    if triage.replan {
        journal.want(Task::Replan(scope));
    } else {
        let why = format!("the plan still holds: {}", triage.reason.clip(300));
        finish(journal, scope, Picker::Model, Revision { why, ..Revision::default() });
    }
}

/// What the triggers and the evidence graph decide without a model.
fn revise_in_code(journal: &Journal, alarm: &Alarm, scope: Reach) -> Option<Revision> {
    let plan = journal.state().plan.current.as_ref();
    if let Some(revision) = switch_template(journal.state(), alarm, scope) {
        return Some(revision);
    }
    if alarm.is_users_change() {
        let was_written = plan.is_some_and(|plan| plan.template().is_none());
        let may_be_outgrown = alarm.signal == Signal::GoalChanged && was_written && journal.has_model(Purpose::Triage);
        return (!may_be_outgrown).then(|| redo_dependents(journal, alarm));
    }
    use_other_provider(journal, alarm).or_else(|| {
        let why = "the model is told to take another approach".into();
        (plan.is_none() && journal.has_model(Purpose::Decide)).then(|| Revision { why, ..Revision::default() })
    })
}

fn switch_template(state: &State, alarm: &Alarm, scope: Reach) -> Option<Revision> {
    let current = state.plan.current.as_ref().and_then(PlanSpec::template);
    let is_outgrown = current.is_some_and(|position| planning::template_applies(state, position).truth == Ok(false));
    let is_open = |position: &usize| {
        !state.plan.skipped.contains(position) && (alarm.is_users_change() || Some(*position) != current)
    };
    let mut open = (0..state.agent().plans.len()).filter(is_open);
    let next = open.find(|position| planning::template_applies(state, *position).holds())?;
    if Some(next) == current || !(scope == Reach::Global || is_outgrown) {
        return None;
    }
    let plan = planning::template(state, next);
    let change = |step: &StepSpec, change, reason: &str| Change {
        step: step.name.clone(),
        change,
        reason: reason.into(),
        evidence: vec![alarm.title()],
    };
    let mut changes = Vec::new();
    for step in state.plan.steps().iter().filter(|step| plan.step(&step.name).is_none()) {
        changes.push(change(step, ChangeKind::Cancelled, "its plan no longer applies"));
    }
    for step in &plan.steps {
        changes.push(match state.plan.steps().iter().any(|old| old.name == step.name) {
            true => change(step, ChangeKind::Modified, "the other plan has its own version of it"),
            false => change(step, ChangeKind::Added, "it belongs to the plan that now applies"),
        });
    }
    Some(Revision { why: "another template applies".into(), changes, plan: Some(plan), retracted: None })
}

/// After a user's change, the steps to redo are exactly those whose facts rest on it.
fn redo_dependents(journal: &Journal, alarm: &Alarm) -> Revision {
    let state = journal.state();
    let mut against_the_user = Vec::new();
    for (condition, weighed) in Standing::of(state).hard {
        if weighed.is_broken() && state.person.constraints.iter().any(|added| added.name == condition.name) {
            against_the_user.extend(weighed.needs.read);
        }
    }
    let trail = rollback::trail(journal, &Alarm { facts: against_the_user, ..alarm.clone() });
    let cause = trail.causes().find(|cause| matches!(cause.kind, CauseKind::Choice | CauseKind::Source));
    let retracted = cause.map(|cause| Box::new(rollback::plan(state, &trail, cause, Picker::Code, None)));

    let is_lost = |name: &Name| {
        retracted.as_ref().is_some_and(|rollback| rollback.redone.contains(name))
            || state.facts.within(&FactRef::whole(name)).any(|(_, entry)| entry.is_wrong())
    };
    let mut changes = Vec::new();
    for step in state.plan.steps() {
        let (lost, mut kept): (Vec<Name>, Vec<Name>) = facts_of_step(state, step).into_iter().partition(is_lost);
        kept.retain(|name| state.facts.is_known(name));
        let (change, reason, evidence) = match lost.is_empty() {
            true => (ChangeKind::Kept, "nothing in it rests on the change", kept),
            false => (ChangeKind::Modified, "it is redone, since its facts rest on the change", lost),
        };
        let evidence = evidence.iter().map(Name::to_string).collect();
        changes.push(Change { step: step.name.clone(), change, reason: reason.into(), evidence });
    }
    Revision { why: "only what rests on the change is redone".into(), changes, plan: None, retracted }
}

/// When an action fails and one other read gives the same facts, that read is the new plan.
fn use_other_provider(journal: &Journal, alarm: &Alarm) -> Option<Revision> {
    let state = journal.state();
    let failed = state.action_of(alarm.call?)?;
    let mut others: Vec<&Name> = Vec::new();
    for other in failed.provides.iter().flat_map(|provide| state.catalog.providers(&provide.fact)) {
        if other.is_read() && other.name != failed.name && Attempts::of(state, &other.name).is_sound() {
            others.push(&other.name);
        }
    }
    others.dedup();
    let other = *others.first().filter(|_| others.len() == 1 || !journal.has_model(Purpose::Triage))?;

    let mut plan = state.plan.current.clone();
    let mut changes = Vec::new();
    for step in plan.iter_mut().flat_map(|plan| &mut plan.steps) {
        let (change, reason, evidence) = if Some(&step.name) == alarm.step.as_ref() && !step.may_use(other) {
            step.using.push(other.clone());
            (ChangeKind::Modified, format!("it may also use {other}"), vec![alarm.title()])
        } else {
            (ChangeKind::Kept, "the failure does not change it".into(), Vec::new())
        };
        changes.push(Change { step: step.name.clone(), change, reason, evidence });
    }
    let why = format!("{other} provides what {} could not", failed.name);
    Some(Revision {
        why,
        changes,
        plan: plan.filter(|plan| Some(plan) != state.plan.current.as_ref()),
        retracted: None,
    })
}
