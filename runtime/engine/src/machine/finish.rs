//! Success, which only code declares.

use belay_ir::{Purpose, Signal, Value, text};
use belay_policy::{Finding, Stage};

use crate::journal::gate::{self, Matter, Pass};
use crate::journal::{Flow, Journal};
use crate::log::{Alarm, Case, ErrorKind, Event, Experience, PlanOrigin, Remedy, Status, Task};
use crate::query::progress::Progress;
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::view::View;

pub(super) enum Finish {
    /// The run has its output, or waits for a judge or a person.
    UnderWay(Flow),
    NotYet,
    Refused(Box<Alarm>),
}

pub(super) fn attempt(journal: &mut Journal) -> Finish {
    let state = journal.state();
    let standing = Standing::of(state);
    let is_held =
        || Progress::toward(state, &standing.needs).checkpoints.iter().any(|checked| checked.blocks_finishing());
    if !standing.is_met_unless_judged_otherwise() || is_held() {
        return Finish::NotYet;
    }
    if let Some(judgement) = standing.needs.unjudged.first().cloned() {
        return Finish::UnderWay(journal.want(Task::Judge(judgement)));
    }
    let output = standing.output.unwrap_or_default();
    let subject = format!("finish {} {}", state.facts.clock, &belay_ir::digest(output.to_string())[..32]);
    let matter = Matter { call: Some(("finish".into(), output.clone())), ..Matter::new(Stage::Finish, None, subject) };
    match gate::pass(journal, &matter, &[("output", (&output).into())]) {
        Pass::Cleared => {
            achieve(journal, output);
            Finish::UnderWay(Flow::Again)
        }
        Pass::Waiting => Finish::UnderWay(Flow::Blocked),
        Pass::Denied(_, findings) => Finish::Refused(refusal(journal.state(), findings).signed(matter.subject).into()),
    }
}

fn refusal(state: &State, findings: Vec<Finding>) -> Alarm {
    let agent = state.agent();
    let exprs = agent.output.iter().chain(agent.criteria().iter().map(|criterion| &criterion.expr));
    let facts = exprs.flat_map(|expr| View::of(state).eval(expr).1.read).collect();
    let message = format!("the finish gate refused: {}", text::list(findings, 8));
    Alarm { facts, kind: Some(ErrorKind::Denied), ..Alarm::new(Signal::Denied, None, message) }
}

fn achieve(journal: &mut Journal, output: Value) {
    let experience = learnt(journal.state());
    if experience != Experience::default() && journal.path.is_empty() {
        journal.emit(Event::Learned { experience });
    }
    journal.emit(Event::Achieved { output });
}

/// The causes that cured failures, and the plan if a model wrote it.
fn learnt(state: &State) -> Experience {
    let mut experience = Experience::default();
    for made in state.recovery.corrections.iter().filter(|made| made.confirmed != Some(false)) {
        if let Remedy::Rollback(rollback) = &made.remedy {
            let case = Case { fact: rollback.cause.fact.name.clone(), action: rollback.cause.action.clone() };
            experience.cases.insert(made.alarm.kind_of_failure(), case);
        }
    }
    if let (Some(gap), Some(plan)) = (&state.plan.made_for, &state.plan.current)
        && matches!(plan.origin, PlanOrigin::Generated | PlanOrigin::Replanned)
    {
        experience.plans.insert(gap.clone(), plan.clone());
    }
    experience
}

/// After success the model may word the result. It cannot change it.
pub(super) fn conclude(journal: &mut Journal) -> Option<Flow> {
    journal.state().ending.output.as_ref()?;
    if journal.agent().reply.is_some() && journal.has_model(Purpose::Reply) && journal.path.is_empty() {
        return Some(journal.want(Task::Reply));
    }
    journal.emit(Event::Ended { status: Status::Finished, reason: None, reply: None });
    Some(Flow::Again)
}
