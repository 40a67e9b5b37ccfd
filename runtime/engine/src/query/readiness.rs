//! What an action's own definition says before any argument is chosen.
//!
//! Each round asks this of every action, and few answers change from one round to the next.

use std::sync::{Arc, PoisonError};

use belay_ir::Map;

use crate::query::examine::Examined;
use crate::state::State;
use crate::state::caches::Readiness;

/// Of the action at this position. It is kept until a fact that the action names has changed.
pub(crate) fn readiness(state: &State, position: usize) -> Arc<Readiness> {
    let kept = || state.caches.readiness.lock().unwrap_or_else(PoisonError::into_inner);
    let is_current = |kept: &&Arc<Readiness>| {
        state.catalog.rests_on(position).is_some_and(|names| state.facts.are_unchanged(names, kept.clock))
    };
    if let Some(kept) = kept().get(position).and_then(Option::as_ref).filter(is_current) {
        return kept.clone();
    }
    let actions = &state.agent().actions;
    let examined = Examined::for_offer(state, &actions[position], &Map::new());
    let objection = examined.objection().cloned();
    let readiness = Arc::new(Readiness { objection, needs: examined.needs, clock: state.facts.clock });
    let mut kept = kept();
    kept.resize(actions.len(), None);
    kept[position] = Some(readiness.clone());
    readiness
}
