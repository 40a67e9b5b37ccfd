//! The gap: what is still missing, closed over what its providers need.

use std::collections::BTreeSet;

use belay_ir::{Action, Clause, FactRef, Fill, Map, Name};

use super::examine::Mode;
use super::progress::Progress;
use super::view::Needs;
use crate::state::State;

/// What a round works on.
#[derive(Default)]
pub(crate) struct Focus {
    /// The ready steps, each with its actions (none means all) and its own gap.
    pub(crate) steps: Vec<(Name, Vec<Name>, Needs)>,
    /// Needed outside any step, so any action may serve it.
    pub(crate) loose: Needs,
    pub(crate) gap: Needs,
    /// What only soft constraints miss. It is fetched if that is free, and never waited for.
    pub(crate) wished: Needs,
}

impl Needs {
    /// How much of it an action could supply.
    pub(crate) fn closed_by(&self, action: &Action, state: &State) -> usize {
        // More of a keyed fact is no reason to write again.
        let wants_more = |name: &&Name| {
            action.provides_fact(name)
                && (action.is_read() || state.facts.within(&FactRef::whole(name)).next().is_none())
        };
        self.facts.iter().filter(|fact| action.provides_fact(&fact.name)).count()
            + self.more.iter().filter(wants_more).count()
            + usize::from(self.calls.contains(&action.name))
    }
}

impl Focus {
    pub(crate) fn allows(&self, action: &Action, state: &State) -> bool {
        self.steps.is_empty() || self.step_for(action, state).is_some() || self.loose.closed_by(action, state) > 0
    }

    /// The ready step that a call to this action belongs to.
    pub(crate) fn step_for(&self, action: &Action, state: &State) -> Option<&Name> {
        let may_use = self.steps.iter().filter(|(_, using, _)| using.is_empty() || using.contains(&action.name));
        may_use
            .min_by_key(|(_, using, gap)| (gap.closed_by(action, state) == 0, using.is_empty()))
            .map(|(name, ..)| name)
    }
}

impl State {
    /// `first` is what must be had before the plan goes on.
    pub(crate) fn focus(&self, goal: &Needs, progress: &Progress, first: Needs) -> Focus {
        let mut focus = Focus { loose: first, ..Focus::default() };
        let held_back = focus.loose.wants_work();
        progress
            .checkpoints
            .iter()
            .filter(|checked| checked.blocks_finishing())
            .for_each(|checked| focus.loose.add(&checked.needs));
        let is_ready = |each: &&super::progress::StepProgress| each.ready && !each.done && !held_back;
        focus.steps = progress
            .steps
            .iter()
            .filter(is_ready)
            .map(|each| (each.step.name.clone(), each.step.using.clone(), self.close_gap(each.needs.clone())))
            .collect();
        if !held_back && progress.steps.iter().all(|each| each.done) {
            focus.loose.add(goal);
            self.agent().soft.iter().for_each(|soft| focus.wished.add(&self.view().weigh(&soft.expr).needs));
            focus.wished = self.close_gap(focus.wished);
        } else if focus.steps.is_empty() {
            // A checkpoint or a correction holds every step back, so none of their actions is offered.
            focus.steps.push(("".into(), vec!["".into()], Needs::default()));
        }
        focus.loose = self.close_gap(focus.loose);
        focus.gap = focus.loose.clone();
        focus.steps.iter().for_each(|(_, _, gap)| focus.gap.add(gap));
        focus
    }

    pub(crate) fn close_gap(&self, mut gap: Needs) -> Needs {
        let mut seen = BTreeSet::new();
        let mut frontier = gap.clone();
        loop {
            let providers = frontier
                .facts
                .iter()
                .map(|fact| &fact.name)
                .chain(&frontier.more)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .flat_map(|name| self.catalog.providers(name));
            let wanted = providers.chain(frontier.calls.iter().filter_map(|name| self.catalog.action(name)));
            let mut next = Needs::default();
            wanted.filter(|action| seen.insert(&action.name)).for_each(|action| next.add(&self.needs_of(action)));
            next.read.clear();
            if !next.wants_work() {
                return gap;
            }
            gap.add(&next);
            frontier = next;
        }
    }

