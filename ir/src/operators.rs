//! Arithmetic, comparison and membership on known values.

use std::cmp::Ordering;
use std::mem::discriminant;

use rust_decimal::prelude::ToPrimitive;

use crate::time::{Duration, Time};
use crate::{BinaryOp, Decimal, Function, Value, text};

/// Why an operator or a function has no value. Each `&str` but a verb is the kind of a value.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EvalError {
    #[error("cannot {verb} {left} and {right}")]
    Operands { verb: &'static str, left: &'static str, right: &'static str },
    #[error("division by zero")]
    DivisionByZero,
    #[error("the result is out of range")]
    Overflow,
    #[error("the list holds nothing to compare with {0}")]
    NothingComparable(&'static str),
    #[error("cannot look for {part} in {whole}")]
    NotAContainer { part: &'static str, whole: &'static str },
    #[error("cannot sum {0}")]
    NotSummable(&'static str),
    #[error("cannot round to negative places")]
    NegativePlaces,
    #[error("an empty list has no least or greatest item")]
    EmptyList,
    #[error("{0} is not a whole number of items to take")]
    BadCount(Decimal),
    #[error("{0} is not a number like 1234.5")]
    NotANumber(String),
    #[error("{0} is not a time zone like \"Asia/Shanghai\"")]
    UnknownZone(String),
    #[error("{0} cannot be a key")]
    NotAKey(&'static str),
    #[error("the key {0} is given two different values")]
    RepeatedKey(String),
    #[error("the text would be longer than the limit of 64 MiB")]
    TooLong,
    #[error("{} does not take {}", serde_json::json!(.0), text::list(.1, 4))]
    Arguments(Function, Vec<&'static str>),
}

pub(crate) fn apply(op: BinaryOp, left: &Value, right: &Value) -> Result<Value, EvalError> {
    let cannot = |verb| EvalError::Operands { verb, left: left.kind(), right: right.kind() };
    let ordered =
        |test: fn(Ordering) -> bool| order(left, right).map(test).map(Value::Bool).ok_or_else(|| cannot("compare"));
    let equals =
        |wanted: bool| equal(left, right).map(|same| Value::Bool(same == wanted)).ok_or_else(|| cannot("compare"));
    match op {
        BinaryOp::Equal => equals(true),
        BinaryOp::NotEqual => equals(false),
        BinaryOp::Less => ordered(Ordering::is_lt),
        BinaryOp::AtMost => ordered(Ordering::is_le),
        BinaryOp::Greater => ordered(Ordering::is_gt),
        BinaryOp::AtLeast => ordered(Ordering::is_ge),
        BinaryOp::In => contains(right, left).map(Value::Bool),
        BinaryOp::NotIn => contains(right, left).map(|found| Value::Bool(!found)),
        BinaryOp::Divide
            if matches!(right, Value::Number(n) if n.is_zero()) || *right == Value::Duration(Duration(0)) =>
        {
            Err(EvalError::DivisionByZero)
        }
        _ => arithmetic(op, left, right).ok_or_else(|| cannot("compute with"))?.ok_or(EvalError::Overflow),
    }
}

/// The outer `None` is a pair of kinds that the operator does not take; the inner one is overflow.
fn arithmetic(op: BinaryOp, left: &Value, right: &Value) -> Option<Option<Value>> {
    use BinaryOp::{Add, Divide, Multiply, Subtract};
    use Value::{Duration as Span, List, Number, String as Text, Time as At};
    let span = |nanos: Option<Decimal>| Some(Span(Duration(nanos?.round().to_i64()?)));
    let nanos = |duration: &Duration| Decimal::from(duration.0);
    Some(match (op, left, right) {
        (Add, Number(a), Number(b)) => a.checked_add(*b).map(Number),
        (Subtract, Number(a), Number(b)) => a.checked_sub(*b).map(Number),
        (Multiply, Number(a), Number(b)) => a.checked_mul(*b).map(Number),
        (Divide, Number(a), Number(b)) => a.checked_div(*b).map(Number),
        (Add, Span(a), Span(b)) => span(nanos(a).checked_add(nanos(b))),
        (Subtract, Span(a), Span(b)) => span(nanos(a).checked_sub(nanos(b))),
        (Multiply, Span(a), Number(b)) | (Multiply, Number(b), Span(a)) => span(nanos(a).checked_mul(*b)),
        (Divide, Span(a), Number(b)) => span(nanos(a).checked_div(*b)),
        (Divide, Span(a), Span(b)) => nanos(a).checked_div(nanos(b)).map(Number),
        (Add, At(a), Span(b)) | (Add, Span(b), At(a)) => a.checked_add(*b).map(At),
        (Subtract, At(a), Span(b)) => b.0.checked_neg().and_then(|back| a.checked_add(Duration(back))).map(At),
        (Subtract, At(a), At(b)) => i64::try_from(a.0 - b.0).ok().map(|gap| Span(Duration(gap))),
        (Add, Text(a), Text(b)) => Some(Text(format!("{a}{b}").into())),
        (Add, List(a), List(b)) => Some(List(a.iter().chain(b.iter()).cloned().collect())),
        _ => return None,
    })
}

/// A string stands for a time or a duration when it is compared with one, as it does in JSON.
pub(crate) fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Number(a), Value::Number(b)) => Some(a.cmp(b)),
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Duration(a), Value::Duration(b)) => Some(a.cmp(b)),
        (Value::Time(a), Value::Time(b)) => Some(a.cmp(b)),
        (Value::Duration(a), Value::String(b)) => Some(a.cmp(&Duration::parse(b)?)),
        (Value::Time(a), Value::String(b)) => Some(a.cmp(&Time::parse(b)?)),
        (Value::String(_), Value::Duration(_) | Value::Time(_)) => order(right, left).map(Ordering::reverse),
        _ => None,
    }
}

/// `None` for different kinds: `"5" != 5` must not pass for a check that held.
fn equal(left: &Value, right: &Value) -> Option<bool> {
    if discriminant(left) == discriminant(right) || *left == Value::Null || *right == Value::Null {
        return Some(left == right);
    }
    order(left, right).map(Ordering::is_eq)
}

pub(crate) fn contains(whole: &Value, part: &Value) -> Result<bool, EvalError> {
    match (whole, part) {
        (Value::List(items), _) => {
            let mut comparable = items.is_empty();
            for same in items.iter().filter_map(|item| equal(item, part)) {
                if same {
                    return Ok(true);
                }
                comparable = true;
            }
            if comparable { Ok(false) } else { Err(EvalError::NothingComparable(part.kind())) }
        }
        (Value::Map(entries), Value::String(_) | Value::Number(_)) => Ok(entries.contains_key(part.to_text().as_str())),
        (Value::String(text), Value::String(piece)) => Ok(text.contains(&**piece)),
        _ => Err(EvalError::NotAContainer { part: part.kind(), whole: whole.kind() }),
    }
}
