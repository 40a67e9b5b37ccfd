//! The gap: what is still missing, closed over what its providers need.

use std::collections::BTreeSet;

use belay_ir::{Action, Expr, FactRef, Map};

use crate::query::checkpoints::checks_before;
use crate::query::choices::{each_item, has_provided};
use crate::query::examine::Examined;
use crate::query::needs::Weighed;
use crate::query::readiness::readiness;
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::needs::Needs;
use crate::state::view::View;

/// These needs, with all that their providers wait for.
pub(crate) fn closure(state: &State, mut gap: Needs) -> Needs {
    let mut is_seen = vec![false; state.agent().actions.len()];
    let (mut pending, mut facts) = (Vec::from_iter(suppliers(state, &gap)), Vec::new());
    while let Some(position) = pending.pop() {
        if std::mem::replace(&mut is_seen[position], true) {
            continue;
        }
        let own = readiness(state, position);
        for needs in [&own.needs, &other_needs(state, &state.agent().actions[position], &own.needs)] {
            pending.extend(suppliers(state, needs));
            facts.extend(needs.facts.iter().cloned());
            gap.more.extend(needs.more.iter().cloned());
            gap.calls.extend(needs.calls.iter().cloned());
        }
    }
    gap.facts.append(&mut facts.into_iter().collect());
    gap
}

/// The positions of the actions that could supply some of these needs.
fn suppliers(state: &State, needs: &Needs) -> impl Iterator<Item = usize> {
    let providers = needs.fact_names().flat_map(|name| state.catalog.positions_of_providers(name)).copied();
    providers.chain(needs.calls.iter().filter_map(|name| state.catalog.position(name)))
}

/// What an action waits for.
pub(crate) fn needs_of(state: &State, action: &Action) -> Needs {
    let mut needs = Examined::for_offer(state, action, &Map::new()).needs;
    needs.add(&other_needs(state, action, &needs));
    needs
}

/// What its items, its checkpoints and the filters on it wait for. `own` is what its definition does.
fn other_needs(state: &State, action: &Action, own: &Needs) -> Needs {
    let (view, mut needs) = (View::of(state), Needs::default());
    if let Some(mut items) = each_item(state, action, &Map::new()) {
        items.retain(|item| !has_provided(state, action, item, &Needs::default()));
        // It is wanted though its list is used up, so the list must grow.
        if items.is_empty() {
            let maps = own.read.iter().filter(|fact| state.catalog.is_whole_map(fact));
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
    let adds_to = |name| action.is_read() || state.facts.within(&FactRef::whole(name)).next().is_none();
    let of_fact = |name| gap.within(name).count() + usize::from(gap.more.contains(name) && adds_to(name));
    action.provided_facts().map(of_fact).sum::<usize>() + usize::from(gap.calls.contains(&action.name))
}

/// Names what the goal lacks, for finding a plan that closed the same gap before.
pub(crate) fn key(state: &State) -> String {
    let gap = closure(state, Standing::of(state).needs);
    let names: BTreeSet<&str> = gap.fact_names().chain(&gap.calls).map(|name| &**name).collect();
    Vec::from_iter(names).join(",")
}
