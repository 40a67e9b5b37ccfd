//! Values of which nothing is known but their type: what a model or a tool gives, and what is not modelled.

use std::collections::HashMap;

use belay_ir::{Name, Range, Type, Value};

use super::{Atom, Collection, Entry, Kind, Lack, Sym};
use crate::smt::{self, Sort, Term, arena};

/// Each part of the value is a function of the indices, of which nothing is known.
#[derive(Clone, PartialEq)]
pub(crate) struct Place {
    value: Name,
    path: String,
    indices: Vec<Term>,
}

/// What a value of any kind may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    Agent,
    /// The agent's, as a policy sees it: times and durations are strings.
    Input,
    /// It may also be a set, or have keys that are not strings.
    Rego,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Size {
    Unbounded,
    /// No collection has more members than this, so that an example can be read back.
    AtMost(usize),
}

impl Place {
    /// One that has nothing to do with any other. It must not be made inside a loop, whose turns would share it.
    pub(crate) fn fresh() -> Self {
        Self { value: arena::next_number().to_string().into(), path: String::new(), indices: Vec::new() }
    }

    /// The result of a function. Equal arguments give the same result, and nothing else is known.
    pub(crate) fn of(function: &str, args: &[Sym]) -> Self {
        let Signature { shape, terms } = Signature::of(args);
        Self { value: format!("{function:?} {shape}").into(), path: String::new(), indices: terms }
    }

    /// Names what it stands for, in case a proof fails for it.
    pub(crate) fn blaming(self, what: impl Into<String>) -> Self {
        arena::blame(&self.value, what.into());
        self
    }

    pub(crate) fn part(&self, name: &str) -> Self {
        Self { path: format!("{}{name:?}", self.path), ..self.clone() }
    }

    pub(crate) fn at(&self, index: Term) -> Self {
        Self { indices: [&self.indices[..], &[index]].concat(), ..self.part("at") }
    }

    pub(crate) fn leaf(&self, name: &str, sort: Sort) -> Term {
        Term::symbol(&self.value, &format!("{}.{name}", self.path), &self.indices, sort)
    }

    pub(crate) fn flag(&self, name: &str) -> Term {
        self.leaf(name, Sort::Bool)
    }

    pub(crate) fn whole(&self, name: &str) -> Term {
        self.leaf(name, Sort::Int).real()
    }

    /// A whole number that is not negative.
    pub(crate) fn count(&self, name: &str) -> Term {
        self.whole(name).at_least(Term::number(0))
    }

    pub(super) fn replaced(&self, by: &mut HashMap<Term, Term>) -> Self {
        Self { indices: self.indices.iter().map(|index| index.replaced(by)).collect(), ..self.clone() }
    }

    /// Any value of a type. Whatever the symbols are, it fits, so no quantifier is needed to say that it does.
    pub(crate) fn typed(&self, ty: &Type, size: Size) -> Sym {
        match ty {
            _ if arena::is_exhausted() => Atom::Null.into(),
            Type::Json if size == Size::Unbounded => Atom::Any(self.clone(), Dialect::Agent).into(),
            Type::Json => self.small_json(size),
            Type::Bool => Atom::Bool(self.flag("bool")).into(),
            Type::Time => Atom::Time(self.whole("time")).into(),
            Type::String(None) => Atom::Text(self.leaf("text", Sort::Text)).into(),
            Type::String(Some(pattern)) => {
                let text = self.leaf("text", Sort::Text);
                Atom::Text(text.given(smt::matches(text, pattern.portable()))).into()
            }
            Type::Int(range) => Atom::Number(whole_in(self.whole("int"), range)).into(),
            Type::Number(range) => Atom::Number(clamped(self.leaf("number", Sort::Real), range)).into(),
            Type::Duration(range) => Atom::Duration(whole_in(self.whole("duration"), range)).into(),
            Type::Enum(names) => {
                let is_chosen = |position: usize| self.whole("choice").equals(Term::number(position));
                let choices = names.iter().enumerate().skip(1).map(|(at, name)| (is_chosen(at), Sym::text(name)));
                Sym::first(choices, Sym::text(names.first().map_or("", |name| name)))
            }
            Type::Optional(inner) => Sym::pick(self.flag("null"), Atom::Null.into(), self.typed(inner, size)),
            Type::Record(fields) => {
                let field = |name: &str, ty: &Type| {
                    let value = self.part(name).typed(ty, size);
                    if ty.is_optional() { value.without_null() } else { value }
                };
                Collection::record(fields.iter().map(|each| (&*each.name, field(&each.name, &each.ty)))).into()
            }
            Type::List(item) => self.list(size, |place| place.typed(item, size)).into(),
            Type::Map(item) => self.map(size, |place| place.typed(item, size)).into(),
        }
    }

