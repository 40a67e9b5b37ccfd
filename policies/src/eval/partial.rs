//! Collections in doubt, which have some members for certain and may have others.

use regorus::Value;

use super::unknown::{Form, Gap, Unknown};
use super::{Evaluated, Row, Session};
use crate::budget::ITEM_BYTES;
use crate::value::{Kind, is_undefined, length, member, members};

impl Session {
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
    pub(super) fn gaps_of_rows(&self, rows: &[Row], wanted: &Value, part: fn(&[Value]) -> Option<&Value>) -> Vec<Gap> {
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
    pub(super) fn possible_members(&self, collection: &Value) -> Vec<(Value, Value, Vec<Gap>)> {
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
