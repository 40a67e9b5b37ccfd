//! Moves that need no model.
//!
//! The solver takes the best-ranked candidate, with the first untried value of each parameter that can be listed.
//! Backtracking over failed paths makes that a complete search.

use std::collections::BTreeSet;

use belay_ir::{Action, FactRef, Map, Name, Via};

use crate::admission::offer::{Candidate, Narrowed};
use crate::query::choices::{Choices, is_untried, keys_of};
use crate::query::focus::Focus;
use crate::state::State;
use crate::state::needs::Needs;

/// An action, and the arguments of each call to it.
pub(super) type Move<'a> = (&'a Action, Vec<Map>);

/// Reads with no open argument that are the only provider of something in the gap, and that do not affect each other.
pub(super) fn forced<'a>(state: &State, narrowed: &Narrowed<'a>, focus: &Focus) -> Vec<Move<'a>> {
    let mut moves: Vec<Move> = Vec::new();
    // The facts that those change, and the facts that they provide or name.
    let (mut changed, mut touched) = (BTreeSet::new(), BTreeSet::new());
    for Candidate { action, fresh, .. } in
        narrowed.candidates.iter().filter(|each| each.action.is_read() && !each.fresh.is_empty())
    {
        let is_rival = |other: &Action| {
            other.name != action.name && action.fallback.as_ref() != Some(&other.name) && focus.allows(state, other)
        };
        let is_only_source = |name: &&Name| !state.catalog.providers(name).any(is_rival);
        let closes = |gap: &Needs| {
            gap.calls.contains(&action.name)
                || action.provided_facts().filter(is_only_source).any(|name| gap.lacks(name))
        };
        let is_free = !matches!(action.via, Via::User(_) | Via::Agent(_));
        let changes = || action.provided_facts().chain(action.invalidates.iter().map(|(name, _)| name));
        let touches = || action.provided_facts().chain(state.catalog.mentions(&action.name));
        let is_independent =
            !changes().any(|name| touched.contains(name)) && !touches().any(|name| changed.contains(name));
        if is_independent && (closes(&focus.gap) || (is_free && closes(&focus.wished))) {
            changed.extend(changes());
            touched.extend(touches());
            moves.push((action, fresh.clone()));
        }
    }
    moves
}

/// The calls to make next. Arguments that are left out are asked of the user.
pub(super) fn solve<'a>(state: &State, narrowed: &Narrowed<'a>, gap: &Needs) -> Option<Move<'a>> {
    narrowed.candidates.iter().filter(|candidate| candidate.closes > 0).find_map(
        |Candidate { action, fresh, .. }| {
            let calls = match action.via {
                _ if action.is_closed() => fresh.clone(),
                // Its arguments word a question, and the user cannot be asked what to ask them.
                Via::User(_) if Choices::of(state, action).needs_free => Vec::new(),
                Via::User(_) => Vec::from_iter(for_missing_key(state, action, gap)),
                _ if !action.is_read() => vec![Map::new()],
                _ => Vec::from_iter(for_missing_key(state, action, gap).or_else(|| first_untried(state, action))),
            };
            (!calls.is_empty()).then_some((*action, calls))
        },
    )
}

/// A choice for an entry that the gap names or, if it only wants more, for one that is not there yet.
fn for_missing_key(state: &State, action: &Action, gap: &Needs) -> Option<Map> {
    if action.provides.iter().all(|provide| provide.key.is_none()) {
        return None;
    }
    let choices = Choices::of(state, action);
    let first = |is_wanted: &dyn Fn(&FactRef) -> bool| {
        choices
            .all()
            .find(|given| keys_of(state, action, given).iter().any(is_wanted) && is_untried(state, action, given))
    };
    first(&|entry| gap.facts.contains(entry))
        .or_else(|| first(&|entry| gap.more.contains(&entry.name) && state.facts.value(entry).is_none()))
}

fn first_untried(state: &State, action: &Action) -> Option<Map> {
    let choices = Choices::of(state, action);
    if !choices.needs_free {
        return choices.all().find(|given| is_untried(state, action, given));
    }
    let earlier: Vec<_> = state.calls.all.iter().filter(|call| call.proposal.action == action.name).collect();
    let was_used =
        |given: &Map| earlier.iter().any(|call| given.iter().all(|(name, value)| call.args.get(name) == Some(value)));
    choices.all().find(|given| !was_used(given)).or_else(|| choices.all().next())
}
