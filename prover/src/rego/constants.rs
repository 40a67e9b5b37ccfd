//! Between Rego's constants and symbolic values. What is constant is computed by the gate's own functions.

use std::collections::BTreeMap;

use belay_policy::Doc;
use belay_policy::analysis::{self, Collection as Literal, Constant};

use super::undefined;
use crate::smt::Term;
use crate::value::{Atom, Collection, Entry, Kind, Sym};

pub(super) fn symbolic(constant: &Constant) -> Sym {
    if let Some((numerator, denominator)) = analysis::fraction(constant) {
        return Atom::Number(Term::fraction(&numerator, &denominator)).into();
    }
    let kind = match constant {
        Constant::Null => return Atom::Null.into(),
        Constant::Bool(holds) => return Atom::Bool((*holds).into()).into(),
        Constant::String(text) => return Sym::text(text),
        Constant::Array(_) => Kind::List,
        Constant::Object(_) => Kind::Map,
        Constant::Set(_) => Kind::Set,
        _ => return undefined(),
    };
    let members = analysis::members(constant).unwrap_or_default();
    let entries = members.iter().map(|(key, item)| Entry::one(Term::TRUE, symbolic(key), symbolic(item)));
    Collection::keyed(kind, entries.collect()).into()
}

pub(super) fn constant(value: &Sym) -> Option<Constant> {
    let Some(collection) = value.as_collection().filter(|_| value.is_there() == Term::TRUE) else {
        return value.constant().map(|scalar| analysis::constant(Doc::from(&scalar)));
    };
    if !collection.is_finite() || !collection.has_keys {
        return None;
    }
    let mut parts = Vec::new();
    for entry in collection.entries() {
        if !entry.guard.as_bool()? {
            continue;
        }
        if collection.kind == Kind::Map {
            parts.push(constant(&entry.key)?);
        }
        parts.push(constant(&entry.item)?);
    }
    Some(match collection.kind {
        Kind::List => Literal::Array.of(parts),
        Kind::Map => Literal::Object.of(parts),
        Kind::Set => Literal::Set.of(parts),
    })
}

/// Its entries, and whether they are in the order in which a loop meets them.
pub(super) fn in_order(collection: &Collection) -> (Vec<Entry>, bool) {
    if collection.kind == Kind::List || !collection.is_finite() {
        return (collection.entries(), collection.is_in_order());
    }
    let mut by_key: BTreeMap<Constant, Vec<Entry>> = BTreeMap::new();
    for entry in collection.entries() {
        let Some(key) = constant(&entry.key) else { return (collection.entries(), false) };
        by_key.entry(key).or_default().push(entry);
    }
    let keys = Literal::Set.of(by_key.keys().cloned().collect());
    let sorted = analysis::members(&keys).unwrap_or_default();
    (sorted.iter().filter_map(|(key, _)| by_key.remove(key)).flatten().collect(), true)
}
