//! What each operation and each test does with an unknown value. This is the rule "absent is not permission".

use std::collections::BTreeMap;

use regorus::Value;

use super::unknown::{Form, Gap, Missing, Need, Unknown};
use super::{Evaluated, Mode, Row, Session};
use crate::budget::ITEM_BYTES;
use crate::builtins::Builtin;
use crate::rewrite::form::{Call, Collection};
use crate::rewrite::{Definition, NodeId};
use crate::value::{Kind, is_true, is_undefined, length, member, members, text};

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
    fn doubting<T>(&self, work: impl FnOnce() -> T) -> T {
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

    /// What a test lacks, or `None` if it fails.
    pub(super) fn holds(&self, value: &Value) -> Option<Vec<Gap>> {
        match self.unknown(value) {
            None => is_true(value).then(Vec::new),
            Some(unknown) if matches!(unknown.form, Form::Fact { may_be_false: false }) => None,
            Some(unknown) if matches!(unknown.form, Form::Partial { .. }) => Some(Vec::new()),
            Some(unknown) => unknown.needed(),
        }
    }

    pub(super) fn is_present(&self, value: &Value) -> Option<Vec<Gap>> {
        match self.unknown(value) {
            Some(unknown) if matches!(unknown.form, Form::Fact { .. }) => None,
            Some(_) => self.holds(value),
            None => Some(Vec::new()),
        }
    }

    /// `not value`. `limits` says of each operand whether it is one.
    pub(super) fn fails(&self, value: &Value, operands: &[Value], limits: &[bool]) -> Option<Vec<Gap>> {
        let unknown = self.unknown(value);
        if unknown.is_none() && is_true(value) {
            return None;
        }
        let mut gaps = match unknown.as_deref() {
            Some(Unknown { form: Form::Partial { .. }, .. }) => return None,
            Some(Unknown { form: Form::Fact { .. }, .. }) | None => Vec::new(),
            Some(unknown) => unknown.needed().unwrap_or_default(),
        };
        for (operand, is_limit) in operands.iter().zip(limits) {
            let Some(operand) = self.unknown(operand) else { continue };
            // A collection that is only partly known is not absent, and the value has all that matters of it.
            let is_accounted_for = matches!(operand.form, Form::Partial { .. })
                || operand.gaps.iter().all(|gap| gaps.iter().any(|known| known.name == gap.name));
            if !is_accounted_for {
                gaps.extend(operand.needing(if *is_limit { Need::AsLimit } else { Need::Always }).needed()?);
            }
        }
        Some(gaps)
    }

    /// An assignment is a condition if it looks something up, or if the rule has no other.
    pub(super) fn assigned(&self, value: &Value, has_conditions: bool) -> Value {
        let Some(unknown) = self.unknown(value) else { return value.clone() };
        let looks_up = unknown.gaps.iter().any(|gap| gap.missing != Missing::Value);
        if matches!(unknown.form, Form::Draft(_)) || (has_conditions && !looks_up) {
            return value.clone();
        }
        self.carry(Unknown { is_condition: true, ..Unknown::clone(&unknown) })
    }

    /// The result of a call that gave nothing.
    pub(super) fn undefined(&self, call: &Call) -> Value {
        let gap = Gap { name: call.at.clone(), fact: None, need: Need::Never, missing: Missing::Rule };
        self.carry(Unknown::computed(vec![gap]))
    }

    /// Whether a rule's value is in question though it has a `default` or an `else`. Those stand in for a fact that is
    /// not known, as in `object.get`, but not for the answer to a question about it.
    pub(super) fn outweighs_a_default(&self, value: &Value) -> bool {
        self.unknown(value)
            .is_some_and(|unknown| !matches!(unknown.form, Form::Fact { .. }) && unknown.needed().is_some())
    }

    /// The result of a function or a nested body, which OPA would not have evaluated without these.
    pub(super) fn resting_on(&self, result: Value, given: &[Value]) -> Value {
        if !self.any_unknown(given) || is_undefined(&result) {
            return result;
        }
        let mut given = self.joined(given);
        let Some(unknown) = self.unknown(&result) else {
            let is_ruled_out = given.needed().is_some() && (!is_true(&result) || length(&result) == Some(0));
            return if is_ruled_out { result } else { self.carry(given) };
        };
        given.gaps.retain(|gap| gap.need != Need::Always && unknown.gaps.iter().all(|own| own.name != gap.name));
        if given.gaps.is_empty() { result } else { self.carry(Unknown::joined([&given, &*unknown])) }
    }

    pub(super) fn apply_to_unknowns(
        &self,
        builtin: &'static Builtin,
        operands: &[Value],
        from_action: &[bool],
    ) -> Evaluated {
        let unknowns: Vec<_> = operands.iter().map(|operand| self.unknown(operand)).collect();
        let forms: Vec<_> = unknowns.iter().map(|unknown| Some(&unknown.as_ref()?.form)).collect();
        let asks_for_presence = builtin.name == "neq" && operands.contains(&Value::Null);
        match (builtin.name, forms.as_slice()) {
            // `fact != null` and `is_string(fact)` ask whether it is known.
            (name, [Some(Form::Fact { .. })]) if name.starts_with("is_") => return Ok(Value::Undefined),
            (_, [Some(Form::Fact { .. }), _] | [_, Some(Form::Fact { .. })]) if asks_for_presence => {
                return Ok(Value::Undefined);
            }
            _ if asks_for_presence => {}
            ("internal.member_2", [None, Some(Form::Partial { certain, doubtful })]) => {
                let is_certain = builtin.call(&[operands[0].clone(), certain.clone()], &self.budget)?;
                let gaps = self.gaps_of_rows(doubtful, &operands[0], <[Value]>::last);
                return Ok(if is_true(&is_certain) || gaps.is_empty() { is_certain } else { self.undecided(gaps) });
            }
            (_, [None, Some(Form::Draft(_))]) if builtin.formats() => return self.format(builtin, operands),
            (name, [_, _]) if builtin.orders() || name == "neq" => {
                let mut sides = Vec::new();
                for (unknown, is_against_arguments) in unknowns.iter().zip(from_action.iter().rev()) {
                    let least =
                        if builtin.orders() && *is_against_arguments { Need::AgainstArguments } else { Need::AsLimit };
                    sides.extend(unknown.as_ref().map(|unknown| unknown.needing(least)));
                }
                return Ok(self.carry(Unknown::joined(&sides)));
            }
            _ => {}
        }
        Ok(self.computed_from(operands))
    }

    /// `sprintf` or `concat`, with a blank for each value that is unknown.
    fn format(&self, builtin: &'static Builtin, operands: &[Value]) -> Evaluated {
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

    pub(super) fn draft(&self, collection: Value, items: &[Value]) -> Value {
        self.carry(Unknown { form: Form::Draft(collection), ..self.joined(items) })
    }

    /// A message with blanks, or an object whose only unknown parts are such messages.
    fn as_message(&self, value: &Value) -> Option<Value> {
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

    /// The values of the rows that are certain, and the rows that lack something needed. The rest are dropped.
    pub(super) fn sort_rows(&self, rows: Vec<Row>) -> (Vec<Vec<Value>>, Vec<Row>) {
        let (mut certain, mut doubtful) = (Vec::new(), Vec::new());
        for mut row in rows {
            if self.any_unknown(&row.values) {
                // A helper may collect messages, as `deny` does.
                if let Some(last) = row.values.last_mut()
                    && let Some(message) = self.as_message(last)
                {
                    *last = message;
                }
                let Some(gaps) = self.joined(&row.values).needed() else { continue };
                row.gaps.extend(gaps);
            }
            if row.gaps.is_empty() { certain.push(row.values) } else { doubtful.push(row) }
        }
        (certain, doubtful)
    }

    pub(super) fn with_doubtful_rows(&self, certain: Value, doubtful: Vec<Row>) -> Value {
        if doubtful.is_empty() {
            return certain;
        }
        let gaps = doubtful.iter().flat_map(|row| row.gaps.iter().cloned()).collect();
        self.carry(Unknown { form: Form::Partial { certain, doubtful: doubtful.into() }, ..Unknown::computed(gaps) })
    }

    /// The gaps of the rows in which some part may be `wanted`.
    fn gaps_of_rows(&self, rows: &[Row], wanted: &Value, part: fn(&[Value]) -> Option<&Value>) -> Vec<Gap> {
        self.budget.spend(rows.len()).ok();
        let may_match =
            |row: &&Row| part(&row.values).is_some_and(|part| part == wanted || self.unknown(part).is_some());
        rows.iter().filter(may_match).flat_map(|row| row.gaps.iter().cloned()).collect()
    }

    /// What it takes to know what a partly known collection has under a key.
    pub(super) fn gaps_of_key(&self, certain: &Value, doubtful: &[Row], key: &Value) -> Vec<Gap> {
        match Kind::of(certain) {
            Kind::Array => doubtful.iter().flat_map(|row| row.gaps.iter().cloned()).collect(),
            Kind::Set if !is_undefined(member(certain, key)) => Vec::new(),
            _ => self.gaps_of_rows(doubtful, key, <[Value]>::first),
        }
    }

    /// Each key and value that a collection may have, with what it takes to know that it does.
    fn possible_members(&self, collection: &Value) -> Vec<(Value, Value, Vec<Gap>)> {
        let mut possible = Vec::new();
        let Some(unknown) = self.unknown(collection) else {
            for (key, item) in members(collection).unwrap_or_default() {
                self.note_origin_of_item(collection, &key, item);
                possible.push((key, item.clone(), Vec::new()));
            }
            for (key, stale) in self.stale_entries(collection) {
                let gaps = stale.gaps.clone();
                possible.push((key, self.carry(stale), gaps));
            }
            return possible;
        };
        let Form::Partial { certain, doubtful } = &unknown.form else {
            let any = self.computed_from(std::slice::from_ref(collection));
            return Vec::from_iter(unknown.needed().map(|gaps| (any.clone(), any, gaps)));
        };
        for Row { values, gaps } in doubtful.iter() {
            let any = || self.undecided(gaps.clone());
            let (key, value) = match (Kind::of(certain), values.as_slice()) {
                (Kind::Array, [item]) => (any(), item.clone()),
                (_, [item]) => (item.clone(), item.clone()),
                (_, [key, value]) => (key.clone(), value.clone()),
                _ => (values[0].clone(), any()),
            };
            possible.push((key, value, gaps.clone()));
        }
        possible.extend(self.possible_members(certain));
        possible
    }

    /// What a loop goes through: each key and value, with `true` or with the doubt that the item is there.
    pub(super) fn items_in_doubt(&self, collection: &Value) -> Evaluated {
        self.budget.spend(length(collection).unwrap_or(0))?;
        let mut items = Vec::new();
        for (key, value, gaps) in self.possible_members(collection) {
            self.budget.build(4 * ITEM_BYTES)?;
            let is_there = if gaps.is_empty() { true.into() } else { self.undecided(gaps) };
            items.push(Value::from(vec![key, value, is_there]));
        }
        Ok(items.into())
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
