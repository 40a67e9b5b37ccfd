//! The values that hidden facts have held, so that text from outside which repeats one can be told.
//!
//! Where a value's place is known, its provenance hides it. This is for the rest: a note that quotes a card number,
//! or an error that echoes an argument.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use belay_ir::{Name, Type, Value};
use percent_encoding::utf8_percent_encode;

use crate::provenance::placeholder;
use crate::secrets::RESERVED;

/// A longer value is found by this many of its first bytes, since a message may have cut it short.
const HEAD: usize = 24;
/// A shorter value counts only as a whole word.
const WORD: usize = 8;
/// Below these, a value is too common for another call's result to be repeating it.
const DISTINCTIVE_BYTES: usize = 4;
const DISTINCTIVE_DIGITS: usize = 5;

#[derive(Clone, Default)]
pub(crate) struct HiddenValues {
    /// Each form of each value with its fact, in order, so that those with one beginning lie together.
    forms: BTreeMap<Arc<[u8]>, Name>,
}

impl HiddenValues {
    pub(crate) fn is_empty(&self) -> bool {
        self.forms.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.forms.len()
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.forms.extend(other.forms.iter().map(|(form, fact)| (form.clone(), fact.clone())));
    }

    /// The same without the values of some facts.
    pub(crate) fn except(&self, is_left_out: impl Fn(&Name) -> bool) -> Self {
        let mut rest = self.clone();
        rest.forms.retain(|_, fact| !is_left_out(fact));
        rest
    }

    pub(crate) fn add(&mut self, fact: &Name, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let quoted = Value::from(text).to_string();
        let head = &text[..text.floor_char_boundary(HEAD * 8)];
        for form in [text, &quoted[1..quoted.len() - 1], &utf8_percent_encode(head, RESERVED).to_string()] {
            self.forms.insert(form.as_bytes().into(), fact.clone());
        }
    }

    /// The text with each of the values replaced by its fact's name.
    pub(crate) fn scrub<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_empty() {
            return text.into();
        }
        let mut scrubbed = String::new();
        let mut copied = 0;
        for (at, _) in text.char_indices() {
            if at >= copied
                && let Some((end, fact)) = self.find_at(text, at)
            {
                scrubbed.push_str(&text[copied..at]);
                scrubbed.push_str(&placeholder(fact));
                copied = end;
            }
        }
        if copied == 0 { text.into() } else { (scrubbed + &text[copied..]).into() }
    }

    /// Where the longest value that starts here ends.
    fn find_at(&self, text: &str, at: usize) -> Option<(usize, &Name)> {
        let rest = &text.as_bytes()[at..];
        let mut longest = None;
        for length in 1..=rest.len().min(HEAD) {
            let start = &rest[..length];
            let from = (std::ops::Bound::Included(start), std::ops::Bound::Unbounded);
            let mut alike = self.forms.range::<[u8], _>(from).take_while(|(form, _)| form.starts_with(start));
            let Some((form, fact)) = alike.next() else { break };
            if length == HEAD {
                let shared = |form: &[u8]| form.iter().zip(rest).take_while(|(one, other)| one == other).count();
                let most = alike.map(|(form, _)| shared(form)).fold(shared(form), usize::max);
                longest = Some((text.floor_char_boundary(at + most), fact));
            } else if form.len() == length && (length >= WORD || is_whole_word(text.as_bytes(), at, at + length)) {
                longest = Some((at + length, fact));
            }
        }
        longest
    }
}

fn is_whole_word(text: &[u8], start: usize, end: usize) -> bool {
    let joins = |edge: usize| {
        edge > 0 && text[edge - 1].is_ascii_alphanumeric() && text.get(edge).is_some_and(u8::is_ascii_alphanumeric)
    };
    !joins(start) && !joins(end)
}

/// Visits the strings, numbers and times of a value. A flag or one of a few names is not worth looking for.
pub(crate) fn each_leaf(value: &Value, ty: &Type, visit: &mut dyn FnMut(&Value)) {
    match (value, ty.present()) {
        (Value::Null | Value::Bool(_), _) | (_, Type::Enum(_)) => {}
        (Value::List(items), ty) => {
            let item_type = if let Type::List(item) = ty { item } else { &Type::Json };
            for item in items.iter() {
                each_leaf(item, item_type, visit);
            }
        }
        (Value::Map(entries), Type::Map(item_type)) => {
            for (key, item) in entries.iter() {
                visit(&Value::String(key.clone()));
                each_leaf(item, item_type, visit);
            }
        }
        (Value::Map(entries), ty) => {
            let fields = if let Type::Record(fields) = ty { &fields[..] } else { &[] };
            for (name, item) in entries.iter() {
                let field = fields.iter().find(|field| field.name == *name);
                each_leaf(item, field.map_or(&Type::Json, |field| &field.ty), visit);
            }
        }
        (leaf, _) => visit(leaf),
    }
}

pub(crate) fn is_distinctive(leaf: &Value) -> bool {
    match leaf {
        Value::Number(_) => leaf.to_text().replace(['.', '-'], "").trim_matches('0').len() >= DISTINCTIVE_DIGITS,
        other => other.to_text().len() >= DISTINCTIVE_BYTES,
    }
}
