//! The first plan: a template, else one that worked before, else one that a model writes.

use belay_ir::{Decimal, Expr, Generated, Purpose, Value, text};
use belay_policy::{Finding, Party};
use serde_json::Value as Json;

use super::draft::{in_order, names, read_step};
use crate::gate::Pass;
use crate::log::Task;
use crate::log::{Event, PlanOrigin, PlanSpec, StepSpec, Until};
use crate::look::view::{Needs, Weighed};
use crate::step::{Flow, Step};

impl Step<'_> {
    /// Gives a template whose `when` cannot be told yet, with what that needs. The error means that something was done.
    pub(crate) fn settle_plan(&mut self) -> Result<Option<(usize, Needs)>, Flow> {
        let agent = self.catalog.agent();
        if self.state.course.draft.is_some() {
            return Err(self.advance_draft());
        }
        if self.state.course.planned || (agent.plans.is_empty() && agent.generated.is_none()) {
            return Ok(None);
        }
        for template in (0..agent.plans.len()).filter(|template| !self.state.course.skipped.contains(template)) {
            let applies = self.template_applies(template);
            if applies.holds() {
                self.emit(Event::Planned { plan: Some(self.template(template)), note: None });
                return Err(Flow::Again);
            } else if applies.truth.is_err() && applies.needs.wants_work() {
                return Ok(Some((template, applies.needs)));
            }
        }
        let event = agent
            .generated
            .as_ref()
            .map_or_else(|| no_plan("no template applies".into()), |generated| self.generate(generated));
        if let Event::Planned { note: Some(why), .. } = &event {
            self.review_going_without(why)?;
        }
        self.emit(event);
        Err(Flow::Again)
    }

    pub(crate) fn plans_need_review(&self) -> bool {
        self.catalog.agent().generated.as_ref().is_some_and(|generated| generated.review)
    }

    /// The plain loop must not be a way round a person who refused every plan.
    fn review_going_without(&mut self, why: &str) -> Result<(), Flow> {
        let ask = Finding {
            of: Some(Party::User),
            ..Finding::new("review", format!("There is no plan ({why}). Go on without one?"))
        };
        match self.seek_approval(
            &format!("no plan {}", self.state.turn),
            self.plans_need_review().then_some(ask).as_slice(),
            None,
        ) {
            Pass::Cleared => Ok(()),
            Pass::Denied(..) => Err(self.interrupt("no plan was approved, nor was going on without one".into())),
            Pass::Waiting => Err(Flow::Blocked),
        }
    }

    pub(super) fn template_applies(&self, template: usize) -> Weighed {
        let when = self.catalog.agent().plans.get(template).and_then(|plan| plan.when.as_ref());
        self.state.view().weigh(when.unwrap_or(&Expr::Const(Value::Bool(true))))
    }

    pub(super) fn template(&self, template: usize) -> PlanSpec {
        let (plan, view) = (&self.catalog.agent().plans[template], self.state.view());
        let spec = |(position, step): (usize, &belay_ir::Step)| StepSpec {
            name: step.name.clone(),
            description: step.until.description.as_ref().map(|text| view.say(text)).unwrap_or_default(),
            using: step.using.clone(),
            after: step.after.clone(),
            until: Until::Template(template, position),
        };
        let steps: Vec<StepSpec> = plan.steps.iter().enumerate().map(spec).collect();
        let others = self.catalog.agent().plans.iter().enumerate().filter(|(other, _)| *other != template);
        PlanSpec {
            origin: PlanOrigin::Template(template),
            why: plan.why.as_ref().map(|why| view.say(why)).unwrap_or_default(),
            alternatives: others.filter_map(|(_, other)| Some(other.name.as_ref()?.to_string())).collect(),
            steps: in_order(&steps).unwrap_or(steps),
        }
    }

    fn generate(&self, generated: &Generated) -> Event {
        let course = &self.state.course;
        let cached = course.experience.plans.get(&self.state.gap_key()).filter(|_| course.rejections == 0);
        match cached.and_then(|plan| {
            Some(PlanSpec {
                origin: PlanOrigin::Cached,
                steps: self.state.check_steps(plan.steps.clone(), None).ok()?,
                ..plan.clone()
            })
        }) {
            Some(plan) => Event::PlanDrafted { plan, verified: true },
            None if !self.has_model(Purpose::Plan) => no_plan("no model is configured to write one".into()),
            None if course.rejections > generated.revisions => {
                no_plan(format!("no draft passed: {}", course.issues.join("; ")))
            }
            None => Event::ModelWanted { task: Task::Plan, complaint: None },
        }
    }

    pub(crate) fn receive_plan(&mut self, json: &Json) {
        let Some(generated) = &self.catalog.agent().generated else { return };
        let steps: Result<Vec<StepSpec>, String> =
            json["steps"].as_array().into_iter().flatten().map(|entry| read_step(entry, None)).collect();
        let count = json["steps"].as_array().map_or(0, Vec::len);
        let miscounted = !(generated.min_steps as usize..=generated.max_steps as usize).contains(&count);
        let miscounted = miscounted.then(|| {
            format!("the plan has {count} steps, and must have {} to {}", generated.min_steps, generated.max_steps)
        });
        let event = match (
            steps.map_err(|issue| vec![issue]).and_then(|steps| self.state.check_steps(steps, None)),
            miscounted,
        ) {
            (Ok(steps), None) => {
                let (why, alternatives) = (
                    text::clip(json["why"].as_str().unwrap_or_default(), 500),
                    names(&json["alternatives"]).iter().map(ToString::to_string).collect(),
                );
                Event::PlanDrafted {
                    plan: PlanSpec { origin: PlanOrigin::Generated, why, alternatives, steps },
                    verified: generated.verify.is_none(),
                }
            }
            (checked, miscounted) => {
                Event::PlanRejected { issues: checked.err().into_iter().flatten().chain(miscounted).take(16).collect() }
            }
        };
        self.emit(event);
    }

    pub(crate) fn receive_verification(&mut self, score: Decimal, json: &Json) {
        let Some(Value::Number(needed)) =
            self.catalog.agent().generated.as_ref().and_then(|generated| generated.verify.clone())
        else {
            return;
        };
        let listed = json["issues"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Json::as_str)
            .take(8)
            .map(|issue| text::clip(issue, 300));
        self.emit(match score >= needed {
            true => Event::PlanVerified { score: Value::Number(score) },
            false => Event::PlanRejected {
                issues: [format!("the verifier scored it {score}, below {needed}")].into_iter().chain(listed).collect(),
            },
        });
    }

    fn advance_draft(&mut self) -> Flow {
        let Some(draft) = &self.state.course.draft else { return Flow::Again };
        let (plan, subject) = (draft.plan.clone(), format!("plan {}", draft.id));
        if !draft.verified {
            self.want(Task::Verify);
            return Flow::Again;
        }
        let message = format!("Follow this plan?\n{}", crate::prompt::plan_lines(self.state, &plan));
        let review =
            self.plans_need_review().then(|| Finding { of: Some(Party::User), ..Finding::new("review", &message) });
        match self.seek_approval(&subject, review.as_slice(), None) {
            Pass::Cleared => self.emit(Event::Planned { plan: Some(plan), note: None }),
            Pass::Denied(..) => {
                self.emit(Event::PlanRejected { issues: vec!["the person who reviewed it said no".into()] })
            }
            Pass::Waiting => return Flow::Blocked,
        }
        Flow::Again
    }
}

fn no_plan(why: String) -> Event {
    Event::Planned { plan: None, note: Some(why) }
}
