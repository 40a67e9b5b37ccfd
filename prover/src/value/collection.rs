//! Lists, maps and sets of any size.
//!
//! An entry with no variables is one member, which is there if its guard holds. An entry with variables is a member for
//! each of their values at which the guard holds, so a list of unknown length is a single entry.

use std::collections::HashMap;

use super::place::Signature;
use super::{Atom, Dialect, Lack, Place, Sym};
use crate::smt::{Sort, Term, arena};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    List,
    Map,
    Set,
}

#[derive(Clone)]
pub(crate) struct Collection {
    pub(crate) kind: Kind,
    /// No two members have one key, except in a set that has an entry with variables.
    pub(super) entries: Vec<Entry>,
    /// False for a list whose keys only fix its order, and are not its positions.
    pub(crate) has_keys: bool,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) variables: Vec<Term>,
    pub(crate) guard: Term,
    pub(crate) key: Sym,
    pub(crate) item: Sym,
}

impl Entry {
    pub(crate) fn one(guard: Term, key: Sym, item: Sym) -> Self {
        Self { variables: Vec::new(), guard, key, item }
    }

    /// That it stands for some member of which this holds.
    pub(crate) fn some(&self, holds: Term) -> Term {
        Term::exists(&self.variables, self.guard & holds)
    }

    pub(crate) fn replaced(&self, by: &mut HashMap<Term, Term>) -> Self {
        let variables = self.variables.iter().map(|variable| variable.replaced(by)).collect();
        Self { variables, guard: self.guard.replaced(by), key: self.key.replaced(by), item: self.item.replaced(by) }
    }

    /// How many members it stands for.
    fn size(&self) -> Term {
        let (zero, one) = (Term::number(0), Term::number(1));
        if self.variables.is_empty() {
            return self.guard.pick(one, zero);
        }
        let is_fixed = |part: &Term| part.free_variables().iter().all(|free| !self.variables.contains(free));
        let parts = self.guard.arguments_of("and").unwrap_or(vec![self.guard]);
        let (fixed, varying): (Vec<Term>, Vec<Term>) = parts.into_iter().partition(is_fixed);
        let ranges = varying.iter().filter_map(|part| part.arguments_of("within"));
        let length =
            ranges.filter(|range| self.variables == range[..1] && is_fixed(&range[1])).map(|range| range[1]).next();
        if let (Some(length), [_]) = (length, varying.as_slice()) {
            return Term::all(fixed).pick(length, zero);
        }
        let shape = Self { key: Atom::Null.into(), item: Atom::Null.into(), ..self.clone() };
        let shape = Collection { kind: Kind::List, entries: vec![shape], has_keys: false };
        let place = Place::of("size", &[shape.into()]).blaming("how many of a collection's members fit a condition");
        let size = place.whole("").at_least(one);
        self.some(Term::TRUE).pick(length.map_or(size, |length| size.below(length).pick(size, length)), zero)
    }
}

impl Collection {
    /// The keys must differ from each other.
    pub(crate) fn keyed(kind: Kind, mut entries: Vec<Entry>) -> Self {
        entries.retain(|entry| entry.guard != Term::FALSE);
        Self { kind, entries, has_keys: true }
    }

