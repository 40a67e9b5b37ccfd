//! The state of a run, as far as an expression or a policy can see it.
//!
//! A fact may stop being usable, and become so again, for many reasons. So the state holds the value that was last stored,
//! and invariants speak of that. Whether a stored value is usable is left open, unless the fact is steady.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Action, Agent, Name, Type};

use crate::books::Books;
use crate::expr::field;
use crate::smt::Term;
use crate::subject::{Subject, Traits};
use crate::value::{Atom, Collection, Dialect, Entry, Kind, Lack, Place, Size, Sym, same};

#[derive(Clone)]
pub(crate) struct State<'a> {
    pub(crate) agent: &'a Agent,
    traits: &'a BTreeMap<Name, Traits>,
    /// It is not a sub-agent's.
    pub(crate) is_top: bool,
    /// [`Lack::Missing`] where none has been stored. A keyed fact is a map.
    pub(crate) stored: BTreeMap<Name, Sym>,
    pub(crate) counts: BTreeMap<Name, Count>,
    pub(crate) principal: Sym,
    pub(crate) now: Term,
    pub(crate) books: Books<'a>,
    pub(crate) has_read_untrusted: Term,
    /// For all that is not followed from one moment to the next.
    pub(crate) moment: Place,
    /// Says which stored values are not usable. Without it, all are.
    loss: Option<Place>,
    /// In a search, the calls so far, as `input.history` has them.
    pub(crate) past: Option<Vec<Entry>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Count {
    pub(crate) done: Term,
    /// One more may have happened. Nothing else is sent until that is settled.
    pub(crate) is_in_doubt: Term,
}

impl<'a> State<'a> {
    /// Any state at all, reachable or not.
    pub(crate) fn any(subject: &'a Subject<'a>, size: Size) -> Self {
        let (agent, place) = (subject.agent, Place::fresh());
        let count = |action: &Action| {
            let place = place.part(&action.name);
            Count { done: place.count(""), is_in_doubt: place.flag("") & (!action.is_read()).into() }
        };
        let mut state = Self {
            agent,
            traits: &subject.traits,
            is_top: subject.policies.len() == 1,
            stored: BTreeMap::new(),
            counts: agent.actions.iter().map(|action| (action.name.clone(), count(action))).collect(),
            principal: subject.principal().map_or_else(|| any_principal(size), |known| Sym::from(&known)),
            now: place.whole("now"),
            books: Books::any(&agent.ledgers),
            has_read_untrusted: place.flag("untrusted"),
            moment: Place::fresh(),
            loss: None,
            past: None,
        };
        state.stored = subject.traits.keys().map(|name| (name.clone(), state.any_value(name, size))).collect();
        state
    }

    /// As a run starts. Each input is there, and what the user may set may be anything.
    pub(crate) fn initial(subject: &'a Subject<'a>) -> Self {
        let mut state = Self::any(subject, Size::Unbounded).settled(None);
        state.books = Books::empty(&subject.agent.ledgers);
        for count in state.counts.values_mut() {
            count.done = Term::number(0);
        }
        for (name, value) in &mut state.stored {
            let fact = subject.agent.facts.get(name);
            let default = fact.and_then(|fact| fact.default.as_ref());
            *value = match default {
                _ if subject.traits[name].is_free
                    && (fact.is_none() || default.is_some() || subject.given(name).is_some()) =>
                {
                    value.there()
                }
                _ if subject.traits[name].is_free => continue,
                Some(default) => default.into(),
                None => nothing(subject.agent, name),
            };
        }
        state
    }

    /// Any value of its type, or none.
    pub(crate) fn any_value(&self, name: &str, size: Size) -> Sym {
        let (place, ty) = (Place::fresh(), self.agent.type_of(name).unwrap_or(&Type::Json));
        match self.agent.is_keyed(name) {
            true => place.map(size, |entry| entry.typed(ty, size)).into(),
            false => Sym::pick(place.flag("stored"), place.typed(ty, size), Lack::Missing.into()),
        }
    }

    /// As expressions see it, with any of the facts that are not steady gone for now.
    pub(crate) fn as_seen(&self) -> Self {
        Self { loss: self.past.is_none().then(Place::fresh), ..self.clone() }
    }

