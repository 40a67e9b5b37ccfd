//! `with probe`: tries the new plan where most rests on it, before anything has an effect.

use std::cmp::Reverse;

use belay_ir::{Action, Map, Name};

use crate::journal::{Flow, Journal};
use crate::log::{Chooser, Event, Proposal, StepSpec};
use crate::query::attempts::Attempts;
use crate::query::examine::{Examined, chosen, filled};
use crate::query::gap;
use crate::query::progress::Progress;
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::needs::Needs;

/// The probe's result is kept like any other. If it fails, the fold cancels the plan.
pub(crate) fn start(journal: &mut Journal) -> Option<Flow> {
    let state = journal.state();
    state.recovery.trial.as_ref().filter(|trial| trial.probe.is_none())?;
    match best(state) {
        Some((tried, proposal)) => {
            journal.emit(Event::Probing { call: Some(state.calls.next_id()), action: Some(tried) });
            journal.propose(proposal);
        }
        None => journal.emit(Event::Probing { call: None, action: None }),
    }
    Some(Flow::Again)
}

/// The action to try, and the call that tries it.
fn best(state: &State) -> Option<(Name, Proposal)> {
    let goal = Standing::of(state).needs;
    if state.plan.current.is_none() {
        return in_step(state, None, goal);
    }
    let mut steps = Progress::toward(state, &goal).steps;
    steps.retain(|each| !each.done);
    steps.sort_by_key(|each| Reverse(state.plan.steps_from([&each.step.name]).len()));
    steps.into_iter().find_map(|each| in_step(state, Some(each.step), each.needs))
}

fn in_step(state: &State, step: Option<&StepSpec>, needs: Needs) -> Option<(Name, Proposal)> {
    let gap = gap::closure(state, needs);
    for action in &state.agent().actions {
        if step.is_none_or(|step| step.may_use(&action.name))
            && gap::supplied_by(state, &gap, action) > 0
            && Attempts::of(state, &action.name).last_failure().is_none()
            && let Some((probe, args)) = probe_of(state, action)
        {
            let step = step.map(|step| step.name.clone());
            return Some((action.name.clone(), Proposal::new(&probe.name, args.into(), Chooser::Probe, step)));
        }
    }
    None
}

/// A probe takes the arguments that code has for the action. One that cannot run yet proves nothing.
fn probe_of<'a>(state: &'a State, action: &Action) -> Option<(&'a Action, Map)> {
    let probe = state.catalog.action(action.probe.as_ref()?)?;
    let args = chosen(probe, &filled(state, action, &Map::new()));
    let examined = Examined::for_offer(state, probe, &args);
    let mut fields = probe.params.iter().map(|param| &param.field);
    let is_filled = fields.all(|field| field.ty.is_optional() || examined.args.contains_key(&field.name));
    (is_filled && examined.objection().is_none()).then_some((probe, args))
}
