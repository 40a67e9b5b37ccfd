//! What a round works on.

use belay_ir::Action;
use belay_ir::Name;

use crate::log::StepSpec;
use crate::query::gap::{closure, supplied_by};
use crate::query::needs::Weighed;
use crate::query::progress::Progress;
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::needs::Needs;
use crate::state::view::View;

#[derive(Default)]
pub(crate) struct Focus {
    /// The ready steps, each with its own gap.
    pub(crate) steps: Vec<(StepSpec, Needs)>,
    /// A checkpoint or a correction holds every step back, so none of their actions is offered.
    pub(crate) is_held_back: bool,
    /// Needed outside any step, so any action may serve it.
    pub(crate) loose: Needs,
    /// All of those.
    pub(crate) gap: Needs,
    /// What only soft constraints miss. It is fetched if that is free, and never waited for.
    pub(crate) wished: Needs,
}

impl Focus {
    /// `first` is what must be had before the plan goes on.
    pub(crate) fn of(state: &State, first: Needs) -> Self {
        let goal = Standing::of(state).needs;
        let progress = Progress::toward(state, &goal);
        let comes_first = first.wants_work();
        let mut focus = Self::default();
        let mut loose = first;
        for checked in progress.checkpoints.iter().filter(|checked| checked.blocks_finishing()) {
            loose.add(&checked.needs);
        }
        for each in progress.steps.iter().filter(|each| each.ready && !each.done && !comes_first) {
            let gap = closure(state, each.needs.clone());
            focus.gap.add(&gap);
            focus.steps.push((each.step.clone(), gap));
        }
        if !comes_first && progress.steps.iter().all(|each| each.done) {
            loose.add(&goal);
            for soft in &state.agent().soft {
                focus.wished.add(&Weighed::of(View::of(state), &soft.expr).needs);
            }
            focus.wished = closure(state, focus.wished);
        } else {
            focus.is_held_back = focus.steps.is_empty();
        }
        loose.facts.extend(state.lacked.iter().filter(|fact| state.facts.value(fact).is_none()).cloned());
        focus.also_need(state, loose);
        focus
    }

    pub(crate) fn also_need(&mut self, state: &State, needs: Needs) {
        let needs = closure(state, needs);
        self.gap.add(&needs);
        self.loose.add(&needs);
    }

    pub(crate) fn allows(&self, state: &State, action: &Action) -> bool {
        (self.steps.is_empty() && !self.is_held_back)
            || self.step_for(state, action).is_some()
            || supplied_by(state, &self.loose, action) > 0
    }

    /// The ready step that a call to this action belongs to.
    pub(crate) fn step_for(&self, state: &State, action: &Action) -> Option<&Name> {
        let may_use = self.steps.iter().filter(|(step, _)| step.may_use(&action.name));
        let best = may_use.min_by_key(|(step, gap)| (supplied_by(state, gap, action) == 0, step.using.is_empty()));
        best.map(|(step, _)| &step.name)
    }

    pub(crate) fn step_names(&self) -> impl Iterator<Item = &Name> {
        self.steps.iter().map(|(step, _)| &step.name)
    }
}
