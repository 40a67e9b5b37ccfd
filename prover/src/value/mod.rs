//! Symbolic values, which serve the agent's expressions and Rego alike.
//!
//! A value is a list of cases, each with the condition under which it is the one. So an operation is written much as the
//! real evaluator's is, one case at a time. What is not modelled is a [`Place`] of which nothing is known.

mod collection;
mod concrete;
mod conform;
mod place;

use std::collections::HashMap;
use std::rc::Rc;

pub(crate) use collection::{Collection, Entry, Kind, same};
pub(crate) use concrete::number_as_text;
pub(crate) use place::{Dialect, Place, Size};

use crate::smt::Term;

#[derive(Clone)]
pub(crate) struct Sym(Rc<[(Term, Atom)]>);

#[derive(Clone)]
pub(crate) enum Atom {
    Lacking(Lack),
    Null,
    Bool(Term),
    Number(Term),
    Text(Term),
    /// In nanoseconds, as a time is.
    Duration(Term),
    Time(Term),
    Many(Rc<Collection>),
    /// Of any kind. It is taken apart only when it is looked at, since it may nest without end.
    Any(Place, Dialect),
}

/// Why there is no value. The first three are the agent's, from the least grave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lack {
    Absent,
    Missing,
    Error,
    /// Rego's, with how far the gate is sure to doubt a rule that falls silent for it.
    Undefined(Need),
}

/// When the gate will not let a rule do without something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Never,
    AgainstArguments,
    AsLimit,
    Always,
    /// A whole fact. It is needed, unless the rule only asks whether it is known.
    Fact {
        may_be_false: bool,
    },
}

impl Sym {
    /// The conditions must exclude each other.
    pub(crate) fn of(cases: impl IntoIterator<Item = (Term, Atom)>) -> Self {
        let mut merged: Vec<(Term, Atom)> = Vec::new();
        for (guard, atom) in cases.into_iter().filter(|(guard, _)| *guard != Term::FALSE) {
            let like = merged.iter().enumerate().find_map(|(at, (_, other))| Some((at, atom.merged(guard, other)?)));
            match like {
                Some((at, both)) => merged[at] = (merged[at].0 | guard, both),
                None => merged.push((guard, atom)),
            }
        }
        // A value is looked at only where one of its cases holds.
        if let [(guard, _)] = merged.as_mut_slice() {
            *guard = Term::TRUE;
        }
        Self(merged.into())
    }

    pub(crate) fn union(parts: impl IntoIterator<Item = (Term, Self)>) -> Self {
        let mut cases = Vec::new();
        for (outer, part) in parts.into_iter().filter(|(guard, _)| *guard != Term::FALSE) {
            cases.extend(part.0.iter().map(|(inner, atom)| (outer & *inner, atom.clone())));
        }
        Self::of(cases)
    }

    pub(crate) fn pick(condition: Term, one: Self, other: Self) -> Self {
        if Rc::ptr_eq(&one.0, &other.0) { one } else { Self::union([(condition, one), (!condition, other)]) }
    }

    /// The value of the first condition that holds.
    pub(crate) fn first(choices: impl IntoIterator<Item = (Term, Self)>, otherwise: Self) -> Self {
        let (mut parts, mut is_open) = (Vec::new(), Term::TRUE);
        for (condition, value) in choices {
            parts.push((is_open & condition, value));
            is_open = is_open & !condition;
        }
        Self::union(parts.into_iter().chain([(is_open, otherwise)]))
    }

    pub(crate) fn text(text: &str) -> Self {
        Atom::Text(Term::text(text)).into()
    }

    /// No case is an [`Atom::Any`].
    pub(crate) fn cases(&self) -> Vec<(Term, Atom)> {
        let mut cases = Vec::new();
        for (guard, atom) in self.0.iter() {
            match atom {
                Atom::Any(place, dialect) => {
                    cases.extend(place.kinds(*dialect).into_iter().map(|(is_so, atom)| (*guard & is_so, atom)));
                }
                _ => cases.push((*guard, atom.clone())),
            }
        }
        cases
    }

    pub(crate) fn map(&self, mut each: impl FnMut(Atom) -> Self) -> Self {
        Self::union(self.cases().into_iter().map(|(guard, atom)| (guard, each(atom))))
    }

    pub(crate) fn map_with(&self, other: &Self, mut each: impl FnMut(&Atom, Atom) -> Self) -> Self {
        self.map(|one| other.map(|other| each(&one, other)))
    }

    pub(crate) fn satisfies(&self, mut test: impl FnMut(Atom) -> Term) -> Term {
        Term::any(self.cases().into_iter().map(|(guard, atom)| guard & test(atom)))
    }