    pub(crate) fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Sym)>) -> Self {
        let entry = |(name, value): (&str, Sym)| Entry::one(value.is_there(), Sym::text(name), value.there());
        let mut fields = Vec::from_iter(fields);
        fields.sort_by_key(|(name, _)| *name);
        Self::keyed(Kind::Map, fields.into_iter().map(entry).collect())
    }

    pub(crate) fn tuple(items: impl IntoIterator<Item = Sym>) -> Self {
        Self::list(items.into_iter().map(|item| Entry::one(Term::TRUE, Atom::Null.into(), item)).collect(), true)
    }

    /// The entries' keys are those of the loops that made them. `is_in_order`: each loop went through a list.
    pub(crate) fn list(entries: Vec<Entry>, is_in_order: bool) -> Self {
        let mut list = Self::keyed(Kind::List, entries);
        let is_whole_range =
            |entry: &Entry| entry.guard.arguments_of("within").is_some_and(|range| entry.variables == range[..1]);
        match list.entries.as_mut_slice() {
            [only] if is_in_order && is_whole_range(only) => only.key = Atom::Number(only.variables[0].real()).into(),
            entries if is_in_order && entries.iter().all(|entry| entry.variables.is_empty()) => {
                let mut position = Term::number(0);
                for entry in entries {
                    entry.key = Atom::Number(position).into();
                    position = position.plus(entry.size());
                }
            }
            _ => list.has_keys = false,
        }
        list
    }

    pub(crate) fn set(entries: Vec<Entry>) -> Self {
        Self::distinct(Kind::Set, entries.into_iter().map(|entry| Entry { key: entry.item.clone(), ..entry }).collect())
    }

    /// Of the single members with one key, the first counts.
    pub(crate) fn distinct(kind: Kind, entries: Vec<Entry>) -> Self {
        let mut kept: Vec<Entry> = Vec::new();
        for mut entry in entries.into_iter().take_while(|_| !arena::is_exhausted()) {
            if entry.variables.is_empty() {
                let earlier = kept.iter().filter(|other| other.variables.is_empty());
                entry.guard = entry.guard & !Term::any(earlier.map(|other| other.guard & same(&other.key, &entry.key)));
            }
            kept.push(entry);
        }
        Self::keyed(kind, kept)
    }

    pub(crate) fn with_entries(&self, each: impl FnMut(&Entry) -> Entry) -> Self {
        Self { entries: self.entries.iter().map(each).collect(), ..*self }
    }

    /// Each with new variables, so that loops over one collection can nest.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let renamed = |entry: &Entry| match entry.variables.as_slice() {
            [] => entry.clone(),
            old => entry.replaced(&mut old.iter().map(|old| (*old, Term::variable(old.sort()))).collect()),
        };
        self.entries.iter().map(renamed).collect()
    }

    /// Whether every entry is a single member.
    pub(crate) fn is_finite(&self) -> bool {
        self.entries.iter().all(|entry| entry.variables.is_empty())
    }

    /// Whether its entries are in the order in which a loop goes through them.
    pub(crate) fn is_in_order(&self) -> bool {
        self.kind == Kind::List && self.has_keys
    }

    pub(crate) fn any(&self, mut test: impl FnMut(&Entry) -> Term) -> Term {
        Term::any(self.entries().iter().map(|entry| entry.some(test(entry))))
    }

    pub(crate) fn has_item(&self, item: &Sym) -> Term {
        self.any(|entry| same(&entry.item, item))
    }

    pub(crate) fn count(&self) -> Term {
        if self.kind == Kind::Set && !self.is_finite() {
            let place = Place::of("count", &[self.clone().into()]).blaming("how many members a set has");
            return self.any(|_| Term::TRUE).pick(place.whole("").at_least(Term::number(1)), Term::number(0));
        }
        self.entries.iter().fold(Term::number(0), |sum, entry| sum.plus(entry.size()))
    }

    /// `None` unless every item is a number, and none is counted twice.
    pub(crate) fn sum(&self) -> Option<Term> {
        let (zero, entries) = (Term::number(0), self.entries());
        let numbers = entries.iter().map(|entry| entry.item.as_number()).collect::<Option<Vec<_>>>()?;
        let mut sum = zero;
        for (entry, number) in entries.iter().zip(numbers) {
            if entry.variables.is_empty() {
                sum = sum.plus(entry.guard.pick(number, zero));
                continue;
            } else if self.kind == Kind::Set {
                return None;
            }
            let shape = Self::list(vec![Entry { key: Atom::Null.into(), ..entry.clone() }], false);
            let part =
                Place::of("sum", &[shape.into()]).blaming("a sum over a list of any length").leaf("", Sort::Real);
            // With no negative item, it is at least each.
            part.given(entry.some(number.below(zero)) | (zero.at_most(part) & !entry.some(part.below(number))));
            sum = sum.plus(entry.some(Term::TRUE).pick(part, zero));
        }
        Some(sum)
    }

    /// The item under a key, or else [`Lack::Absent`].
    pub(crate) fn get(&self, key: &Sym, dialect: Dialect) -> Sym {
        if self.kind == Kind::Set {
            return Sym::pick(self.has_item(key), key.clone(), Lack::Absent.into());
        }
        let found = self.entries.iter().map(|entry| self.has_keys.then(|| under(entry, key))?);
        match found.collect::<Option<Vec<_>>>() {
            Some(found) => {
                let found = Vec::from_iter(found.into_iter().flatten());
                let is_absent = !Term::any(found.iter().map(|(guard, _)| *guard));
                Sym::union(found.into_iter().chain([(is_absent, Lack::Absent.into())]))
            }
            None => {
                let place = Place::of("get", &[self.clone().into(), key.clone()]);
                let place = place.blaming("a member of a computed collection, by its position or key");
                Sym::pick(place.flag("absent"), Lack::Absent.into(), Atom::Any(place, dialect).into())
            }
        }
    }

    /// Two records, or two short lists, become one whose members are each a choice.
    pub(super) fn merged(&self, guard: Term, other: &Self) -> Option<Self> {
        let pairs = self.entries.iter().zip(&other.entries);
        let has_one_shape = (self.kind, self.has_keys, self.entries.len())
            == (other.kind, other.has_keys, other.entries.len())
            && self.is_finite()
            && other.is_finite()
            && pairs.clone().all(|(one, other)| same(&one.key, &other.key) == Term::TRUE);
        let merge = |(one, other): (&Entry, &Entry)| {
            let item = Sym::pick(guard, one.item.clone(), other.item.clone());
            Entry::one(guard.pick(one.guard, other.guard), one.key.clone(), item)
        };
        has_one_shape.then(|| Self { entries: pairs.map(merge).collect(), ..*self })
    }

    fn equals(&self, other: &Self) -> Term {
        let covers = |one: &Self, other: &Self| {
            !one.any(|entry| {
                let theirs = other.get(&entry.key, Dialect::Rego);
                !(theirs.is_there() & same(&entry.item, &theirs.there()))
            })
        };
        let is_searchable = |one: &Self| {
            let probe = Sym::text("");
            one.kind == Kind::Set || (one.has_keys && one.entries.iter().all(|entry| under(entry, &probe).is_some()))
        };
        match self.kind {
            _ if self.kind != other.kind => Term::FALSE,
            _ if self.entries.is_empty() || other.entries.is_empty() => {
                !self.any(|_| Term::TRUE) & !other.any(|_| Term::TRUE)
            }
            _ if !is_searchable(self) || !is_searchable(other) => undecided(self.clone().into(), other.clone().into()),
            Kind::List => self.count().equals(other.count()) & covers(self, other),
            Kind::Map => covers(self, other) & !other.any(|entry| !self.get(&entry.key, Dialect::Rego).is_there()),
            Kind::Set => covers(self, other) & covers(other, self),
        }
    }
}

