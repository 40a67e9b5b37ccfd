//! Between symbolic values and real ones.

use belay_ir::time::{Duration, Time};
use belay_ir::{Decimal, Value};

use super::{Atom, Collection, Dialect, Entry, Kind, Place, Sym};
use crate::smt::{Model, Sort, Term};

impl From<&Value> for Sym {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Atom::Null.into(),
            Value::Bool(holds) => Atom::Bool((*holds).into()).into(),
            Value::Number(number) => Atom::Number(Term::number(*number)).into(),
            Value::Wide(digits) => {
                Atom::Any(Place::of(digits, &[]).blaming("a very long number"), Dialect::Agent).into()
            }
            Value::String(text) => Self::text(text),
            Value::Duration(duration) => Atom::Duration(Term::number(duration.0)).into(),
            Value::Time(time) => Atom::Time(Term::fraction(&time.0.to_string(), "1")).into(),
            Value::List(items) => Collection::tuple(items.iter().map(Self::from)).into(),
            Value::Map(fields) => Collection::record(fields.iter().map(|(name, item)| (&**name, item.into()))).into(),
        }
    }
}

impl Sym {
    /// Its value, if that depends on nothing.
    pub(crate) fn constant(&self) -> Option<Value> {
        self.read_with(&|term| {
            (term.as_bool().map(Value::Bool))
                .or_else(|| term.as_number().map(Value::Number))
                .or_else(|| term.as_text().map(Value::String))
        })
    }

    /// The model must have the values of its [`terms`](Self::terms). `None` if it is lacking there.
    pub(crate) fn read(&self, model: &Model) -> Option<Value> {
        self.read_with(&|term| model.get(term))
    }

    fn read_with(&self, value_of: &dyn Fn(Term) -> Option<Value>) -> Option<Value> {
        let nanoseconds = |term| match value_of(term)? {
            Value::Number(number) => i128::try_from(number).ok(),
            _ => None,
        };
        let (_, atom) = self.0.iter().find(|(guard, _)| value_of(*guard) == Some(Value::Bool(true)))?;
        match atom {
            Atom::Lacking(_) | Atom::Any(..) => None,
            Atom::Null => Some(Value::Null),
            Atom::Bool(term) | Atom::Number(term) | Atom::Text(term) => value_of(*term),
            Atom::Duration(term) => Some(Value::Duration(Duration(nanoseconds(*term)?.try_into().ok()?))),
            Atom::Time(term) => Time(nanoseconds(*term)?).checked_add(Duration(0)).map(Value::Time),
            Atom::Many(collection) if !collection.is_finite() || !collection.has_keys => None,
            Atom::Many(collection) => {
                let mut members = Vec::new();
                for entry in &collection.entries {
                    if value_of(entry.guard)? == Value::Bool(true) {
                        members.push((entry.key.read_with(value_of)?, entry.item.read_with(value_of)?));
                    }
                }
                match collection.kind {
                    Kind::List => Some(Value::List(members.into_iter().map(|(_, item)| item).collect())),
                    Kind::Map => members.into_iter().map(|(key, item)| Some((key.as_str()?.into(), item))).collect(),
                    Kind::Set => None,
                }
            }
        }
    }

    /// Those that [`read`](Self::read) needs.
    pub(crate) fn terms(&self) -> Vec<Term> {
        let mut terms = Vec::new();
        for (guard, atom) in self.0.iter() {
            terms.push(*guard);
            match atom {
                Atom::Bool(term) | Atom::Number(term) | Atom::Text(term) | Atom::Duration(term) | Atom::Time(term) => {
                    terms.push(*term);
                }
                Atom::Many(collection) if collection.is_finite() => {
                    for entry in &collection.entries {
                        terms.extend([vec![entry.guard], entry.key.terms(), entry.item.terms()].concat());
                    }
                }
                _ => {}
            }
        }
        terms
    }

    /// As a policy sees it.
    pub(crate) fn as_input(&self) -> Self {
        Self::of(self.0.iter().map(|(guard, atom)| (*guard, atom.as_input())))
    }
}

impl Atom {
    pub(super) fn as_input(&self) -> Self {
        match self {
            Self::Duration(_) | Self::Time(_) => Self::Text(self.as_text()),
            Self::Many(many) => {
                Self::Many(many.with_entries(|entry| Entry { item: entry.item.as_input(), ..entry.clone() }).into())
            }
            Self::Any(place, Dialect::Agent) => Self::Any(place.clone(), Dialect::Input),
            _ => self.clone(),
        }
    }

    /// As it appears inside a string.
    pub(crate) fn as_text(&self) -> Term {
        let value = Sym::from(self.clone());
        match (self, value.constant()) {
            (Self::Text(text), _) => *text,
            (_, Some(constant)) => Term::text(&constant.to_text()),
            (Self::Bool(holds), _) => holds.pick(Term::text("true"), Term::text("false")),
            (Self::Number(number), _) => number_as_text(*number),
            _ => Place::of("as text", &[value])
                .blaming("a time, a duration or a collection as text")
                .leaf("", Sort::Text),
        }
    }
}

pub(crate) fn number_as_text(number: Term) -> Term {
    if let Some(constant) = number.as_number() {
        return Term::text(&Value::Number(constant).to_text());
    }
    let text = Place::of("as text", &[Atom::Number(number).into()]).blaming("a number as text").leaf("", Sort::Text);
    let is_natural = number.is_whole() & Term::number(Decimal::ZERO).at_most(number);
    text.hinted(is_natural.implies(text.equals(Term::call("str.from_int", &[number.int()], Sort::Text))))
}
