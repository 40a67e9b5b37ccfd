//! Changing a fact, and dirtying exactly what rests on it.
//!
//! A value is dirty while something that it saw is wrong or different. So when a fact is redone
//! and comes out the same, what rested on it is good again without being redone.

use std::collections::{BTreeSet, VecDeque};

use belay_ir::time::{Duration, Time};
use belay_ir::{Action, FactRef, Name, Value, Via};

use super::State;
use super::facts::{Arrival, Basis, Entry, Flaw, Seen, Source};
use crate::log::{CallId, Memory, Observed};

impl State {
    pub(super) fn set_by_user(&mut self, fact: &FactRef, value: &Value, verified: bool) {
        let entry = self.entry(&fact.name, value, Source::User, verified, Basis::default());
        self.facts.receive(fact, entry);
        self.settle([fact.clone()]);
    }

    pub(super) fn set_from_memory(&mut self, Memory { fact, value, at, .. }: &Memory) {
        let entry = self.entry(&fact.name, value, Source::Memory, false, Basis::default());
        self.facts.receive(fact, Entry { expires: self.expiry(&fact.name, *at), ..entry });
    }

    fn expiry(&self, name: &str, read_at: Time) -> Option<Time> {
        Some(read_at.after(self.agent().facts.get(name)?.expires?))
    }

    /// Stores what a call provided, and says how each fact took it.
    pub(super) fn provide(&mut self, id: CallId, action: &Action, observed: &Observed) -> Vec<(FactRef, Arrival)> {
        let (provided, read_at) =
            (&observed.facts, self.now.after(Duration(-observed.age.map_or(0, |age| age.0.max(0)))));
        // Nothing rests on its own earlier value, nor on what rested on that.
        let own = self.facts.downstream(provided.iter().map(|each| each.fact.clone()), false);
        let own_names: BTreeSet<&Name> = own.iter().map(|fact| &fact.name).collect();
        let is_other = |(fact, _): &(FactRef, Option<Value>)| {
            !own.contains(fact) && (fact.key.is_some() || !own_names.contains(&fact.name))
        };
        let others = |seen: &Seen| seen.iter().filter(|ground| is_other(ground)).cloned().collect::<Seen>();
        let source = Source::Call { call: id, action: action.name.clone(), concluded: action.via == Via::Model };
        let mut entries = Vec::new();
        for each in provided {
            let saw = &self.calls[id].basis;
            let mut basis = Basis {
                values: others(&saw.values),
                lists: saw.lists.iter().map(|(param, seen)| (param.clone(), others(seen))).collect(),
            };
            basis.values.extend(others(&self.facts.see(&each.read)));
            let verified = (each.verified || matches!(action.via, Via::User(_))) && action.via != Via::Model;
            let mut entry = Entry {
                written: !action.is_read(),
                expires: self.expiry(&each.fact.name, read_at),
                ..self.entry(&each.fact.name, &each.value, source.clone(), verified, basis)
            };
            // What it saw may have changed while the call was in flight.
            entry.dirty = self.is_dirty(&entry);
            entries.push((each.fact.clone(), entry));
        }
        let arrivals: Vec<_> =
            entries.into_iter().map(|(fact, entry)| (fact.clone(), self.facts.receive(&fact, entry))).collect();
        self.settle(arrivals.iter().map(|(fact, _)| fact.clone()));
        arrivals
    }

    /// Marks a fact, or every key of one. A worse flaw is never replaced by a lesser.
    pub(super) fn mark(&mut self, fact: &FactRef, flaw: &Flaw) {
        let marked: Vec<FactRef> = self
            .facts
            .within(fact)
            .filter(|(_, entry)| entry.flaw != Some(Flaw::Refuted))
            .map(|(fact, _)| fact.clone())
            .collect();
        marked.iter().for_each(|fact| self.facts.update(fact, |entry| entry.flaw = Some(flaw.clone())));
        self.settle(marked);
    }

    /// The facts that a call is still the source of.
    pub(crate) fn facts_from(&self, id: CallId) -> Vec<FactRef> {
        let still = |fact: &&FactRef| self.facts.get(fact).is_some_and(|entry| entry.source.call() == Some(id));
        self.calls[id].provided.iter().filter(still).cloned().collect()
    }

    fn entry(&self, name: &str, value: &Value, source: Source, verified: bool, basis: Basis) -> Entry {
        let expires = self.expiry(name, self.now);
        Entry { value: value.clone(), source, verified, written: false, flaw: None, dirty: false, basis, expires }
    }

    fn settle(&mut self, changed: impl IntoIterator<Item = FactRef>) {
        let mut pending: VecDeque<FactRef> = changed.into_iter().collect();
        while let Some(fact) = pending.pop_front() {
            let flipped =
                |next: &&FactRef| self.facts.get(next).is_some_and(|entry| entry.dirty != self.is_dirty(entry));
            let flips: BTreeSet<FactRef> = self.facts.dependents(&fact).filter(flipped).cloned().collect();
            for next in flips {
                self.facts.update(&next, |entry| entry.dirty = !entry.dirty);
                pending.push_back(next);
            }
        }
    }

    fn is_dirty(&self, entry: &Entry) -> bool {
        let left_list = |(param, seen): &(Name, Seen)| {
            let wrong = seen.iter().any(|(fact, _)| self.facts.get(fact).is_some_and(Entry::is_wrong));
            wrong
                || (self.facts.differ(seen) && entry.source.call().is_some_and(|call| self.has_left_list(call, param)))
        };
        !entry.written
            && (entry.basis.values.iter().any(|(fact, seen)| self.has_changed(fact, seen.as_ref()))
                || entry.basis.lists.iter().any(left_list))
    }

    pub(crate) fn has_changed(&self, fact: &FactRef, seen: Option<&Value>) -> bool {
        match self.facts.get(fact) {
            Some(now) => now.is_wrong() || Some(&now.value) != seen,
            None => self.facts.value(fact).as_ref() != seen,
        }
    }

    pub(crate) fn has_left_list(&self, id: CallId, param: &str) -> bool {
        let call = &self.calls[id];
        let declared =
            self.catalog.action(&call.proposal.action).and_then(|action| Some((action, action.param(param)?)));
        let (Some((action, param)), Some(args)) = (declared, call.args.as_map()) else { return false };
        let list = self.listed(action, param, self.view().with_args(args, &[]));
        args.get(&param.field.name).is_some_and(|value| list.items.is_ok() && !list.admits(param, value))
    }
}
