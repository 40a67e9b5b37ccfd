//! The inputs and facts of a run, with their trust.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use belay_ir::time::Time;
use belay_ir::{Agent, FactRef, Map, Name, Value};

use crate::log::CallId;
use crate::report::Trust;
use crate::state::lineage::Lineage;

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) value: Value,
    pub(crate) source: Source,
    pub(crate) verified: bool,
    /// A completed write provided it, so it never goes dirty.
    pub(crate) written: bool,
    pub(crate) flaw: Option<Flaw>,
    pub(crate) dirty: bool,
    pub(crate) basis: Basis,
    pub(crate) expires: Option<Time>,
    pub(crate) lineage: Lineage,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Source {
    User,
    /// An earlier run. It is no witness, so any source replaces it.
    Memory,
    /// The fact's own default, which any source replaces too.
    Default,
    /// Code has worked it out from other facts.
    Derived,
    /// `concluded`: by `via model`.
    Call {
        call: CallId,
        action: Name,
        concluded: bool,
    },
}

#[derive(Clone, PartialEq)]
pub(crate) enum Flaw {
    /// Expired, or named by `invalidates`.
    Stale,
    /// Another source gave this other value.
    Disputed(Value, Source),
    Refuted,
}

/// Facts, each with the value that was seen. `None` is a fact that was not usable.
pub(crate) type Seen = Vec<(FactRef, Option<Value>)>;

/// What a value rests on.
#[derive(Clone, Default)]
pub(crate) struct Basis {
    pub(crate) values: Seen,
    /// For each `in` or `each` parameter of its call, what the list was made from.
    pub(crate) lists: Vec<(Name, Seen)>,
}

impl Basis {
    pub(crate) fn seen(&self) -> impl Iterator<Item = &(FactRef, Option<Value>)> {
        self.values.iter().chain(self.lists.iter().flat_map(|(_, seen)| seen))
    }

    pub(crate) fn facts(&self) -> impl Iterator<Item = &FactRef> {
        self.seen().map(|(fact, _)| fact)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arrival {
    /// The fact was missing or had another value.
    New,
    Same,
    Contradicts,
}

impl Source {
    pub(crate) fn call(&self) -> Option<CallId> {
        if let Self::Call { call, .. } = self { Some(*call) } else { None }
    }

    fn is_same_as(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Call { action: mine, .. }, Self::Call { action: theirs, .. }) if mine == theirs)
    }

    fn is_concluded(&self) -> bool {
        matches!(self, Self::Call { concluded: true, .. })
    }
}

impl Entry {
    pub(crate) fn trust(&self) -> Trust {
        match (&self.flaw, self.dirty, self.verified) {
            (Some(Flaw::Refuted), ..) => Trust::Invalid,
            (_, true, _) => Trust::Dirty,
            (Some(_), ..) => Trust::Suspicious,
            (None, false, true) => Trust::Verified,
            (None, false, false) => Trust::Available,
        }
    }

    pub(crate) fn is_usable(&self) -> bool {
        self.flaw.is_none() && !self.dirty
    }

    /// Known to be wrong, as opposed to merely old or doubted. Only this spreads to dependents.
    pub(crate) fn is_wrong(&self) -> bool {
        self.dirty || self.flaw == Some(Flaw::Refuted)
    }

