//! The facts in a prompt. Each is said once: what a result in the history already shows is not listed again, and a
//! large value is only described.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use belay_ir::{FactRef, Map, Value, text};

use crate::disclosure::parts::{as_data, shape, walk};
use crate::disclosure::{Disclosure, notation};
use crate::log::CallId;
use crate::prompt::blocks::{block, comment, data};
use crate::prompt::tools::{READ, SEARCH};
use crate::state::calls::Call;

/// In bytes. A value that would take more is shown as a handle, as is one that would take a quarter of the context.
pub(super) const LARGE: usize = 24_000;
/// A shorter value costs less to repeat than to refer to.
pub(super) const WORTH_A_REFERENCE: usize = 120;

/// What a prompt shows of values, and what it has shown so far.
pub(super) struct Showing {
    pub(super) large: usize,
    /// The calls whose results are in it whole.
    pub(super) results: BTreeSet<CallId>,
    pub(super) has_handle: bool,
}

impl Showing {
    /// `room` is the context, in tokens.
    pub(super) fn within(room: Option<u64>) -> Self {
        let large = room.map_or(LARGE, |tokens| (tokens as usize).clamp(2000, LARGE));
        Self { large, results: BTreeSet::new(), has_handle: false }
    }

    pub(super) fn handle(&mut self, handle: &str, value: &Value) -> String {
        self.has_handle = true;
        format!("(not shown; give the handle {handle} to {SEARCH} or {READ}) {}", shape(&as_data(value.clone())))
    }
}

/// Which facts a block holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Whenever,
    /// Before a model first decided. These seldom change, so they go before the history, where a provider caches them.
    Early,
    Later,
}

pub(super) fn facts(shown: Disclosure, showing: &mut Showing, known: Known) -> String {
    let (state, agent) = (shown.state, shown.state.agent());
    let when = |name: &str| {
        let fact = FactRef::whole(&name.into());
        let mut sources = state.facts.within(&fact).filter_map(|(_, entry)| entry.source.call());
        if sources.all(|call| Some(call) < state.funnel.first_decision) { Known::Early } else { Known::Later }
    };
    let names = agent
        .value_names()
        .filter(|name| !agent.is_researched(name) && (known == Known::Whenever || known == when(name)));
    block("facts", names.filter_map(|name| line(shown, name, showing)))
}

fn line(shown: Disclosure, name: &str, showing: &mut Showing) -> Option<String> {
    let (state, agent, fact) = (shown.state, shown.state.agent(), FactRef::whole(&name.into()));
    let value = shown.fact(&fact, &state.facts.value(&fact)?);
    let entries = value.as_map().filter(|_| agent.is_keyed(name));
    let about = match agent.facts.get(name) {
        Some(fact) => comment(fact.description.as_ref()),
        None => comment(agent.input(name)?.field.description.as_ref()),
    };
    match (entries, shown.hides(name)) {
        (Some(entries), _) if entries.is_empty() => return None,
        (Some(entries), true) => {
            let keys = text::list(entries.keys().map(|key| Value::String(key.clone())), 50);
            return Some(format!("{name} is known for {}{about}", data(keys)));
        }
        (None, true) => return Some(format!("{name} is known{about}")),
        (_, false) => {}
    }
    // Criteria name facts, so under a goal a short one is always given by its name.
    let is_short = !state.is_conversation() && value.to_string().len() < WORTH_A_REFERENCE;
    let untold = if is_short { Some(value.clone()) } else { untold(shown, &fact, &value, showing) };
    let Some(untold) = untold else {
        return (!state.is_conversation()).then(|| format!("{name} is as the results above show{about}"));
    };
    let mut written = notation::write(&untold);
    if written.len() > showing.large {
        written =
            showing.handle(if entries.is_some() { format!("{name}[KEY]") } else { name.into() }.as_str(), &untold);
    }
    let more = if untold == value { "" } else { ", and what the results above show" };
    Some(format!("{name} = {}{more}{about}", data(written)))
}

/// What of a fact no result in the prompt shows.
fn untold(shown: Disclosure, fact: &FactRef, value: &Value, showing: &Showing) -> Option<Value> {
    let state = shown.state;
    let mut parts_by_call = BTreeMap::new();
    let mut is_told = |entry: &FactRef| {
        let Some(entry) = state.facts.get(entry) else { return false };
        let Some(id) = entry.source.call().filter(|id| showing.results.contains(id)) else { return false };
        // That a write was made is told by its result, and so is a flag that it sets.
        let is_flag = entry.written && entry.value == Value::Bool(true);
        is_flag || is_among(&entry.value, parts_by_call.entry(id).or_insert_with(|| parts_of(&state.calls[id])))
    };
    let Some(entries) = value.as_map().filter(|_| state.catalog.is_whole_map(fact)) else {
        return (!is_told(fact)).then(|| value.clone());
    };
    let mut rest: Map = entries.clone();
    rest.retain(|key, _| !is_told(&FactRef { name: fact.name.clone(), key: Some(key.clone()) }));
    (!rest.is_empty()).then(|| rest.into())
}

/// Every part of a call's arguments and result, and the keys of each record.
fn parts_of(call: &Call) -> HashSet<Value> {
    let mut parts = HashSet::new();
    for whole in call.result.iter().chain([&call.args]) {
        walk(whole, &mut Vec::new(), &mut |_, part| {
            parts.extend(part.as_map().map(|fields| Value::List(fields.keys().cloned().map(Value::String).collect())));
            parts.insert(part.clone())
        });
    }
    parts
}

/// Whether it is one of the parts, or some fields of one. Whatever code has worked out from them is news.
fn is_among(value: &Value, parts: &HashSet<Value>) -> bool {
    let has_fields = |part: &Value, fields: &Map| fields.iter().all(|(name, item)| part.get(name) == Some(item));
    parts.contains(value) || value.as_map().is_some_and(|fields| parts.iter().any(|part| has_fields(part, fields)))
}

/// The facts that a result in the prompt gave, and that can no longer be relied on.
pub(super) fn outdated(shown: Disclosure, showing: &Showing) -> Option<String> {
    let state = shown.state;
    let entries =
        state.facts.iter().filter(|(fact, entry)| !entry.is_usable() && !state.agent().is_researched(&fact.name));
    let told = entries.filter(|(_, entry)| entry.source.call().is_some_and(|id| showing.results.contains(&id)));
    let told = told.filter(|(fact, _)| !state.round.gap.contains(&fact.to_string()));
    let names = text::list(told.map(|(fact, _)| shown.fact_ref(fact)), 20);
    (!names.is_empty()).then(|| format!("No longer to be relied on: {}", data(names)))
}
