//! What is missing for a condition to hold.

use std::collections::BTreeSet;

use belay_ir::{FactRef, Judgement, Name, Trace};

/// What unmet conditions are waiting for.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    pub(crate) facts: BTreeSet<FactRef>,
    /// Keyed facts of which more entries might help.
    pub(crate) more: BTreeSet<Name>,
    pub(crate) calls: BTreeSet<Name>,
    pub(crate) unjudged: Vec<Judgement>,
    /// What they read, which is where a root cause is looked for.
    pub(crate) read: BTreeSet<FactRef>,
}

impl Needs {
    pub(crate) fn of_facts(facts: impl IntoIterator<Item = FactRef>) -> Self {
        Self { facts: facts.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn add(&mut self, other: &Needs) {
        match self.facts.is_empty() {
            true => self.facts.clone_from(&other.facts),
            false => self.facts.extend(other.facts.iter().cloned()),
        }
        self.more.extend(other.more.iter().cloned());
        self.calls.extend(other.calls.iter().cloned());
        self.unjudged.extend(other.unjudged.iter().cloned());
        self.read.extend(other.read.iter().cloned());
    }

    /// Whether some action could still supply something.
    pub(crate) fn wants_work(&self) -> bool {
        !(self.facts.is_empty() && self.more.is_empty() && self.calls.is_empty())
    }

    /// A score that is all that is lacking. Judging comes last, since it costs a model call.
    pub(crate) fn next_judgement(&self) -> Option<&Judgement> {
        self.unjudged.first().filter(|_| !self.wants_work())
    }

    /// The facts of which something is missing, by name. One may come twice.
    pub(crate) fn fact_names(&self) -> impl Iterator<Item = &Name> {
        self.facts.iter().map(|fact| &fact.name).chain(&self.more)
    }

    /// The missing entries of a fact, or the fact itself.
    pub(crate) fn within(&self, name: &Name) -> impl Iterator<Item = &FactRef> {
        self.facts.range(FactRef::whole(name)..).take_while(move |fact| fact.name == *name)
    }

    /// Whether something of this fact is missing.
    pub(crate) fn lacks(&self, name: &Name) -> bool {
        self.within(name).next().is_some() || self.more.contains(name)
    }

    /// For people and models.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        let calls = self.calls.iter().map(|name| format!("called({name})"));
        self.facts.iter().map(FactRef::to_string).chain(self.unnamed().map(|name| format!("{name}[…]"))).chain(calls)
    }

    pub(crate) fn count_of_names(&self) -> usize {
        self.facts.len() + self.unnamed().count() + self.calls.len()
    }

    /// The keyed facts of which more is wanted, and no entry by its key.
    fn unnamed(&self) -> impl Iterator<Item = &Name> {
        self.more.iter().filter(|name| self.within(name).next().is_none())
    }
}

impl From<Trace> for Needs {
    fn from(trace: Trace) -> Self {
        Self { facts: trace.missed, read: trace.read, unjudged: trace.unjudged, ..Self::default() }
    }
}