    pub(crate) fn lacks(&self, test: impl Fn(Lack) -> bool) -> Term {
        let fits = |(_, atom): &&(Term, Atom)| matches!(atom, Atom::Lacking(lack) if test(*lack));
        Term::any(self.0.iter().filter(fits).map(|(guard, _)| *guard))
    }

    pub(crate) fn is_there(&self) -> Term {
        !self.lacks(|_| true)
    }

    pub(crate) fn is(&self, wanted: bool) -> Term {
        self.satisfies(|atom| if let Atom::Bool(holds) = atom { holds.equals(wanted.into()) } else { Term::FALSE })
    }

    pub(crate) fn is_null(&self) -> Term {
        self.satisfies(|atom| matches!(atom, Atom::Null).into())
    }

    /// What it is where it is there.
    pub(crate) fn there(&self) -> Self {
        Self::of(self.0.iter().filter(|(_, atom)| !matches!(atom, Atom::Lacking(_))).cloned())
    }

    /// Why it is not there, where it is not.
    pub(crate) fn only_lacking(&self) -> Self {
        Self::of(self.0.iter().filter(|(_, atom)| matches!(atom, Atom::Lacking(_))).cloned())
    }

    pub(crate) fn depends_on(&self, variables: &[Term]) -> bool {
        let terms = || place::Signature::of(std::slice::from_ref(self)).terms;
        !variables.is_empty()
            && terms().iter().flat_map(|term| term.free_variables()).any(|free| variables.contains(&free))
    }

    /// With another value for some of the ways in which it may be lacking.
    pub(crate) fn or_else(&self, mut instead: impl FnMut(Lack) -> Self) -> Self {
        Self::union(self.0.iter().map(|(guard, atom)| match atom {
            Atom::Lacking(lack) => (*guard, instead(*lack)),
            _ => (*guard, atom.clone().into()),
        }))
    }

    /// Whether it is a number wherever it is there, and then which.
    pub(crate) fn as_number(&self) -> Option<Term> {
        if let [(_, Atom::Number(number))] = &*self.there().0 { Some(*number) } else { None }
    }

    pub(crate) fn as_text(&self) -> Option<Term> {
        if let [(_, Atom::Text(text))] = &*self.there().0 { Some(*text) } else { None }
    }

    pub(crate) fn as_collection(&self) -> Option<Rc<Collection>> {
        if let [(_, Atom::Many(collection))] = &*self.there().0 { Some(collection.clone()) } else { None }
    }

    pub(crate) fn replaced(&self, by: &mut HashMap<Term, Term>) -> Self {
        Self(self.0.iter().map(|(guard, atom)| (guard.replaced(by), atom.replaced(by))).collect())
    }
}

impl Atom {
    /// One atom that is this where `guard` holds and the other elsewhere, if the two have one shape.
    fn merged(&self, guard: Term, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            (Self::Lacking(one), Self::Lacking(other)) if one == other => self.clone(),
            (Self::Null, Self::Null) => Self::Null,
            (Self::Bool(one), Self::Bool(other)) => Self::Bool(guard.pick(*one, *other)),
            (Self::Number(one), Self::Number(other)) => Self::Number(guard.pick(*one, *other)),
            (Self::Text(one), Self::Text(other)) => Self::Text(guard.pick(*one, *other)),
            (Self::Duration(one), Self::Duration(other)) => Self::Duration(guard.pick(*one, *other)),
            (Self::Time(one), Self::Time(other)) => Self::Time(guard.pick(*one, *other)),
            (Self::Many(one), Self::Many(other)) if Rc::ptr_eq(one, other) => self.clone(),
            (Self::Many(one), Self::Many(other)) => Self::Many(one.merged(guard, other)?.into()),
            (Self::Any(one, mine), Self::Any(other, theirs)) if one == other && mine == theirs => self.clone(),
            _ => return None,
        })
    }

    fn replaced(&self, by: &mut HashMap<Term, Term>) -> Self {
        match self {
            Self::Lacking(_) | Self::Null => self.clone(),
            Self::Bool(term) => Self::Bool(term.replaced(by)),
            Self::Number(term) => Self::Number(term.replaced(by)),
            Self::Text(term) => Self::Text(term.replaced(by)),
            Self::Duration(term) => Self::Duration(term.replaced(by)),
            Self::Time(term) => Self::Time(term.replaced(by)),
            Self::Many(collection) => Self::Many(collection.with_entries(|entry| entry.replaced(by)).into()),
            Self::Any(place, dialect) => Self::Any(place.replaced(by), *dialect),
        }
    }
}

impl From<Atom> for Sym {
    fn from(atom: Atom) -> Self {
        Self([(Term::TRUE, atom)].into())
    }
}

impl From<Lack> for Sym {
    fn from(lack: Lack) -> Self {
        Atom::Lacking(lack).into()
    }
}

impl From<Collection> for Sym {
    fn from(collection: Collection) -> Self {
        Atom::Many(collection.into()).into()
    }
}
