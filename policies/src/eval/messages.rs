//! The entries that a rule gives in doubt. A value that only describes what is wrong is left blank, and the rule fires.

use std::collections::BTreeMap;

use regorus::Value;

use super::unknown::{Form, Gap, Missing, Need, Unknown};
use super::{Evaluated, Mode, Row, Session};
use crate::builtins::Builtin;
use crate::rewrite::form::Collection;
use crate::rewrite::{Definition, NodeId};
use crate::value::{members, text};

/// What a message shows in place of a value that it lacks.
const BLANK: &str = "<unknown>";
/// The name of a finding whose own is absent.
const UNNAMED: &str = "unnamed_rule";

/// An entry that a `deny` or an `ask` would give if nothing were absent.
pub(crate) struct Doubted {
    pub(crate) entry: Value,
    /// What its conditions lack. With none, only its message lacked something.
    pub(crate) gaps: Vec<Gap>,
}

impl Session {
    pub(super) fn doubting<T>(&self, work: impl FnOnce() -> T) -> T {
        self.mode.set(Mode::InDoubt);
        let result = work();
        self.mode.set(Mode::AsOpa);
        result
    }

    /// For one `deny contains …` that has not fired.
    pub(crate) fn doubt_definition(&self, definition: &Definition) -> Evaluated<Vec<Doubted>> {
        let has_conditions = definition.branches.iter().any(|branch| branch.has_conditions());
        let mut doubted = Vec::new();
        for Row { values, mut gaps } in self.doubting(|| self.rows_of(definition))? {
            if let Some(entry) = values.last().and_then(|entry| self.entry(entry, has_conditions, &mut gaps)) {
                doubted.push(Doubted { entry, gaps });
            }
        }
        if doubted.iter().any(|each| each.gaps.is_empty()) {
            super::documents::note_fired(definition);
        }
        Ok(doubted)
    }

    /// For a `deny` that is given as a whole, and is empty.
    pub(crate) fn doubt_document(&self, node: NodeId) -> Evaluated<Vec<Doubted>> {
        let mut doubted = Vec::new();
        for (_, entry, mut gaps) in self.possible_members(&self.doubting(|| self.document(node))?) {
            if let Some(entry) = self.entry(&entry, false, &mut gaps) {
                doubted.push(Doubted { entry, gaps });
            }
        }
        Ok(doubted)
    }

    /// The entry with its blanks filled in. If a part of it is really a condition, what that lacks is added to `gaps`,
    /// or there is no entry.
    fn entry(&self, entry: &Value, has_conditions: bool, gaps: &mut Vec<Gap>) -> Option<Value> {
        let Some(unknown) = self.unknown(entry) else { return Some(entry.clone()) };
        let fields = match &unknown.form {
            Form::Draft(Value::Object(fields)) => fields,
            Form::Draft(text @ Value::String(_)) => return Some(text.clone()),
            _ => {
                // In `deny contains problem(item)`, the function is the condition.
                let is_a_call = unknown.gaps.iter().any(|gap| gap.missing == Missing::Rule);
                if is_a_call || !has_conditions || !only_describes(&unknown) {
                    gaps.extend(unknown.needed()?);
                }
                return Some(UNNAMED.into());
            }
        };
        let mut mended = BTreeMap::new();
        for (name, value) in fields.iter() {
            match self.unknown(value) {
                Some(part) if text(name) != Some("rule") && !matches!(part.form, Form::Draft(Value::String(_))) => {
                    // With no other condition, `"message": data.blocked[id]` is the test.
                    let is_fixed = part.gaps.iter().all(|gap| gap.missing == Missing::Value && gap.need != Need::Never);
                    if !(only_describes(&part) && (has_conditions || is_fixed)) {
                        gaps.extend(part.needed()?);
                    }
                }
                _ => drop(mended.insert(name.clone(), self.entry(value, has_conditions, gaps)?)),
            }
        }
        if !mended.contains_key(&"message".into()) {
            mended.entry("rule".into()).or_insert(UNNAMED.into());
        }
        Some(mended.into())
    }

    /// `sprintf` or `concat`, with a blank for each value that is unknown.
    pub(super) fn format(&self, builtin: &'static Builtin, operands: &[Value]) -> Evaluated {
        let unknown = self.joined(operands);
        let values = self.unknown(&operands[1]);
        let Some(Form::Draft(values)) = values.as_deref().map(|values| &values.form).filter(|_| !unknown.is_condition)
        else {
            return Ok(self.carry(unknown));
        };
        let (mut filled, mut blanks) = (Vec::new(), Vec::new());
        for (_, value) in members(values).unwrap_or_default() {
            let unknown = self.unknown(value);
            blanks.push(unknown.is_some());
            filled.push(match unknown.as_deref() {
                None => value.clone(),
                Some(Unknown { form: Form::Draft(text @ Value::String(_)), .. }) => text.clone(),
                Some(_) => BLANK.into(),
            });
        }
        let first = match text(&operands[0]) {
            Some(format) if builtin.name == "sprintf" => with_plain_verbs(format, &blanks).into(),
            _ => operands[0].clone(),
        };
        let written = builtin.call(&[first, filled.into()], &self.budget)?;
        Ok(self.carry(Unknown { form: Form::Draft(written), ..unknown }))
    }

    /// A message with blanks, or an object whose only unknown parts are such messages.
    pub(super) fn as_message(&self, value: &Value) -> Option<Value> {
        let Some(unknown) = self.unknown(value) else { return Some(value.clone()) };
        match &unknown.form {
            Form::Draft(text @ Value::String(_)) => Some(text.clone()),
            Form::Draft(Value::Object(fields)) => {
                let mut parts = Vec::new();
                for (name, value) in fields.iter() {
                    parts.extend([self.as_message(name)?, self.as_message(value)?]);
                }
                Some(Collection::Object.of(parts))
            }
            _ => None,
        }
    }
}

/// Whether a part of an entry says what is wrong, as opposed to deciding whether anything is. A table of messages that
/// lacks an entry only describes.
fn only_describes(unknown: &Unknown) -> bool {
    let is_entry = matches!(unknown.form, Form::Absent) && unknown.gaps.iter().all(|gap| gap.missing == Missing::Entry);
    !unknown.is_condition || is_entry
}

/// The format with `%v` for each value that is a blank, since `%d` or `%.2f` would garble it.
fn with_plain_verbs(format: &str, blanks: &[bool]) -> String {
    let mut written = String::new();
    let mut blanks = blanks.iter();
    let mut rest = format;
    while let Some((before, after)) = rest.split_once('%') {
        let Some((start, letter)) = after.char_indices().find(|(_, c)| c.is_alphabetic() || *c == '%') else { break };
        let (verb, after) = after.split_at(start + letter.len_utf8());
        let is_blank = letter != '%' && blanks.next() == Some(&true);
        written += &format!("{before}%{}", if is_blank { "v" } else { verb });
        rest = after;
    }
    written + rest
}
