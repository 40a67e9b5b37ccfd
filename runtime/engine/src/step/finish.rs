//! Success, which only code declares.

use belay_ir::{Purpose, Signal, Value, text};
use belay_policy::Stage;

use super::{Flow, Step};
use crate::gate::{Matter, Pass};
use crate::log::Task;
use crate::log::{Alarm, Case, ErrorKind, Event, Experience, PlanOrigin, PlanSpec, Remedy, Status};
use crate::look::view::Needs;

impl Step<'_> {
    /// `first` is what a correction still needs. The error holds the `finish` gate's refusal, if that is why the run goes on.
    pub(super) fn try_to_finish(&mut self, first: &Needs) -> Result<Flow, Option<Box<Alarm>>> {
        let standing = self.state.standing();
        let is_held = || {
            first.wants_work()
                || self
                    .state
                    .plan_progress(&standing.needs)
                    .checkpoints
                    .iter()
                    .any(|checked| checked.blocks_finishing())
        };
        if !(standing.is_met() || standing.awaits_judge()) || is_held() {
            return Err(None);
        }
        let (unjudged, output) = (standing.needs.unjudged.first().cloned(), standing.output.unwrap_or_default());
        if let Some(judgement) = unjudged {
            self.want(Task::Judge(judgement));
            return Ok(Flow::Again);
        }
        let subject = format!("finish {} {}", self.state.facts.clock, &belay_ir::digest(output.to_string())[..32]);
        let shown = ("finish".into(), output.clone());
        match self.pass(
            &Matter { stage: Stage::Finish, subject: subject.clone(), call: Some((&shown.0, &shown.1)) },
            None,
            &[("output", (&output).into())],
        ) {
            Pass::Cleared => self.achieve(output),
            Pass::Waiting => return Ok(Flow::Blocked),
            Pass::Denied(_, findings) => {
                let agent = self.catalog.agent();
                let exprs = agent.output.iter().chain(agent.criteria().iter().map(|criterion| &criterion.expr));
                let facts = exprs.flat_map(|expr| self.state.view().eval(expr).1.read).collect();
                let alarm =
                    Alarm::new(Signal::Denied, None, format!("the finish gate refused: {}", text::list(findings, 8)));
                return Err(Some(Alarm { facts, kind: Some(ErrorKind::Denied), ..alarm }.signed(subject).into()));
            }
        }
        Ok(Flow::Again)
    }

    fn achieve(&mut self, output: Value) {
        let course = &self.state.course;
        let mut experience = Experience::default();
        for made in course.corrections.iter().filter(|made| made.confirmed != Some(false)) {
            if let Remedy::Rollback(rollback) = &made.remedy {
                experience.cases.insert(
                    made.alarm.kind_of_failure(),
                    Case { fact: rollback.cause.fact.name.clone(), action: rollback.cause.action.clone() },
                );
            }
        }
        let was_written = |plan: &&PlanSpec| {
            self.catalog.agent().generated.is_some()
                && matches!(plan.origin, PlanOrigin::Generated | PlanOrigin::Replanned)
        };
        experience.plans.extend(course.planned_for.clone().zip(course.plan.as_ref().filter(was_written).cloned()));
        if experience != Experience::default() && self.path.is_empty() {
            self.emit(Event::Learned { experience });
        }
        self.emit(Event::Achieved { output });
    }

    /// After success the model may word the result. It cannot change it.
    pub(super) fn conclude(&mut self) -> Option<Flow> {
        self.state.ending.output.as_ref()?;
        match self.catalog.agent().reply.is_some() && self.has_model(Purpose::Reply) && self.path.is_empty() {
            true => self.want(Task::Reply),
            false => self.emit(Event::Ended { status: Status::Finished, reason: None, reply: None }),
        }
        Some(Flow::Again)
    }
}