    /// What an action waits for.
    pub(crate) fn needs_of(&self, action: &Action) -> Needs {
        let mut needs = self.examine(action, &Map::new(), Mode::Offer).needs;
        if let Some(mut items) = self.each_item(action) {
            items.retain(|item| !self.has_provided(action, item, &Needs::default()));
            // It is wanted though its list is used up, so the list must grow.
            if items.is_empty() {
                let maps = needs.read.iter().filter(|fact| fact.key.is_none() && self.agent().is_keyed(&fact.name));
                needs.more.extend(maps.map(|fact| fact.name.clone()));
            }
            items.iter().for_each(|item| needs.add(&self.examine(action, item, Mode::Offer).needs));
        }
        self.checks_before(&action.name).for_each(|checked| needs.add(&checked.needs));
        let drops = self.agent().filters.iter().filter(|filter| !filter.only && filter.actions.contains(&action.name));
        for filter in drops.filter(|filter| self.view().truth(&filter.when) != Ok(false)) {
            needs.add(&self.view().weigh(&belay_ir::Expr::Not(filter.when.clone().into())).needs);
            needs.facts.extend(
                self.agent()
                    .mentioned([&filter.when])
                    .iter()
                    .map(FactRef::whole)
                    .filter(|fact| self.facts.value(fact).is_none()),
            );
        }
        needs
    }

    /// For an action with an `each` parameter, that argument for every item of its list.
    pub(crate) fn each_item(&self, action: &Action) -> Option<Vec<Map>> {
        self.each_item_with(action, &Map::new(), Mode::Offer)
    }

    pub(crate) fn each_item_with(&self, action: &Action, given: &Map, mode: Mode) -> Option<Vec<Map>> {
        let param = action.params.iter().find(|param| matches!(param.fill, Fill::Each(_)))?;
        let examined = self.examine(action, given, mode);
        let list = self.listed(action, param, self.view().with_args(&examined.args, &examined.unfilled));
        if list.items.as_ref().is_ok_and(|items| items.len() > super::examine::MAX_EACH) {
            // Examining this gives the reason.
            return Some(vec![given.clone()]);
        }
        let with = |item: &belay_ir::Value| {
            given.clone().into_iter().chain([(param.field.name.clone(), item.clone())]).collect()
        };
        Some(list.items.iter().flatten().map(with).collect())
    }

    /// Whether every fact that this call would provide is usable, and not wanted in a better state.
    pub(crate) fn has_provided(&self, action: &Action, given: &Map, gap: &Needs) -> bool {
        let examined = std::cell::LazyCell::new(|| self.examine(action, given, Mode::Offer));
        let mut facts = action.provides.iter().map(|provide| match &provide.key {
            None => Some(FactRef::whole(&provide.fact)),
            Some(_) if provide.clauses.iter().any(|clause| matches!(clause, Clause::For(..))) => None,
            Some(key) => Some(FactRef {
                name: provide.fact.clone(),
                key: Some(self.view().with_args(&examined.args, &examined.unfilled).evaluator().key(key).ok()?),
            }),
        });
        // Where only the result tells the keys, a call that was already made stands for them.
        let was_made = || examined.unfilled.is_empty() && self.is_spent(&action.name, &examined.args.clone().into());
        !action.provides.is_empty()
            && facts.all(|fact| {
                fact.map_or_else(was_made, |fact| self.facts.value(&fact).is_some() && !gap.facts.contains(&fact))
            })
    }

    /// Names what the goal lacks, for finding a plan that closed the same gap before.
    pub(crate) fn gap_key(&self) -> String {
        let gap = self.close_gap(self.standing().needs);
        let names: BTreeSet<&str> =
            gap.facts.iter().map(|fact| &fact.name).chain(&gap.more).chain(&gap.calls).map(|name| &**name).collect();
        Vec::from_iter(names).join(",")
    }
}