    /// What the fact becomes when `new` arrives.
    fn meet(&self, mut new: Entry) -> (Entry, Arrival) {
        let same = self.value == new.value;
        let decisive = new.verified || new.source == Source::User || (new.written && !new.source.is_concluded());
        if let (Some(Flaw::Disputed(rival, by)), false, false) = (&self.flaw, self.dirty, decisive) {
            let sides = [(&self.value, &self.source), (rival, by)];
            let Some((_, ally)) =
                sides.into_iter().find(|(value, source)| **value == new.value && !source.is_same_as(&new.source))
            else {
                return (self.clone(), Arrival::Contradicts);
            };
            new.verified = !ally.is_concluded() && !new.source.is_concluded();
            return (new, Arrival::New);
        }
        if !self.is_usable()
            || decisive
            || matches!(self.source, Source::Memory | Source::Default)
            || self.source.is_same_as(&new.source)
        {
            let unchanged = same && self.is_usable() && self.source != Source::Default;
            let gained = unchanged && new.verified && !self.verified;
            new.verified |= unchanged && self.verified;
            new.written |= unchanged && self.written;
            return (new, if unchanged && !gained { Arrival::Same } else { Arrival::New });
        }
        let confirms = same && !self.source.is_concluded() && !new.source.is_concluded();
        match (same, self.verified) {
            // A model's word adds nothing to a source, but a source replaces a model's word.
            (true, _) if self.source.is_concluded() => (new, Arrival::Same),
            (true, false) if confirms => (Entry { verified: true, expires: new.expires, ..self.clone() }, Arrival::New),
            (true, _) => (self.clone(), Arrival::Same),
            (false, true) => (self.clone(), Arrival::Contradicts),
            (false, false) => {
                (Entry { flaw: Some(Flaw::Disputed(new.value, new.source)), ..self.clone() }, Arrival::Contradicts)
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Facts {
    entries: BTreeMap<FactRef, Entry>,
    /// The usable entries of each keyed fact.
    maps: BTreeMap<Name, Arc<Map>>,
    dependents: BTreeMap<FactRef, BTreeSet<FactRef>>,
    deadlines: BTreeSet<(Time, FactRef)>,
    /// Counts changes, in all and for each name, for caches of what was worked out from them.
    pub(crate) clock: u64,
    changed_at: HashMap<Name, u64>,
    /// The names of which some entry has had a lineage, so that no other is searched for one.
    traced: BTreeSet<Name>,
    /// Changed since the gate's input was last brought up to date.
    pub(crate) unsynced: BTreeSet<FactRef>,
}

impl Facts {
    pub(crate) fn new(agent: &Agent) -> Self {
        let keyed = agent.facts.iter().filter(|(_, fact)| fact.key.is_some());
        Self { maps: keyed.map(|(name, _)| (name.clone(), Arc::default())).collect(), ..Self::default() }
    }

    pub(crate) fn get(&self, fact: &FactRef) -> Option<&Entry> {
        self.entries.get(fact)
    }

    /// The usable value. A keyed fact without a key is the map of its usable entries.
    pub(crate) fn value(&self, fact: &FactRef) -> Option<Value> {
        match self.maps.get(&fact.name) {
            Some(map) if fact.key.is_none() => Some(Value::Map(map.clone())),
            _ => self.get(fact).filter(|entry| entry.is_usable()).map(|entry| entry.value.clone()),
        }
    }

    pub(crate) fn see<'a>(&self, facts: impl IntoIterator<Item = &'a FactRef>) -> Seen {
        facts.into_iter().map(|fact| (fact.clone(), self.value(fact))).collect()
    }

    /// Whether any of them now has a different usable value. Being unusable for a while is no change.
    pub(crate) fn differ(&self, seen: &Seen) -> bool {
        seen.iter().any(|(fact, then)| self.value(fact).is_some_and(|now| Some(now) != *then))
    }

    /// Whether a fact is wrong, or no longer has the value that was seen.
    pub(crate) fn has_changed(&self, fact: &FactRef, seen: Option<&Value>) -> bool {
        match self.get(fact) {
            Some(now) => now.is_wrong() || Some(&now.value) != seen,
            None => self.value(fact).as_ref() != seen,
        }
    }

    /// Whether a source has given the fact a value that is usable.
    pub(crate) fn is_provided(&self, fact: &FactRef) -> bool {
        self.value(fact).is_some() && self.get(fact).is_none_or(|entry| entry.source != Source::Default)
    }

    pub(crate) fn is_known(&self, name: &Name) -> bool {
        self.value(&FactRef::whole(name)).is_some()
    }

    /// The calls that gave these facts their values.
    pub(crate) fn sources<'a>(&'a self, facts: &'a [FactRef]) -> impl Iterator<Item = CallId> + 'a {
        facts.iter().flat_map(|fact| self.within(fact)).filter_map(|(_, entry)| entry.source.call())
    }

    pub(crate) fn lineage<'a>(&self, facts: impl IntoIterator<Item = &'a FactRef>) -> Lineage {
        let mut lineage = Lineage::default();
        let traced = facts.into_iter().filter(|fact| self.traced.contains(&fact.name));
        traced.flat_map(|fact| self.within(fact)).for_each(|(_, entry)| lineage.add(&entry.lineage));
        lineage
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&FactRef, &Entry)> {
        self.entries.iter()
    }

    /// The entry itself, or every entry of a keyed fact.
    pub(crate) fn within(&self, fact: &FactRef) -> impl Iterator<Item = (&FactRef, &Entry)> {
        self.entries
            .range(fact.clone()..)
            .take_while(move |(other, _)| other.name == fact.name && (fact.key.is_none() || other.key == fact.key))
    }

    pub(crate) fn changed_at(&self, name: &str) -> u64 {
        self.changed_at.get(name).copied().unwrap_or(0)
    }

    /// Since the clock showed this.
    pub(crate) fn are_unchanged<'a>(&self, names: impl IntoIterator<Item = &'a Name>, since: u64) -> bool {
        since == self.clock || names.into_iter().all(|name| self.changed_at(name) <= since)
    }

    pub(crate) fn due_to_expire(&self, now: Time) -> Vec<FactRef> {
        self.deadlines.iter().take_while(|(deadline, _)| *deadline <= now).map(|(_, fact)| fact.clone()).collect()
    }

    /// The facts that rest directly on this one.
    pub(crate) fn dependents(&self, fact: &FactRef) -> impl Iterator<Item = &FactRef> + use<'_> {
        let of_whole = fact.key.as_ref().and_then(|_| self.dependents.get(&FactRef::whole(&fact.name)));
        self.dependents.get(fact).into_iter().chain(of_whole).flatten()
    }

