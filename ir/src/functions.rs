//! The built-in functions that need only their arguments.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

use rust_decimal::RoundingStrategy;
use rust_decimal::prelude::ToPrimitive;

use crate::operators::{EvalError, apply, contains, order};
use crate::time::{self, Duration, Time};
use crate::{BinaryOp, Decimal, Function, Name, Value};

/// The longest text that `join` or `replace` may make, since each multiplies the size of what it is given.
const MAX_TEXT: usize = 64 << 20;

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
        (F::Trim, [Text(text)]) => text.trim().into(),
        (F::Replace, [text @ Text(_), Text(old), Text(_)]) if old.is_empty() => text.clone(),
        (F::Replace, [Text(text), Text(old), Text(new)]) => {
            check_length(text.matches(&**old).count(), new)?;
            text.replace(&**old, new).as_str().into()
        }
        (F::Join, [List(items), Text(between)]) => {
            check_length(items.len(), between)?;
            Vec::from_iter(items.iter().map(Value::to_text)).join(between).as_str().into()
        }
        (F::Number, [number @ Number(_)]) => number.clone(),
        (F::Number, [written @ Text(text)]) => {
            match Decimal::from_str_exact(text.trim()).map(Number).ok().or_else(|| Value::parse_number(text.trim())) {
                Some(number @ Number(_)) if !text.contains('_') => number,
                _ => return Err(EvalError::NotANumber(written.brief())),
            }
        }
        (F::Date, [time, written @ Text(zone)]) => {
            let time = match time {
                Value::Time(time) => Some(*time),
                other => other.as_str().and_then(Time::parse),
            };
            let time = time.ok_or_else(|| EvalError::Arguments(function, args.iter().map(Value::kind).collect()))?;
            date(time, &time::zone(zone).ok_or_else(|| EvalError::UnknownZone(written.brief()))?)?
        }
        (F::Take, [List(items), Number(count)]) => {
            let most = count.to_usize().filter(|_| count.is_integer()).ok_or(EvalError::BadCount(*count))?;
            List(items.iter().take(most).cloned().collect())
        }
        (F::Reverse, [List(items)]) => List(items.iter().rev().cloned().collect()),
        (F::Sort, [List(items)]) => sorted(items.iter().map(|item| (item, item)).collect())?,
        (F::SortBy, [List(items)]) => sorted(keyed(items))?,
        (F::MinBy, [List(items)]) => extreme_by(&keyed(items), Ordering::Less)?,
        (F::MaxBy, [List(items)]) => extreme_by(&keyed(items), Ordering::Greater)?,
        (F::GroupBy, [List(items)]) => {
            groups(items)?.into_iter().map(|(key, members)| (key, List(members.into()))).collect()
        }
        (F::MapBy, [List(items)]) => {
            let mut map = BTreeMap::new();
            for (key, values) in groups(items)? {
                if values.iter().any(|value| *value != values[0]) {
                    return Err(EvalError::RepeatedKey(Text(key).brief()));
                }
                map.insert(key, values[0].clone());
            }
            map.into()
        }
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

/// Each item's key and value.
fn keyed(items: &[Value]) -> Vec<(&Value, &Value)> {
    items.iter().filter_map(|item| item.get("key").zip(item.get("value"))).collect()
}

/// The first value whose key is the least or the greatest.
fn extreme_by(pairs: &[(&Value, &Value)], wanted: Ordering) -> Result<Value, EvalError> {
    let best = extreme(&Vec::from_iter(pairs.iter().map(|(key, _)| (*key).clone())), wanted)?;
    pairs.iter().find(|(key, _)| **key == best).map(|(_, value)| (*value).clone()).ok_or(EvalError::EmptyList)
}

/// The values in the order of their keys. Those with equal keys keep their own order.
fn sorted(mut pairs: Vec<(&Value, &Value)>) -> Result<Value, EvalError> {
    for (key, _) in &pairs {
        // Keys of one kind are in a total order, which a time beside a string is not.
        if key.kind() != pairs[0].0.kind() || order(key, key).is_none() {
            return Err(EvalError::Operands { verb: "compare", left: pairs[0].0.kind(), right: key.kind() });
        }
    }
    pairs.sort_by(|(one, _), (other, _)| order(one, other).unwrap_or(Ordering::Equal));
    Ok(Value::List(pairs.into_iter().map(|(_, value)| value.clone()).collect()))
}

fn groups(items: &[Value]) -> Result<BTreeMap<Name, Vec<Value>>, EvalError> {
    let mut groups = BTreeMap::<Name, Vec<Value>>::new();
    for (key, value) in keyed(items) {
        if !matches!(key, Value::String(_) | Value::Number(_)) {
            return Err(EvalError::NotAKey(key.kind()));
        }
        groups.entry(key.to_text().into()).or_default().push(value.clone());
    }
    Ok(groups)
}

fn check_length(copies: usize, text: &str) -> Result<(), EvalError> {
    if copies.saturating_mul(text.len()) > MAX_TEXT { Err(EvalError::TooLong) } else { Ok(()) }
}

fn date(time: Time, zone: &jiff::tz::TimeZone) -> Result<Value, EvalError> {
    let local = zone.to_datetime(jiff::Timestamp::from_nanosecond(time.0).map_err(|_| EvalError::Overflow)?);
    let numbers = [
        ("year", i64::from(local.year())),
        ("month", local.month().into()),
        ("day", local.day().into()),
        ("hour", local.hour().into()),
        ("minute", local.minute().into()),
        ("weekday", local.weekday().to_monday_one_offset().into()),
    ];
    let text = ("text".into(), local.date().to_string().as_str().into());
    Ok(numbers.into_iter().map(|(name, number)| (name.into(), number.into())).chain([text]).collect())
}

/// The remainder takes the sign of the divisor, so `mod(-1, 7)` is 6.
fn modulo(a: Decimal, b: Decimal) -> Option<Decimal> {
    let rest = a.checked_rem(b)?;
    if !rest.is_zero() && rest.is_sign_negative() != b.is_sign_negative() { rest.checked_add(b) } else { Some(rest) }
}

fn round(number: Decimal, places: u32) -> Value {
    Value::Number(number.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero))
}