    /// Any value of a type, or an error.
    pub(crate) fn or_error(&self, ty: &Type) -> Sym {
        Sym::pick(self.flag("error"), Lack::Error.into(), self.typed(ty, Size::Unbounded))
    }

    pub(crate) fn list(&self, size: Size, item: impl Fn(Self) -> Sym) -> Collection {
        let length = self.count("length");
        let entries = match size {
            Size::Unbounded => {
                let index = Term::variable(Sort::Int);
                let key = Atom::Number(index.real()).into();
                vec![Entry { variables: vec![index], guard: index.within(length), key, item: item(self.at(index)) }]
            }
            Size::AtMost(most) => Vec::from_iter((0..most).map(|position| {
                let (key, item) = (Term::number(position), item(self.part(&position.to_string())));
                Entry::one(key.below(length), Atom::Number(key).into(), item)
            })),
        };
        Collection::keyed(Kind::List, entries)
    }

    pub(crate) fn map(&self, size: Size, item: impl Fn(Self) -> Sym) -> Collection {
        let entry = |key: Term, place: Self| Entry::one(place.flag("has"), Atom::Text(key).into(), item(place));
        let Size::AtMost(most) = size else {
            let key = Term::variable(Sort::Text);
            let entry = Entry { variables: vec![key], ..entry(key, self.part("entry").at(key)) };
            return Collection::keyed(Kind::Map, vec![entry]);
        };
        let places = (0..most.min(2)).map(|position| self.part(&position.to_string()));
        Collection::distinct(Kind::Map, places.map(|place| entry(place.leaf("key", Sort::Text), place)).collect())
    }

    fn small_json(&self, size: Size) -> Sym {
        let scalar = |place: Self| {
            let kinds = [("number", Type::NUMBER), ("text", Type::STRING), ("bool", Type::Bool)];
            let choices = kinds.map(|(name, ty)| (place.flag(&format!("is {name}")), place.typed(&ty, size)));
            Sym::first(choices, Atom::Null.into())
        };
        Sym::pick(self.flag("is scalar"), scalar(self.clone()), self.map(size, scalar).into())
    }

    /// The cases of an [`Atom::Any`].
    pub(super) fn kinds(&self, dialect: Dialect) -> Vec<(Term, Atom)> {
        let any = |place: Self| Sym::from(Atom::Any(place, dialect));
        let many = |collection: Collection| Atom::Many(collection.into());
        let (time, duration) = (Atom::Time(self.whole("time")), Atom::Duration(self.whole("duration")));
        let list = self.list(Size::Unbounded, any);
        let mut atoms = vec![
            Atom::Null,
            Atom::Bool(self.flag("bool")),
            Atom::Number(self.leaf("number", Sort::Real)),
            Atom::Text(self.leaf("text", Sort::Text)),
            many(list.clone()),
        ];
        atoms.extend(match dialect {
            Dialect::Agent => vec![many(self.map(Size::Unbounded, any)), time, duration],
            Dialect::Input => vec![many(self.map(Size::Unbounded, any)), time.as_input(), duration.as_input()],
            Dialect::Rego => {
                let key = |entry: &Entry| any(self.part("key").at(entry.variables[0]));
                let fields = list.with_entries(|entry| Entry { key: key(entry), ..entry.clone() });
                vec![many(Collection::keyed(Kind::Map, fields.entries)), many(Collection::set(list.entries))]
            }
        });
        let is_kind = Vec::from_iter((1..atoms.len()).map(|kind| self.whole("kind").equals(Term::number(kind))));
        [!Term::any(is_kind.clone())].into_iter().chain(is_kind).zip(atoms).collect()
    }
}