/// The ways in which an entry has this key, with the item for each. `None` if that cannot be solved for.
fn under(entry: &Entry, key: &Sym) -> Option<Vec<(Term, Sym)>> {
    let variable = match entry.variables.as_slice() {
        [] => return Some(vec![(entry.guard & same(&entry.key, key), entry.item.clone())]),
        [only] => *only,
        _ => return None,
    };
    let is_the_key = match variable.sort() {
        Sort::Text => entry.key.as_text() == Some(variable),
        _ => entry.key.as_number() == Some(variable.real()),
    };
    let solve = |(guard, atom): (Term, Atom)| {
        let (fits, value) = match (atom, variable.sort()) {
            (Atom::Text(text), Sort::Text) => (Term::TRUE, text),
            (Atom::Number(number), Sort::Int) => (number.is_whole(), number.int()),
            _ => return None,
        };
        let by = &mut HashMap::from([(variable, value)]);
        Some((guard & fits & entry.guard.replaced(by), entry.item.replaced(by)))
    };
    is_the_key.then(|| key.cases().into_iter().filter_map(solve).collect())
}

fn undecided(one: Sym, other: Sym) -> Term {
    Place::of("equal", &[one, other]).blaming("whether two collections are equal").flag("")
}

/// That two values are there, and equal in every part.
pub(crate) fn same(one: &Sym, other: &Sym) -> Term {
    if let ([(_, Atom::Text(one))], [(_, Atom::Text(other))]) = (&*one.0, &*other.0) {
        return one.equals(*other);
    }
    let mut ways = Vec::new();
    for (mine, one) in one.0.iter() {
        for (theirs, other) in other.0.iter().filter(|(theirs, _)| *mine & *theirs != Term::FALSE) {
            ways.push(*mine & *theirs & same_atoms(one, other));
        }
    }
    Term::any(ways)
}

fn same_atoms(one: &Atom, other: &Atom) -> Term {
    let is_identical = || Signature::of(&[one.clone().into()]) == Signature::of(&[other.clone().into()]);
    match (one, other) {
        _ if arena::is_exhausted() => Term::FALSE,
        (Atom::Null, Atom::Null) => Term::TRUE,
        (Atom::Bool(one), Atom::Bool(other))
        | (Atom::Number(one), Atom::Number(other))
        | (Atom::Text(one), Atom::Text(other))
        | (Atom::Duration(one), Atom::Duration(other))
        | (Atom::Time(one), Atom::Time(other)) => one.equals(*other),
        (Atom::Many(_), Atom::Many(_)) | (Atom::Any(..), Atom::Any(..)) if is_identical() => Term::TRUE,
        (Atom::Many(one), Atom::Many(other)) => one.equals(other),
        // Both may nest without end, so collections in them are not looked into.
        (Atom::Any(..), Atom::Any(..)) => {
            let (one, other) = (Sym::from(one.clone()), Sym::from(other.clone()));
            let nested = undecided(one.clone(), other.clone());
            one.satisfies(|mine| {
                other.satisfies(|theirs| match (&mine, &theirs) {
                    (Atom::Many(mine), Atom::Many(theirs)) => nested & (mine.kind == theirs.kind).into(),
                    _ => same_atoms(&mine, &theirs),
                })
            })
        }
        (any @ Atom::Any(..), known) | (known, any @ Atom::Any(..)) => {
            Sym::from(any.clone()).satisfies(|kind| same_atoms(known, &kind))
        }
        _ => Term::FALSE,
    }
}
