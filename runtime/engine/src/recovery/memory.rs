//! Long-term memory: what a run is reminded of at its start, and what it has remembered for the next.

use belay_ir::time::{Duration, Time};
use belay_ir::{FactRef, Name};

use crate::admission::origins::taint_to_remember;
use crate::journal::{Flow, Journal};
use crate::log::{Alarm, Event, Memory};
use crate::recall::Index;
use crate::state::State;
use crate::state::facts::{Entry, Source};

/// Of one keyed fact, since each takes room in every prompt.
const MOST_ENTRIES: usize = 16;

/// `about` is the run's inputs and first message.
pub(crate) fn recall(journal: &mut Journal, memories: &[Memory], about: &str) {
    let state = journal.state();
    let mut facts = Vec::new();
    for name in state.agent().memory.remember.keys() {
        let usable =
            memories.iter().filter(|memory| memory.fact.name == *name).filter_map(|memory| usable(state, memory));
        facts.extend(most_relevant(state, usable.collect(), lifetime(state, name), about));
    }
    if !facts.is_empty() {
        journal.emit(Event::Recalled { facts });
    }
}

/// How long a fact is remembered, or stays good if that is shorter.
fn lifetime(state: &State, name: &Name) -> Duration {
    let remembered = state.agent().memory.remember.get(name).copied().unwrap_or_default();
    state.agent().facts.get(name).and_then(|fact| fact.expires).map_or(remembered, |expires| expires.min(remembered))
}

/// The agent may have changed since the memory was written.
fn usable(state: &State, memory: &Memory) -> Option<Memory> {
    let declared = state.agent().facts.get(&memory.fact.name)?;
    let fits = memory.fact.key.is_some() == declared.key.is_some() && !state.facts.is_provided(&memory.fact);
    if !fits || state.now.since(memory.at) >= lifetime(state, &memory.fact.name) {
        return None;
    }
    Some(Memory { value: declared.ty.conform(&memory.value).ok()?, ..memory.clone() })
}

fn most_relevant(state: &State, memories: Vec<Memory>, lifetime: Duration, about: &str) -> Vec<Memory> {
    let key = |memory: &Memory| memory.fact.key.as_deref().unwrap_or_default().to_owned();
    let index = Index::new(memories.iter().map(|memory| vec![(key(memory), 2.0), (memory.value.to_text(), 1.0)]));
    let mut scored = Vec::new();
    for (nearness, memory) in index.scores(&[(about.to_owned(), 100)]).into_iter().zip(memories) {
        // It halves every quarter of the lifetime, so a fresh memory beats an old one that fits a little better.
        let decay = 0.5_f64.powf(4.0 * state.now.since(memory.at).0 as f64 / lifetime.0 as f64);
        let score = if about.contains(&key(&memory)) { 2.0 + decay } else { (nearness + 0.01) * decay };
        scored.push((score, memory));
    }
    scored.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    scored.into_iter().take(MOST_ENTRIES).map(|(_, memory)| memory).collect()
}

/// Before anything else is blamed for a failure, what it took from memory is read afresh. A fact that nothing can
/// read again, such as a running total, is never doubted: that would erase it.
pub(super) fn doubt(journal: &mut Journal, alarm: &Alarm) -> Option<Flow> {
    if alarm.is_users_change() || alarm.is_transient() {
        return None;
    }
    let state = journal.state();
    let is_behind = |resting: &FactRef| alarm.facts.iter().any(|read| read.overlaps(resting));
    let mut facts = Vec::new();
    for name in state.agent().memory.remember.keys().filter(|name| state.catalog.can_read_again(name)) {
        for (fact, entry) in state.facts.within(&FactRef::whole(name)) {
            let is_recalled = entry.source == Source::Memory && entry.is_usable();
            if is_recalled && state.facts.downstream([fact.clone()], false).iter().any(is_behind) {
                facts.push(fact.clone());
            }
        }
    }
    if facts.is_empty() {
        return None;
    }
    journal.emit(Event::Doubted { facts });
    Some(Flow::Again)
}

/// Records what has changed of the facts that are remembered.
pub(crate) fn memorize(journal: &mut Journal) {
    for call in journal.state().recovery.to_restore.clone().into_iter().rev() {
        journal.emit(Event::Restored { call });
    }
    let state = journal.state();
    let (mut facts, mut forgotten) = (Vec::new(), Vec::new());
    let names = state.agent().memory.remember.keys();
    for name in names.filter(|name| state.facts.changed_at(name) > state.caches.memorized_at) {
        for (fact, entry) in state.facts.within(&FactRef::whole(name)) {
            let written = state.memorized.get(fact);
            let value = entry.is_usable().then_some(&entry.value);
            match value {
                _ if written.is_some_and(|written| written.as_ref() == value) => {}
                // What was only recalled is not written again, or it would never expire.
                Some(_) if matches!(entry.source, Source::Memory | Source::Default) && written.is_none() => {}
                Some(_) => facts.push(memory_of(state, fact, entry)),
                None => forgotten.push(fact.clone()),
            }
        }
    }
    journal.note_memorized();
    if !(facts.is_empty() && forgotten.is_empty()) {
        journal.emit(Event::Remembered { facts, forgotten });
    }
}

fn memory_of(state: &State, fact: &FactRef, entry: &Entry) -> Memory {
    // A reading from the cache is older than the run.
    let lasts = state.agent().facts.get(&fact.name).and_then(|declared| declared.expires);
    let at = entry.expires.zip(lasts).map_or(state.now, |(end, lasts)| Time(end.0 - i128::from(lasts.0)));
    let (expires, origin) = (at.after(lifetime(state, &fact.name)), taint_to_remember(state, &entry.lineage));
    Memory { fact: fact.clone(), value: entry.value.clone(), at, expires, origin }
}
