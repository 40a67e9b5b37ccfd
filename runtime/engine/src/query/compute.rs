//! Counts, sums and comparisons over evidence.

use std::cmp::Ordering;

use belay_ir::time::Time;
use belay_ir::{Decimal, Type, Value};

use crate::log::How;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Incomputable {
    #[error("{0} is not a list")]
    NotAList(String),
    #[error("{0} is not a number")]
    NotANumber(String),
    #[error("{0} and {1} cannot be put in order; each must be a number, or a date like 2025-03-18")]
    Unordered(String, String),
    #[error("there is nothing to work it out from")]
    Empty,
    #[error("the result is out of range")]
    Overflow,
}

pub(crate) fn compute(how: How, operands: &[Value]) -> Result<Value, Incomputable> {
    let items = || operands.iter().flat_map(|operand| operand.as_list().unwrap_or(std::slice::from_ref(operand)));
    let sum =
        || items().try_fold(Decimal::ZERO, |sum, item| sum.checked_add(number(item)?).ok_or(Incomputable::Overflow));
    let extreme = |wanted: Ordering| {
        let first = items().next().ok_or(Incomputable::Empty)?;
        items().try_fold(first, |best, item| Ok(if order(item, best)? == wanted { item } else { best })).cloned()
    };
    match (how, operands) {
        (How::Count, _) => match operands.iter().find(|operand| operand.as_list().is_none()) {
            Some(single) => Err(Incomputable::NotAList(single.brief())),
            None => Ok(Value::Number(items().count().into())),
        },
        (How::Sum, _) => sum().map(Value::Number),
        (How::Average, _) => sum()?.checked_div(items().count().into()).map(Value::Number).ok_or(Incomputable::Empty),
        (How::Min, _) => extreme(Ordering::Less),
        (How::Max, _) => extreme(Ordering::Greater),
        (How::Difference, [first, second]) => {
            number(first)?.checked_sub(number(second)?).map(Value::Number).ok_or(Incomputable::Overflow)
        }
        (How::Less, [first, second]) => Ok(Value::Bool(order(first, second)?.is_lt())),
        (How::Greater, [first, second]) => Ok(Value::Bool(order(first, second)?.is_gt())),
        (How::Equal, [first, second]) => {
            let plain = |value: &Value| value.to_text().to_lowercase().replace(char::is_whitespace, "");
            Ok(Value::Bool(order(first, second).map_or_else(|_| plain(first) == plain(second), Ordering::is_eq)))
        }
        _ => Err(Incomputable::Empty),
    }
}

pub(crate) fn number(value: &Value) -> Result<Decimal, Incomputable> {
    match value.as_str().map_or_else(|| Ok(value.clone()), |text| Type::NUMBER.read(text)) {
        Ok(Value::Number(number)) => Ok(number),
        _ => Err(Incomputable::NotANumber(value.brief())),
    }
}

/// Other text has no order that a question would mean: "May 2020" is not before "June 2019".
pub(crate) fn order(first: &Value, second: &Value) -> Result<Ordering, Incomputable> {
    let time = |value: &Value| {
        let text = value.to_text();
        Time::parse(&text).or_else(|| Time::parse(&format!("{text}T00:00:00Z")))
    };
    match (number(first), number(second), time(first).zip(time(second))) {
        (Ok(first), Ok(second), _) => Ok(first.cmp(&second)),
        (.., Some((first, second))) => Ok(first.cmp(&second)),
        _ => Err(Incomputable::Unordered(first.brief(), second.brief())),
    }
}