    /// These facts and all that rest on them. `through_writes` also follows what writes provided.
    pub(crate) fn downstream(
        &self,
        roots: impl IntoIterator<Item = FactRef>,
        through_writes: bool,
    ) -> BTreeSet<FactRef> {
        let mut pending: Vec<FactRef> = roots.into_iter().collect();
        let mut found: BTreeSet<FactRef> = pending.iter().cloned().collect();
        while let Some(fact) = pending.pop() {
            let followed = self
                .dependents(&fact)
                .filter(|next| through_writes || self.get(next).is_some_and(|entry| !entry.written));
            pending.extend(followed.filter(|next| found.insert((*next).clone())).cloned());
        }
        found
    }

    /// Weighs a value against the one that is there. The caller then settles what rests on it.
    pub(crate) fn receive(&mut self, fact: &FactRef, new: Entry) -> Arrival {
        let (entry, arrival) = match self.get(fact) {
            Some(old) => old.meet(new),
            None => (new, Arrival::New),
        };
        self.store(fact, entry);
        arrival
    }

    pub(crate) fn update(&mut self, fact: &FactRef, change: impl FnOnce(&mut Entry)) {
        if let Some(mut entry) = self.get(fact).cloned() {
            change(&mut entry);
            self.store(fact, entry);
        }
    }

    pub(crate) fn store(&mut self, fact: &FactRef, entry: Entry) {
        let old = self.entries.remove(fact);
        self.traced.extend((!entry.lineage.is_plain()).then(|| fact.name.clone()));
        if let Some(old) = &old {
            for ground in old.basis.facts() {
                self.dependents.entry(ground.clone()).or_default().remove(fact);
            }
            if let Some(deadline) = old.expires {
                self.deadlines.remove(&(deadline, fact.clone()));
            }
        }
        for ground in entry.basis.facts() {
            self.dependents.entry(ground.clone()).or_default().insert(fact.clone());
        }
        self.deadlines.extend(entry.expires.filter(|_| entry.flaw.is_none()).map(|deadline| (deadline, fact.clone())));
        if old.is_none_or(|old| old.trust() != entry.trust() || old.value != entry.value) {
            if let (Some(map), Some(key)) = (self.maps.get_mut(&fact.name), &fact.key) {
                let map = Arc::make_mut(map);
                match entry.is_usable() {
                    true => map.insert(key.clone(), entry.value.clone()),
                    false => map.remove(key),
                };
            }
            self.clock += 1;
            self.changed_at.insert(fact.name.clone(), self.clock);
            self.unsynced.insert(fact.clone());
        }
        self.entries.insert(fact.clone(), entry);
    }
}