    /// With these facts stored as they are seen, and none lost.
    pub(crate) fn with_facts_as_seen(&self, names: &BTreeSet<Name>) -> Self {
        let mut state = Self { loss: None, ..self.clone() };
        state.stored.extend(names.iter().map(|name| (name.clone(), self.fact(name))));
        state
    }

    /// With no doubt about any call or, given an action, about its own.
    pub(crate) fn settled(mut self, only: Option<&Name>) -> Self {
        for (_, count) in self.counts.iter_mut().filter(|(name, _)| only.is_none_or(|only| only == *name)) {
            count.is_in_doubt = Term::FALSE;
        }
        self
    }

    fn is_usable(&self, name: &Name, key: Option<Term>) -> Term {
        match &self.loss {
            Some(loss) if !self.traits.get(name).is_some_and(|traits| traits.is_steady) => {
                key.map_or(loss.part(name), |key| loss.part(name).at(key)).flag("usable")
            }
            _ => Term::TRUE,
        }
    }

    pub(crate) fn fact(&self, name: &Name) -> Sym {
        let Some(stored) = self.stored.get(name) else { return Lack::Missing.into() };
        if !self.agent.is_keyed(name) {
            return Sym::pick(self.is_usable(name, None), stored.clone(), Lack::Missing.into());
        }
        let usable = |entry: Entry| Entry { guard: entry.guard & self.is_usable(name, entry.key.as_text()), ..entry };
        Collection::keyed(Kind::Map, self.entries(name).into_iter().map(usable).collect()).into()
    }

    /// The stored entries of a keyed fact.
    pub(crate) fn entries(&self, name: &Name) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (is_so, atom) in self.stored.get(name).into_iter().flat_map(Sym::cases) {
            if let Atom::Many(map) = atom {
                entries.extend(map.entries().into_iter().map(|entry| Entry { guard: is_so & entry.guard, ..entry }));
            }
        }
        entries
    }

    /// The key is a string.
    pub(crate) fn entry(&self, name: &Name, key: &Sym) -> Sym {
        let stored = Collection::keyed(Kind::Map, self.entries(name)).get(key, Dialect::Agent);
        Sym::pick(stored.is_there() & self.is_usable(name, key.as_text()), stored.there(), Lack::Missing.into())
    }

    pub(crate) fn is_verified(&self, name: &Name, key: Option<&Sym>) -> Term {
        let place = self.moment.part("verified").part(name);
        let (is_usable, place) = match key {
            Some(key) => (self.entry(name, key).is_there(), key.as_text().map_or(place.clone(), |key| place.at(key))),
            None if self.agent.is_keyed(name) => return place.flag("all"),
            None => (self.fact(name).is_there(), place),
        };
        is_usable & (place.flag("") | self.traits.get(name).is_some_and(|traits| traits.is_verified).into())
    }

    pub(crate) fn called(&self, action: &str) -> Term {
        let Some(count) = self.counts.get(action) else { return Term::number(0) };
        count.done.plus(count.is_in_doubt.pick(Term::number(1), Term::number(0)))
    }

    /// The sum of an argument over the calls that are known, which is none outside a search.
    pub(crate) fn spent(&self, action: &str, argument: &str) -> Term {
        self.past.iter().flatten().fold(Term::number(0), |sum, call| {
            let is_counted = Term::from(action == "*") | same(&field(&call.item, "action"), &Sym::text(action));
            let amount = field(&field(&call.item, "args"), argument);
            let share = amount
                .as_number()
                .map(|number| (call.guard & is_counted & amount.is_there()).pick(number, Term::number(0)));
            share.map_or(sum, |share| sum.plus(share))
        })
    }
}

/// The value of a fact that nothing has provided.
pub(crate) fn nothing(agent: &Agent, name: &str) -> Sym {
    if agent.is_keyed(name) { Collection::keyed(Kind::Map, Vec::new()).into() } else { Lack::Missing.into() }
}

pub(crate) fn any_principal(size: Size) -> Sym {
    // An example's grants are of the form that `std:grants` reads.
    let grant = Type::record([("name", Type::STRING), ("expires", Type::STRING)]);
    let grants = if size == Size::Unbounded { Type::Json } else { Type::list(grant) };
    let (roles, attrs) = (Type::list(Type::STRING), Type::Map(Type::Json.into()));
    Place::fresh()
        .typed(&Type::record([("id", Type::STRING), ("roles", roles), ("attrs", attrs), ("grants", grants)]), size)
}
