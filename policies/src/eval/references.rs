//! Follows a reference and, in doubt, says what it means that nothing is there.

use std::collections::BTreeMap;
use std::sync::Arc;

use regorus::Value;

use super::unknown::{Form, Gap, Missing, Need, Unknown};
use super::{Evaluated, Session};
use crate::LackedFact;
use crate::rewrite::form::{Read, Root};
use crate::value::{Kind, is_undefined, json, length, member, members, path_text, text};

/// Where in the input or the data each collection that has been read lies, by its address. So `attrs.limit` is known
/// for an attribute of the principal, however `attrs` came by its value.
#[derive(Default)]
pub(super) struct Origins(BTreeMap<usize, (Origin, Value)>);

#[derive(Clone)]
struct Origin {
    root: Root,
    path: Vec<Value>,
}

pub(crate) fn address(value: &Value) -> Option<usize> {
    match value {
        Value::Object(fields) => Some(Arc::as_ptr(fields).addr()),
        Value::Array(items) => Some(Arc::as_ptr(items).addr()),
        _ => None,
    }
}

/// Where a path ends, or the collection that lacks a step and that step's position.
fn follow<'a>(start: &'a Value, steps: &[Value], is_stored: bool) -> Result<&'a Value, (&'a Value, usize)> {
    let mut value = start;
    for (position, step) in steps.iter().enumerate() {
        let mut next = member(value, step);
        // Stored data has only strings for keys, and OPA lets a number find one.
        if is_undefined(next) && is_stored && matches!((value, step), (Value::Object(_), Value::Number(_))) {
            next = member(value, &json::as_text(step).into());
        }
        if is_undefined(next) {
            return Err((value, position));
        }
        value = next;
    }
    Ok(value)
}

impl Session {
    pub(super) fn read(&self, read: &Read, arguments: &[Value]) -> Evaluated {
        let (start, taken) = match read.root {
            Root::Input => (self.world().input.clone(), 0),
            Root::Data => self.locate(arguments)?,
            Root::Value => (arguments[0].clone(), 1),
        };
        let steps = &arguments[taken..];
        let is_stored = read.root == Root::Data && taken == 0;
        if self.is_in_doubt() {
            return Ok(self.read_in_doubt(read, &start, steps, is_stored));
        }
        let found = follow(&start, steps, is_stored).ok().cloned().unwrap_or(Value::Undefined);
        let may_hide_a_gap = match read.root {
            _ if is_stored || is_undefined(&start) => false,
            Root::Input if is_undefined(&found) => steps.first().and_then(text) == Some("facts"),
            Root::Input => self.has_stale_entries(steps, &found),
            // A variable or a rule may hold the facts.
            Root::Data | Root::Value => is_undefined(&found),
        };
        if may_hide_a_gap {
            self.missed.set(true);
        }
        Ok(found)
    }

    /// Whether this is a keyed fact that has had more entries than it has now.
    fn has_stale_entries(&self, steps: &[Value], found: &Value) -> bool {
        let [part, name] = steps else { return false };
        text(part) == Some("facts") && length(&self.world().input["trust"][name]) > length(found)
    }

    fn read_in_doubt(&self, read: &Read, start: &Value, steps: &[Value], is_stored: bool) -> Value {
        let start_and_steps = [std::slice::from_ref(start), steps].concat();
        match (self.unknown(start).as_deref().map(|unknown| &unknown.form), steps) {
            _ if is_undefined(start) => return Value::Undefined,
            (Some(_), []) => return start.clone(),
            (Some(Form::Partial { certain, doubtful }), [key, ..]) if !self.any_unknown(steps) => {
                let gaps = self.gaps_of_key(certain, doubtful, key);
                return if gaps.is_empty() {
                    self.read_in_doubt(read, certain, steps, false)
                } else {
                    self.undecided(gaps)
                };
            }
            _ if self.any_unknown(&start_and_steps) => return self.computed_from(&start_and_steps),
            _ => {}
        }
        let origin = match read.root {
            Root::Input => Some(Origin { root: Root::Input, path: steps.to_vec() }),
            _ if is_stored => Some(Origin { root: Root::Data, path: steps.to_vec() }),
            _ => self.origin_below(start, steps),
        };
        match follow(start, steps, is_stored) {
            Ok(found) => {
                self.note_origin(found, origin);
                found.clone()
            }
            Err((lacking, position)) => self.carry(self.absence(read, origin, lacking, steps.len() - position)),
        }
    }

