//! The first plan: a template, else one that worked before, else one that a model writes.

use belay_ir::{Decimal, Expr, Generated, Purpose, Value};

use crate::journal::gate::{self, Pass};
use crate::journal::{Flow, Journal};
use crate::log::{Event, PlanOrigin, PlanSpec, StepSpec, Task, Until};
use crate::query::gap;
use crate::query::needs::Weighed;
use crate::query::progress::describe_steps;
use crate::recovery::draft;
use crate::replies::{PlanDraft, Scoring};
use crate::state::State;
use crate::state::needs::Needs;
use crate::state::view::View;

const MOST_ISSUES: usize = 16;

/// A template whose `when` cannot be told yet, with what that needs.
pub(crate) struct Undecided {
    pub(crate) template: usize,
    pub(crate) needs: Needs,
}

/// The error means that something was done, or that a person is asked.
pub(crate) fn settle(journal: &mut Journal) -> Result<Option<Undecided>, Flow> {
    let (state, agent) = (journal.state(), journal.agent());
    if state.plan.draft.is_some() {
        return Err(advance_draft(journal));
    }
    if state.plan.is_settled || (agent.plans.is_empty() && agent.generated.is_none()) {
        return Ok(None);
    }
    for position in (0..agent.plans.len()).filter(|position| !state.plan.skipped.contains(position)) {
        let applies = template_applies(state, position);
        if applies.holds() {
            adopt(journal, Some(template(journal.state(), position)), None);
            return Err(Flow::Again);
        }
        if applies.truth.is_err() && applies.needs.wants_work() {
            return Ok(Some(Undecided { template: position, needs: applies.needs }));
        }
    }
    Err(match &agent.generated {
        Some(generated) => generate(journal, generated),
        None => go_without(journal, "no template applies".into()),
    })
}

/// Follows a plan, or with none, the goal's gap.
pub(crate) fn adopt(journal: &mut Journal, plan: Option<PlanSpec>, note: Option<String>) {
    if journal.agent().generated.is_some() && journal.state().plan.made_for.is_none() {
        journal.emit(Event::PlannedFor { gap: gap::key(journal.state()) });
    }
    journal.emit(Event::Planned { plan, note });
}

pub(crate) fn needs_review(state: &State) -> bool {
    state.agent().generated.as_ref().is_some_and(|generated| generated.review)
}

fn review(journal: &mut Journal, subject: &str, question: String) -> Pass {
    if needs_review(journal.state()) { gate::ask_user(journal, subject, "review", question) } else { Pass::Cleared }
}

/// The plain loop must not be a way round a person who refused every plan.
fn go_without(journal: &mut Journal, why: String) -> Flow {
    let subject = format!("no plan {}", journal.state().person.turn);
    match review(journal, &subject, format!("There is no plan ({why}). Go on without one?")) {
        Pass::Cleared => {
            adopt(journal, None, Some(why));
            Flow::Again
        }
        Pass::Denied(..) => journal.interrupt("no plan was approved, nor was going on without one".into()),
        Pass::Waiting => Flow::Blocked,
    }
}

pub(super) fn template_applies(state: &State, position: usize) -> Weighed {
    let when = state.agent().plans.get(position).and_then(|plan| plan.when.as_ref());
    Weighed::of(View::of(state), when.unwrap_or(&Expr::Const(Value::Bool(true))))
}

pub(super) fn template(state: &State, position: usize) -> PlanSpec {
    let plans = &state.agent().plans;
    let say = |text: &Option<Expr>| text.as_ref().map(|text| View::of(state).say(text)).unwrap_or_default();
    let mut steps = Vec::new();
    for (index, step) in plans[position].steps.iter().enumerate() {
        steps.push(StepSpec {
            name: step.name.clone(),
            description: say(&step.until.description),
            using: step.using.clone(),
            after: step.after.clone(),
            until: Until::Template(position, index),
        });
    }
    let others = plans.iter().enumerate().filter(|(other, _)| *other != position);
    PlanSpec {
        origin: PlanOrigin::Template(position),
        why: say(&plans[position].why),
        alternatives: others.filter_map(|(_, other)| Some(other.name.as_ref()?.to_string())).collect(),
        steps: draft::in_order(&steps).unwrap_or(steps),
    }
}

fn generate(journal: &mut Journal, generated: &Generated) -> Flow {
    let (state, plan) = (journal.state(), &journal.state().plan);
    if let Some(earlier) = plan.experience.plans.get(&gap::key(state)).filter(|_| plan.rejections == 0)
        && let Ok(steps) = draft::check(state, &earlier.steps, None)
    {
        let plan = PlanSpec { origin: PlanOrigin::Cached, steps, ..earlier.clone() };
        journal.emit(Event::PlanDrafted { plan, verified: true });
        Flow::Again
    } else if !journal.has_model(Purpose::Plan) {
        go_without(journal, "no model is configured to write one".into())
    } else if plan.rejections > generated.revisions {
        let why = format!("no draft passed: {}", plan.issues.join("; "));
        go_without(journal, why)
    } else {
        journal.want(Task::Plan)
    }
}

pub(crate) fn drafted(journal: &mut Journal, written: &PlanDraft) {
    let Some(generated) = &journal.agent().generated else { return };
    let steps: Result<Vec<StepSpec>, _> = written.steps.iter().map(|step| draft::read_step(step, None)).collect();
    let checked = steps
        .map_err(|complaint| vec![complaint.to_string()])
        .and_then(|steps| draft::check(journal.state(), &steps, None));
    let (count, least, most) = (written.steps.len(), generated.min_steps as usize, generated.max_steps as usize);
    let miscount = (!(least..=most).contains(&count))
        .then(|| format!("the plan has {count} steps, and must have {least} to {most}"));
    journal.emit(match (checked, miscount) {
        (Ok(steps), None) => {
            let alternatives = written.alternatives.clipped(80).collect();
            let plan = PlanSpec { origin: PlanOrigin::Generated, why: written.why.clip(500), alternatives, steps };
            Event::PlanDrafted { plan, verified: generated.verify.is_none() }
        }
        (checked, miscount) => Event::PlanRejected {
            issues: checked.err().into_iter().flatten().chain(miscount).take(MOST_ISSUES).collect(),
        },
    });
}

pub(crate) fn verified(journal: &mut Journal, score: Decimal, scoring: &Scoring) {
    let needed = journal.agent().generated.as_ref().and_then(|generated| generated.verify.as_ref());
    let Some(Value::Number(needed)) = needed else { return };
    if score >= *needed {
        return journal.emit(Event::PlanVerified { score: Value::Number(score) });
    }
    let mut issues = vec![format!("the verifier scored it {score}, below {needed}")];
    issues.extend(scoring.issues.clipped(300).take(8));
    journal.emit(Event::PlanRejected { issues });
}

fn advance_draft(journal: &mut Journal) -> Flow {
    let Some(draft) = &journal.state().plan.draft else { return Flow::Again };
    if !draft.verified {
        return journal.want(Task::Verify);
    }
    let (plan, subject) = (draft.plan.clone(), format!("plan {}", draft.id));
    let question = format!("Follow this plan?\n{}", describe_steps(journal.state(), &plan.steps));
    match review(journal, &subject, question) {
        Pass::Cleared => adopt(journal, Some(plan), None),
        Pass::Denied(..) => {
            journal.emit(Event::PlanRejected { issues: vec!["the person who reviewed it said no".into()] })
        }
        Pass::Waiting => return Flow::Blocked,
    }
    Flow::Again
}
