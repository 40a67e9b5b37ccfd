//! The operands of one call to a built-in function, read by type.

use regorus::Value;
use regorus::value::{Object, Set};

use crate::budget::{Budget, ITEM_BYTES};
use crate::error::Failure;
use crate::value::{Exact, Kind, text};

#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub(super) function: &'static str,
    pub(super) values: &'a [Value],
    pub(super) budget: &'a Budget,
}

impl<'a> Operands<'a> {
    pub(super) fn get(&self, position: usize) -> &'a Value {
        self.values.get(position).unwrap_or(&Value::Undefined)
    }

    pub(super) fn mismatch(&self, position: usize, expected: &'static str) -> Failure {
        self.mismatch_within(position, self.get(position), expected)
    }

    /// `given` is the operand, or the item of it that is wrong.
    pub(super) fn mismatch_within(&self, position: usize, given: &Value, expected: &'static str) -> Failure {
        Failure::Operand { function: self.function, position: position + 1, expected, given: Kind::of(given).name() }
    }

    pub(super) fn refuse(&self, cause: impl ToString) -> Failure {
        Failure::Builtin { function: self.function, cause: belay_ir::text::clip(&cause.to_string(), 300) }
    }

    pub(super) fn text(&self, position: usize) -> Result<&'a str, Failure> {
        let text = text(self.get(position)).ok_or_else(|| self.mismatch(position, "a string"))?;
        self.budget.read(text.len())?;
        Ok(text)
    }

    pub(super) fn number(&self, position: usize) -> Result<Exact, Failure> {
        Exact::of(self.get(position)).ok_or_else(|| self.mismatch(position, "a number"))
    }

    pub(super) fn integer(&self, position: usize) -> Result<i64, Failure> {
        let number = self.number(position)?;
        number.to_i64().ok_or_else(|| self.refuse(format!("operand {} must be a whole number", position + 1)))
    }

    pub(super) fn object(&self, position: usize) -> Result<&'a Object, Failure> {
        match self.get(position) {
            Value::Object(fields) => Ok(fields),
            _ => Err(self.mismatch(position, "an object")),
        }
    }

    pub(super) fn set(&self, position: usize) -> Result<&'a Set, Failure> {
        let Value::Set(items) = self.get(position) else { return Err(self.mismatch(position, "a set")) };
        self.budget.build(items.len() * ITEM_BYTES)?;
        Ok(items)
    }

    pub(super) fn array(&self, position: usize) -> Result<&'a [Value], Failure> {
        match self.get(position) {
            array @ Value::Array(items) if Kind::of(array) == Kind::Array => Ok(items.as_slice()),
            _ => Err(self.mismatch(position, "an array")),
        }
    }

    /// The items of an array or a set.
    pub(super) fn items(&self, position: usize) -> Result<Vec<&'a Value>, Failure> {
        let items: Vec<&Value> = match self.get(position) {
            Value::Set(items) => items.iter().collect(),
            _ => self.array(position).map_err(|_| self.mismatch(position, "an array or a set"))?.iter().collect(),
        };
        self.budget.read(items.len() * ITEM_BYTES)?;
        Ok(items)
    }

    /// The items of an array or a set of strings.
    pub(super) fn texts(&self, position: usize) -> Result<Vec<&'a str>, Failure> {
        let mut texts = Vec::new();
        for item in self.items(position)? {
            texts.push(text(item).ok_or_else(|| self.mismatch_within(position, item, "made of strings"))?);
        }
        Ok(texts)
    }

    /// An array of pieces of text, paid for before it is built.
    pub(super) fn pieces<'t>(&self, pieces: impl Iterator<Item = &'t str> + Clone) -> Result<Value, Failure> {
        self.budget.build(pieces.clone().map(|piece| piece.len() + 2 * ITEM_BYTES).sum())?;
        Ok(pieces.map(Value::from).collect::<Vec<_>>().into())
    }
}
