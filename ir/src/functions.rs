//! The built-in functions that need only their arguments.

use std::cmp::Ordering;
use std::collections::HashSet;

use rust_decimal::RoundingStrategy;
use rust_decimal::prelude::ToPrimitive;

use crate::operators::{EvalError, apply, contains, order};
use crate::time::Duration;
use crate::{BinaryOp, Decimal, Function, Value};

pub(crate) fn call(function: Function, args: &[Value]) -> Result<Value, EvalError> {
    use Function as F;
    use Value::{Bool, List, Map, Number, String as Text};
    let size = |count: usize| Number(count.into());
    Ok(match (function, args) {
        (F::Sum, [List(items)]) => match items.split_first() {
            Some((first @ (Number(_) | Value::Duration(_)), rest)) => {
                rest.iter().try_fold(first.clone(), |sum, item| apply(BinaryOp::Add, &sum, item))?
            }
            Some((other, _)) => return Err(EvalError::NotSummable(other.kind())),
            None => size(0),
        },
        (F::Count, [List(items)]) => size(items.len()),
        (F::Count, [Map(entries)]) => size(entries.len()),
        (F::Count, [Text(text)]) => size(text.chars().count()),
        (F::Min, [List(items)]) => extreme(items, Ordering::Less)?,
        (F::Max, [List(items)]) => extreme(items, Ordering::Greater)?,
        (F::Min, _) => extreme(args, Ordering::Less)?,
        (F::Max, _) => extreme(args, Ordering::Greater)?,
        (F::Abs, [Number(n)]) => Number(n.abs()),
        (F::Abs, [Value::Duration(d)]) => Value::Duration(Duration(d.0.saturating_abs())),
        (F::Mod, [Number(a), Number(b)]) => Number(modulo(*a, *b).ok_or(EvalError::DivisionByZero)?),
        (F::Ceil, [Number(n)]) => Number(n.ceil()),
        (F::Floor, [Number(n)]) => Number(n.floor()),
        (F::Round, [Number(n)]) => round(*n, 0),
        (F::Round, [Number(n), Number(places)]) => round(*n, places.to_u32().ok_or(EvalError::NegativePlaces)?),
        (F::Keys, [Map(entries)]) => List(entries.keys().cloned().map(Text).collect()),
        (F::Values, [Map(entries)]) => List(entries.values().cloned().collect()),
        (F::Unique, [List(items)]) => {
            let mut seen = HashSet::new();
            List(items.iter().filter(|item| seen.insert(*item)).cloned().collect())
        }
        (F::Contains, [whole, part]) => Bool(contains(whole, part)?),
        (F::StartsWith, [Text(text), Text(start)]) => Bool(text.starts_with(&**start)),
        (F::EndsWith, [Text(text), Text(end)]) => Bool(text.ends_with(&**end)),
        (F::Split, [Text(text), Text(by)]) if by.is_empty() => {
            List(text.chars().map(|c| Text(c.to_string().into())).collect())
        }
        (F::Split, [Text(text), Text(by)]) => List(text.split(&**by).map(Value::from).collect()),
        (F::Lower, [Text(text)]) => Text(text.to_lowercase().into()),
        _ => return Err(EvalError::Arguments(function, args.iter().map(Value::kind).collect())),
    })
}

fn extreme(items: &[Value], wanted: Ordering) -> Result<Value, EvalError> {
    let mut best = items.first().ok_or(EvalError::EmptyList)?;
    for item in items {
        let unordered = EvalError::Operands { verb: "compare", left: item.kind(), right: best.kind() };
        if order(item, best).ok_or(unordered)? == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}

/// The remainder takes the sign of the divisor, so `mod(-1, 7)` is 6.
fn modulo(a: Decimal, b: Decimal) -> Option<Decimal> {
    let rest = a.checked_rem(b)?;
    if !rest.is_zero() && rest.is_sign_negative() != b.is_sign_negative() { rest.checked_add(b) } else { Some(rest) }
}

fn round(number: Decimal, places: u32) -> Value {
    Value::Number(number.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero))
}
