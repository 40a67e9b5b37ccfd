//! `with probe`: tries the new plan where most rests on it, before anything has an effect.

use std::cmp::Reverse;

use belay_ir::{Action, Map, Name, Value};

use crate::log::{Chooser, Event, Proposal};
use crate::look::examine::{Mode, chosen};
use crate::step::{Flow, Step};

impl<'a> Step<'a> {
    /// The probe's result is kept like any other. If it fails, the fold cancels the plan.
    pub(crate) fn probe(&mut self) -> Option<Flow> {
        self.state.course.trial.as_ref().filter(|trial| trial.probe.is_none())?;
        match self.best_probe() {
            Some((tried, proposal)) => {
                self.emit(Event::Probing { call: Some(self.state.calls.len()), action: Some(tried) });
                self.propose(proposal);
            }
            None => self.emit(Event::Probing { call: None, action: None }),
        }
        Some(Flow::Again)
    }

    fn best_probe(&self) -> Option<(Name, Proposal)> {
        let state = &*self.state;
        let goal = state.standing().needs;
        let mut stages: Vec<_> = state
            .plan_progress(&goal)
            .steps
            .into_iter()
            .filter(|each| !each.done)
            .map(|each| (Some(each.step), each.needs))
            .collect();
        stages.sort_by_key(|(step, _)| Reverse(state.steps_from(step.map(|step| &step.name)).len()));
        stages.extend(state.course.plan.is_none().then_some((None, goal)));
        stages.into_iter().find_map(|(step, needs)| {
            let gap = state.close_gap(needs);
            let in_step = |action: &&Action| {
                step.is_none_or(|step| step.using.is_empty() || step.using.contains(&action.name))
                    && gap.closed_by(action, state) > 0
            };
            let mut untried = self
                .catalog
                .agent()
                .actions
                .iter()
                .filter(in_step)
                .filter(|action| state.failures(&action.name).next().is_none());
            untried.find_map(|action| {
                let (probe, args) = self.probe_of(action)?;
                Some((
                    action.name.clone(),
                    Proposal {
                        action: probe.name.clone(),
                        args,
                        by: Chooser::Probe,
                        step: step.map(|step| step.name.clone()),
                        reason: None,
                        cited: Vec::new(),
                    },
                ))
            })
        })
    }

    /// A probe takes the arguments that code has for the action. One that cannot run yet proves nothing.
    fn probe_of(&self, action: &Action) -> Option<(&'a Action, Value)> {
        let probe = self.catalog.action(action.probe.as_ref()?)?;
        let args = chosen(probe, &self.state.examine(action, &Map::new(), Mode::Offer).args.into());
        let examined = self.state.examine(probe, args.as_map()?, Mode::Offer);
        let is_filled = probe
            .params
            .iter()
            .all(|param| param.field.ty.is_optional() || examined.args.contains_key(&param.field.name));
        (is_filled && examined.objection().is_none()).then_some((probe, args))
    }
}
