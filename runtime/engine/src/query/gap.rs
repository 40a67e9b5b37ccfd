//! The gap: what is still missing, closed over what its providers need.

use std::collections::BTreeSet;

use belay_ir::{Action, Expr, FactRef, Map, Name};

use crate::query::checkpoints::checks_before;
use crate::query::choices::{each_item, has_provided};
use crate::query::examine::Examined;
use crate::query::needs::{Needs, Weighed};
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::view::View;

/// These needs, with all that their providers wait for.
pub(crate) fn closure(state: &State, mut gap: Needs) -> Needs {
    let mut seen = BTreeSet::new();
    let mut frontier = gap.clone();
    loop {
        let names: BTreeSet<&Name> = frontier.fact_names().collect();
        let providers = names.into_iter().flat_map(|name| state.catalog.providers(name));
        let mut next = Needs::default();
        for action in providers.chain(frontier.calls.iter().filter_map(|name| state.catalog.action(name))) {
            if seen.insert(&action.name) {
                next.add(&needs_of(state, action));
            }
        }
        next.read.clear();
        if !next.wants_work() {
            return gap;
        }
        gap.add(&next);
        frontier = next;
    }
}

/// What an action waits for.
pub(crate) fn needs_of(state: &State, action: &Action) -> Needs {
    let view = View::of(state);
    let mut needs = Examined::for_offer(state, action, &Map::new()).needs;
    if let Some(mut items) = each_item(state, action, &Map::new()) {
        items.retain(|item| !has_provided(state, action, item, &Needs::default()));
        // It is wanted though its list is used up, so the list must grow.
        if items.is_empty() {
            let maps = needs.read.iter().filter(|fact| state.catalog.is_whole_map(fact));
            needs.more.extend(maps.map(|fact| fact.name.clone()));
        }
        for item in &items {
            needs.add(&Examined::for_offer(state, action, item).needs);
        }
    }
    for checked in checks_before(view, &action.name) {
        needs.add(&checked.needs);
    }
    let drops = state.agent().filters.iter().filter(|filter| !filter.only && filter.actions.contains(&action.name));
    for filter in drops.filter(|filter| view.truth(&filter.when) != Ok(false)) {
        needs.add(&Weighed::of(view, &Expr::Not(filter.when.clone().into())).needs);
        let mentioned = state.agent().mentioned([&filter.when]);
        needs.facts.extend(mentioned.iter().filter(|name| !state.facts.is_known(name)).map(FactRef::whole));
    }
    needs
}

/// How much of a gap an action could supply.
pub(crate) fn supplied_by(state: &State, gap: &Needs, action: &Action) -> usize {
    // More of a keyed fact is no reason to write again.
    let adds_to = |name: &&Name| {
        action.provides_fact(name) && (action.is_read() || state.facts.within(&FactRef::whole(name)).next().is_none())
    };
    gap.facts.iter().filter(|fact| action.provides_fact(&fact.name)).count()
        + gap.more.iter().filter(adds_to).count()
        + usize::from(gap.calls.contains(&action.name))
}

/// Names what the goal lacks, for finding a plan that closed the same gap before.
pub(crate) fn key(state: &State) -> String {
    let gap = closure(state, Standing::of(state).needs);
    let names: BTreeSet<&str> = gap.fact_names().chain(&gap.calls).map(|name| &**name).collect();
    Vec::from_iter(names).join(",")
}
