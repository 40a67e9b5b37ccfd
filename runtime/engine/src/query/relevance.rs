//! Which actions a round is about, when there are too many to show.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Action, Name, digest, text};

use crate::query::focus::Focus;
use crate::query::gap::supplied_by;
use crate::query::standing::Standing;
use crate::state::State;
use crate::state::needs::Needs;
use crate::state::view::View;

/// The share of a score that comes from vectors, when there are any.
const BY_VECTOR: f64 = 0.55;
/// Added for closing some of the gap.
const FOR_THE_GAP: f64 = 0.5;
/// A shorter message, such as "Yes, do that", means whatever came before it.
const SHORT_MESSAGE: usize = 24;

/// What the model asked for, the user's latest words, the step, the goal and the gap, each with how much it counts.
pub(crate) fn topic(state: &State, focus: &Focus) -> Vec<(String, u32)> {
    let mut said = state.transcript.user_words().rev().cloned();
    let (latest, earlier) = (said.next().unwrap_or_default(), said.next().unwrap_or_default());
    let describe = |name: &Name| {
        let description = state.agent().facts.get(name).and_then(|fact| fact.description.as_deref());
        format!("{name} {}", description.unwrap_or_default())
    };
    let missing: BTreeSet<&Name> =
        focus.gap.facts.iter().map(|fact| &fact.name).filter(|name| !state.agent().is_researched(name)).collect();
    let goal = state.agent().goal.as_ref().map(|goal| View::of(state).say(&goal.text));
    let earlier_weight = if latest.len() < SHORT_MESSAGE { 100 } else { 25 };
    let sought =
        focus.gap.facts.iter().filter(|fact| state.agent().is_researched(&fact.name)).flat_map(|fact| &fact.key);
    let parts = [
        (text::list(sought, 8), 200),
        (state.funnel.needs.last().cloned().unwrap_or_default(), 200),
        (latest, 100),
        (earlier, earlier_weight),
        (text::list(focus.steps.iter().map(|(step, _)| &step.description), 8), 100),
        (goal.unwrap_or_default(), 70),
        (text::list(missing.into_iter().map(describe), 8), 40),
    ];
    let clipped = parts.into_iter().map(|(part, weight)| (text::clip(part.trim(), 1000), weight));
    clipped.filter(|(part, _)| !part.is_empty()).collect()
}

pub(crate) fn current_topic(state: &State) -> Vec<(String, u32)> {
    topic(state, &Focus::of(state, Needs::default()))
}

/// A short name for whatever a ranking or a shortlist was made for.
pub(crate) fn key(about: &(impl serde::Serialize + ?Sized)) -> String {
    digest(serde_json::json!(about).to_string())[..16].into()
}

/// Puts the nearest to the topic first.
pub(crate) fn rank(state: &State, actions: &mut [&Action], topic: &[(String, u32)], gap: &Needs) {
    let by_text = state.catalog.recall_index().scores(topic);
    let has_vectors = !state.funnel.nearest.is_empty() && state.funnel.ranked_for == key(topic);
    actions.sort_by_cached_key(|action| {
        let mut score = state.catalog.position(&action.name).map_or(0.0, |position| by_text[position]);
        if has_vectors {
            let by_vector =
                state.funnel.nearest.get(&action.name).map_or(0.0, |nearness| f64::from(*nearness) / 1000.0);
            score = BY_VECTOR * by_vector + (1.0 - BY_VECTOR) * score;
        }
        if supplied_by(state, gap, action) > 0 {
            score += FOR_THE_GAP;
        }
        Reverse((score * 1e9) as i64)
    });
}

/// Keeps what is wanted and, for each thing in the gap, at least its first provider. Gives the rest.
pub(crate) fn keep<'a>(
    actions: &mut Vec<&'a Action>,
    gap: &Needs,
    is_wanted: impl Fn(usize, &Action) -> bool,
) -> Vec<&'a Action> {
    let stays = |(position, action): (usize, &&Action)| is_wanted(position, action) || gap.calls.contains(&action.name);
    let mut stays: Vec<bool> = actions.iter().enumerate().map(stays).collect();
    let mut providers: BTreeMap<&Name, Vec<usize>> = BTreeMap::new();
    for (position, action) in actions.iter().enumerate() {
        for fact in action.provided_facts().filter(|fact| gap.lacks(fact)) {
            providers.entry(fact).or_default().push(position);
        }
    }
    for providers in providers.values() {
        if let Some(first) = providers.first().filter(|_| providers.iter().all(|position| !stays[*position])) {
            stays[*first] = true;
        }
    }
    let mut stays = stays.into_iter();
    actions.extract_if(.., |_| stays.next() != Some(true)).collect()
}

/// With `recall`, those that provide a fact or are in the plan, and twice its number of the nearest by text.
pub(crate) fn actions_to_plan_with(state: &State) -> Vec<&Action> {
    let mut actions: Vec<&Action> = state.agent().actions.iter().collect();
    let Some(recall) = state.agent().funnel.recall else { return actions };
    rank(state, &mut actions, &current_topic(state), &Needs::default());
    let counted = Standing::of(state).needs.calls;
    let is_needed = |action: &Action| {
        let is_planned = state.plan.steps().iter().any(|step| step.using.contains(&action.name));
        !action.provides.is_empty() || counted.contains(&action.name) || is_planned
    };
    keep(&mut actions, &Needs::default(), |position, action| position < recall.get() as usize * 2 || is_needed(action));
    actions
}