pub(super) fn bound(value: &Option<std::sync::Arc<Value>>) -> Option<Term> {
    match value.as_deref()? {
        Value::Number(number) => Some(Term::number(*number)),
        Value::Duration(duration) => Some(Term::number(duration.0)),
        _ => None,
    }
}

pub(super) fn is_in(number: Term, range: &Range) -> Term {
    let is_below = |max| if range.exclusive { number.below(max) } else { number.at_most(max) };
    bound(&range.min).map_or(Term::TRUE, |min| min.at_most(number)) & bound(&range.max).map_or(Term::TRUE, is_below)
}

fn clamped(number: Term, range: &Range) -> Term {
    let inside = bound(&range.min).or(bound(&range.max).map(|max| max.minus(Term::number(1))));
    inside.map_or(number, |inside| is_in(number, range).pick(number, inside))
}

fn whole_in(number: Term, range: &Range) -> Term {
    let inside = bound(&range.min).map(Term::ceil).or(bound(&range.max).map(|max| max.floor().minus(Term::number(1))));
    inside.map_or(number, |inside| is_in(number, range).pick(number, inside))
}

/// Values as a shape and the terms that fill it. Two with one shape and equal terms are equal.
#[derive(Default, PartialEq)]
pub(super) struct Signature {
    shape: String,
    pub(super) terms: Vec<Term>,
}

impl Signature {
    pub(super) fn of(values: &[Sym]) -> Self {
        let mut signature = Self::default();
        for value in values {
            signature.add(value);
        }
        signature
    }

    fn add(&mut self, value: &Sym) {
        self.shape.push('(');
        for (guard, atom) in value.0.iter().take_while(|_| !arena::is_exhausted()) {
            self.terms.extend((value.0.len() > 1).then_some(guard));
            match atom {
                Atom::Lacking(lack) => self.shape += &format!("{lack:?}"),
                Atom::Null => self.shape.push('0'),
                Atom::Bool(term) => self.scalar('b', *term),
                Atom::Number(term) => self.scalar('n', *term),
                Atom::Text(term) => self.scalar('s', *term),
                Atom::Duration(term) => self.scalar('d', *term),
                Atom::Time(term) => self.scalar('t', *term),
                Atom::Any(place, dialect) => {
                    self.shape += &format!("{dialect:?}<{} {} {}>", place.value, place.path, place.indices.len());
                    self.terms.extend(&place.indices);
                }
                Atom::Many(collection) => {
                    self.shape += &format!("{:?}{}[", collection.kind, u8::from(collection.has_keys));
                    for entry in &collection.entries {
                        self.entry(entry);
                    }
                    self.shape.push(']');
                }
            }
        }
        self.shape.push(')');
    }

    fn scalar(&mut self, kind: char, term: Term) {
        self.shape.push(kind);
        self.terms.push(term);
    }

    /// A term that has the entry's own variables goes into the shape, and leaves only its other variables to fill it.
    fn entry(&mut self, entry: &Entry) {
        let mut inner = Self { shape: String::new(), terms: vec![entry.guard] };
        inner.add(&entry.key);
        inner.add(&entry.item);
        self.shape += &format!("{:?}{}", Vec::from_iter(entry.variables.iter().map(|each| each.sort())), inner.shape);
        for term in inner.terms {
            let (own, outer): (Vec<Term>, Vec<Term>) =
                term.free_variables().into_iter().partition(|free| entry.variables.contains(free));
            if own.is_empty() {
                self.scalar('_', term);
                continue;
            }
            let all = entry.variables.iter().chain(&outer).enumerate();
            let mut by = all.map(|(position, free)| (*free, Term::placeholder(position, free.sort()))).collect();
            self.shape += &format!("{:?}", term.replaced(&mut by));
            self.terms.extend(outer);
        }
    }
}