    /// `lacking` is the value that has not the step, which is `from_end` steps from the end of the reference.
    fn absence(&self, read: &Read, origin: Option<Origin>, lacking: &Value, from_end: usize) -> Unknown {
        let is_computed = read.computed.len().checked_sub(from_end).is_some_and(|position| read.computed[position]);
        let mut gap = Gap { name: read.written.clone(), fact: None, need: Need::Never, missing: Missing::Value };
        let mut form = Form::Absent;
        let is_table = address(lacking).is_some_and(|address| self.rules.tables.contains(&address));
        match &origin {
            Some(Origin { root: Root::Input, path }) => match path.first().and_then(text) {
                Some(part @ ("facts" | "trust")) => {
                    gap.need = Need::AgainstArguments;
                    if let Some((fact, length)) = self.unknown_fact(path, path.len() - from_end) {
                        gap.need = if part == "facts" { Need::Always } else { Need::AsLimit };
                        if path.len() == length {
                            form = Form::Fact { may_be_false: self.may_be_false(&fact) };
                        }
                        gap.fact = Some(fact);
                    }
                }
                Some("inputs") => gap.need = Need::AgainstArguments,
                Some("principal") if Kind::of(lacking) != Kind::Array => gap.need = Need::AsLimit,
                _ => {}
            },
            Some(_) => gap.need = Need::AsLimit,
            None if is_table => gap.need = Need::AsLimit,
            None if Kind::of(lacking) == Kind::Object => gap.need = Need::AgainstArguments,
            None => {}
        }
        if is_computed && gap.fact.is_none() {
            gap.missing = Missing::Entry;
        }
        if let Some(origin) = origin.filter(|origin| origin.root == read.root && read.may_quote_steps)
            && origin.path.len() == read.computed.len()
        {
            gap.name = path_text(if origin.root == Root::Input { "input" } else { "data" }, &origin.path).into();
        }
        Unknown { gaps: vec![gap], form, is_condition: false }
    }

    /// The fact that a path such as `facts.order[id].status` names, with how many steps name it, if the step at
    /// `missing` is absent because that fact is not known. A fact that is known to be null is absent too.
    fn unknown_fact(&self, path: &[Value], missing: usize) -> Option<(LackedFact, usize)> {
        let world = self.world();
        let Value::String(name) = path.get(1)? else { return None };
        let trust = &world.input["trust"][&path[1]];
        let is_keyed = self.fact_types.as_ref().is_some_and(|types| types.is_keyed(name)) || length(trust).is_some();
        let key = path.get(2).filter(|_| is_keyed);
        let length = 2 + usize::from(key.is_some());
        let trust = key.map_or(trust, |key| &trust[&Value::from(json::as_text(key))]);
        if missing >= length || matches!(text(trust), Some("verified" | "available")) {
            return None;
        }
        Some((LackedFact { name: name.clone(), key: key.map(|key| json::as_text(key).into()) }, length))
    }

    fn may_be_false(&self, fact: &LackedFact) -> bool {
        self.fact_types.as_ref().is_none_or(|types| types.may_be_false(&fact.name))
    }

    /// The entries that a keyed fact had, and that are to be read again. A loop over it must not skip them.
    pub(super) fn stale_entries(&self, collection: &Value) -> Vec<(Value, Unknown)> {
        let Some(Origin { root: Root::Input, path }) = self.origin_of(collection) else { return Vec::new() };
        let ([part, fact @ Value::String(name)], world) = (path.as_slice(), self.world()) else { return Vec::new() };
        let mut stale = Vec::new();
        for (key, trust) in members(&world.input["trust"][fact]).unwrap_or_default() {
            if text(part) == Some("facts") && matches!(text(trust), Some("suspicious" | "dirty")) {
                let fact = LackedFact { name: name.clone(), key: text(&key).map(Into::into) };
                let name = path_text("input", &path).into();
                let gap = Gap { name, fact: Some(fact), need: Need::Always, missing: Missing::Value };
                stale.push((key, Unknown::computed(vec![gap])));
            }
        }
        stale
    }

    fn origin_of(&self, value: &Value) -> Option<Origin> {
        let address = address(value)?;
        let find = |origins: &Origins| Some(origins.0.get(&address)?.0.clone());
        find(&self.origins.borrow()).or_else(|| find(&self.constants()?.origins))
    }

    /// Where these steps lead, if they go through something that was read from the input or the data.
    fn origin_below(&self, start: &Value, steps: &[Value]) -> Option<Origin> {
        let mut value = start;
        for taken in 0..=steps.len() {
            if let Some(origin) = self.origin_of(value) {
                return Some(Origin { path: [&origin.path, &steps[taken..]].concat(), ..origin });
            }
            value = member(value, steps.get(taken)?);
        }
        None
    }

    /// The value is kept, so that no other comes to have its address.
    fn note_origin(&self, value: &Value, origin: Option<Origin>) {
        if let Some((address, origin)) = address(value).zip(origin) {
            self.origins.borrow_mut().0.insert(address, (origin, value.clone()));
        }
    }

    pub(super) fn note_origin_of_item(&self, collection: &Value, key: &Value, item: &Value) {
        if self.is_in_doubt()
            && address(item).is_some()
            && let Some(mut origin) = self.origin_of(collection)
        {
            origin.path.push(key.clone());
            self.note_origin(item, Some(origin));
        }
    }
}
