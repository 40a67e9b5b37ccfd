//! Long-term memory: what a run is reminded of at its start, and what it has remembered for the next.

use belay_ir::time::Time;
use belay_ir::{FactRef, Name, Value};

use super::{Flow, Step};
use crate::log::{Alarm, Event, Memory};
use crate::recall::Index;
use crate::state::facts::Source;

/// Of one keyed fact, since each takes room in every prompt.
const MOST_ENTRIES: usize = 16;

impl Step<'_> {
    /// `about` is the run's inputs and first message.
    pub(super) fn recall(&mut self, memories: Vec<Memory>, about: String) {
        let (agent, now, mut facts) = (self.catalog.agent(), self.state.now, Vec::new());
        for (name, lifetime) in &agent.memory.remember {
            let declared = agent.facts.get(name);
            let lifetime = declared.and_then(|fact| fact.expires).map_or(*lifetime, |expires| expires.min(*lifetime));
            let usable = |memory: &Memory| {
                let fits = memory.fact.name == *name
                    && memory.fact.key.is_some() == agent.is_keyed(name)
                    && self.state.facts.get(&memory.fact).is_none();
                // The agent may have changed since it was written.
                let value =
                    declared.filter(|_| fits && now.since(memory.at) < lifetime)?.ty.conform(&memory.value).ok()?;
                Some(Memory { value, ..memory.clone() })
            };
            let own: Vec<Memory> = memories.iter().filter_map(usable).collect();
            let key = |memory: &Memory| memory.fact.key.as_deref().unwrap_or_default().to_owned();
            let near = Index::new(own.iter().map(|memory| vec![(key(memory), 2.0), (memory.value.to_text(), 1.0)]))
                .scores(&[(about.clone(), 100)]);
            let mut scored: Vec<(f64, Memory)> = near.into_iter().zip(own).collect();
            for (score, memory) in &mut scored {
                // It halves every quarter of the lifetime, so a fresh memory beats an old one that fits a little better.
                let decay = 0.5_f64.powf(4.0 * now.since(memory.at).0 as f64 / lifetime.0 as f64);
                *score = if about.contains(&key(memory)) { 2.0 + decay } else { (*score + 0.01) * decay };
            }
            scored.sort_by(|one, other| other.0.total_cmp(&one.0));
            facts.extend(scored.into_iter().take(MOST_ENTRIES).map(|(_, memory)| memory));
        }
        if !facts.is_empty() {
            self.emit(Event::Recalled { facts });
        }
    }

    /// Before anything else is blamed for a failure, what it took from memory is read afresh.
    pub(crate) fn doubt_memories(&mut self, alarm: &Alarm) -> Option<Flow> {
        if crate::correct::is_users_change(alarm.signal) || alarm.kind.is_some_and(|kind| kind.is_transient()) {
            return None;
        }
        let facts = &self.state.facts;
        let is_suspect = |fact: &&FactRef| {
            let is_read = |resting: &FactRef| alarm.facts.iter().any(|read| read.overlaps(resting));
            self.catalog.providers(&fact.name).next().is_some()
                && facts.downstream([(*fact).clone()], false).iter().any(is_read)
        };
        let recalled = self.catalog.agent().memory.remember.keys().flat_map(|name| {
            let whole = FactRef::whole(name);
            Vec::from_iter(
                facts
                    .within(&whole)
                    .filter(|(_, entry)| entry.source == Source::Memory && entry.is_usable())
                    .map(|(fact, _)| fact.clone()),
            )
        });
        let facts: Vec<FactRef> = recalled.filter(|fact| is_suspect(&fact)).collect();
        (!facts.is_empty()).then(|| {
            self.emit(Event::Doubted { facts });
            Flow::Again
        })
    }

    /// What was only recalled is not written again, or it would never expire.
    pub(super) fn memorize(&mut self) {
        let state = &*self.state;
        let changed = |(name, _): &(&Name, _)| state.facts.changed_at(name) > state.memorized.as_of;
        let (mut facts, mut forgotten) = (Vec::new(), Vec::<FactRef>::new());
        for (name, lifetime) in self.catalog.agent().memory.remember.iter().filter(changed) {
            for (fact, entry) in state.facts.within(&FactRef::whole(name)) {
                let now: Option<&Value> = entry.is_usable().then_some(&entry.value);
                match now {
                    _ if state.memorized.facts.get(fact).is_some_and(|written| written.as_ref() == now) => {}
                    Some(_) if entry.source == Source::Memory => {}
                    Some(value) => {
                        // A reading from the cache is older than the run.
                        let lasts = state.agent().facts.get(name).and_then(|declared| declared.expires);
                        let at = entry
                            .expires
                            .zip(lasts)
                            .map_or(state.now, |(end, lasts)| Time(end.0 - i128::from(lasts.0)));
                        let expires = at.after(lasts.map_or(*lifetime, |lasts| lasts.min(*lifetime)));
                        facts.push(Memory { fact: fact.clone(), value: value.clone(), at, expires });
                    }
                    None => forgotten.push(fact.clone()),
                }
            }
        }
        self.state.memorized.as_of = self.state.facts.clock;
        if !(facts.is_empty() && forgotten.is_empty()) {
            self.emit(Event::Remembered { facts, forgotten });
        }
    }
}
