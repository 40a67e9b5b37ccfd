//! Arithmetic, which is exact.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use regorus::Value;

use super::{Operands, Outcome};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::value::{Exact, Kind};

/// Most arithmetic is on small whole numbers, which need no fractions.
fn small(operands: &Operands, operation: fn(i64, i64) -> Option<i64>) -> Option<Value> {
    let (Value::Number(left), Value::Number(right)) = (operands.get(0), operands.get(1)) else { return None };
    Some(operation(left.as_i64()?, right.as_i64()?)?.into())
}

/// Reducing a fraction takes time that grows with the square of its length.
fn paid_for(operands: &Operands, number: Exact) -> Result<Exact, Failure> {
    if number.is_too_long() {
        return Err(operands.refuse("the result has too many digits"));
    }
    operands.budget.spend(2 + number.digits() / 4 + number.digits().pow(2) / 2000)?;
    Ok(number)
}

fn result(operands: &Operands, number: Exact) -> Outcome {
    Ok(paid_for(operands, number)?.into_value())
}

pub(super) fn plus(operands: &Operands) -> Outcome {
    match small(operands, i64::checked_add) {
        Some(sum) => Ok(sum),
        None => result(operands, operands.number(0)?.plus(&operands.number(1)?)),
    }
}

pub(super) fn minus(operands: &Operands) -> Outcome {
    if Kind::of(operands.get(0)) == Kind::Set {
        return Ok(operands.set(0)?.difference(operands.set(1)?).into_value());
    }
    match small(operands, i64::checked_sub) {
        Some(difference) => Ok(difference),
        None => result(operands, operands.number(0)?.plus(&operands.number(1)?.negated())),
    }
}

pub(super) fn mul(operands: &Operands) -> Outcome {
    match small(operands, i64::checked_mul) {
        Some(product) => Ok(product),
        None => result(operands, operands.number(0)?.times(&operands.number(1)?)),
    }
}

pub(super) fn div(operands: &Operands) -> Outcome {
    let quotient = operands.number(0)?.over(&operands.number(1)?);
    result(operands, quotient.ok_or_else(|| operands.refuse("divide by zero"))?)
}

pub(super) fn rem(operands: &Operands) -> Outcome {
    if let Some(remainder) = small(operands, i64::checked_rem) {
        return Ok(remainder);
    }
    match (operands.number(0)?.integer(), operands.number(1)?.integer()) {
        (Some(_), Some(right)) if right.is_zero() => Err(operands.refuse("modulo by zero")),
        (Some(left), Some(right)) => result(operands, (left % right).into()),
        _ => Err(operands.refuse("modulo needs whole numbers")),
    }
}

pub(super) fn sum(operands: &Operands) -> Outcome {
    fold(operands, 0, Exact::plus)
}

pub(super) fn product(operands: &Operands) -> Outcome {
    fold(operands, 1, Exact::times)
}

fn fold(operands: &Operands, start: i32, operation: fn(&Exact, &Exact) -> Exact) -> Outcome {
    let mut total = Exact::from(BigInt::from(start));
    for item in operands.items(0)? {
        let number = Exact::of(item).ok_or_else(|| operands.mismatch_within(0, item, "made of numbers"))?;
        total = paid_for(operands, operation(&total, &number))?;
    }
    Ok(total.into_value())
}

pub(super) fn to_number(operands: &Operands) -> Outcome {
    match operands.get(0) {
        Value::Null | Value::Bool(false) => Ok(0.into()),
        Value::Bool(true) => Ok(1.into()),
        Value::String(text) => match Exact::parse(text) {
            Some(number) => result(operands, number),
            // The text may be a secret, so it is not quoted.
            None => Err(operands.refuse("the text is not a number")),
        },
        number if Kind::of(number) == Kind::Number => Ok(number.clone()),
        _ => Err(operands.mismatch(0, "null, a boolean, a number or a string")),
    }
}

pub(super) fn format_int(operands: &Operands) -> Outcome {
    let number = paid_for(operands, operands.number(0)?)?;
    match operands.integer(1)? {
        base @ (2 | 8 | 10 | 16) => Ok(number.truncate().to_str_radix(base as u32).into()),
        _ => Err(operands.refuse("the base must be 2, 8, 10 or 16")),
    }
}

pub(super) fn range(operands: &Operands) -> Outcome {
    let from = i128::from(operands.integer(0)?);
    let to = i128::from(operands.integer(1)?);
    let step = if operands.values.len() > 2 { operands.number(2)? } else { BigInt::from(1).into() };
    let step = step.integer().filter(|step| step.is_positive());
    let step = step.ok_or_else(|| operands.refuse("the step must be a whole number above zero"))?;
    let step = step.to_i128().unwrap_or(i128::MAX);
    let last = (to - from).abs() / step;
    operands.budget.build(usize::try_from(last).unwrap_or(usize::MAX).saturating_mul(ITEM_BYTES))?;
    let step = step * (to - from).signum();
    Ok((0..=last).map(|index| Value::from((from + index * step) as i64)).collect::<Vec<_>>().into())
}

pub(super) fn shift_left(operands: &Operands) -> Outcome {
    let number = operands.number(0)?;
    let number = number.integer().ok_or_else(|| operands.refuse("operand 1 must be a whole number"))?;
    match u16::try_from(operands.integer(1)?) {
        Ok(bits) => result(operands, (number << bits).into()),
        Err(_) => Err(operands.refuse("the shift must be from 0 to 65,535")),
    }
}

/// An amount such as `1.5Gi`, split into its number and its unit.
fn amount(operands: &Operands) -> Result<(Exact, String), Failure> {
    let text = operands.text(0)?.replace('"', "");
    let bytes = text.as_bytes();
    let is_of_number = |at: usize| match bytes[at] {
        // `E` is also the unit exa.
        b'e' | b'E' => bytes.get(at + 1).is_some_and(|next| next.is_ascii_digit() || matches!(next, b'+' | b'-')),
        byte => byte.is_ascii_digit() || matches!(byte, b'.' | b'+' | b'-'),
    };
    let (number, unit) = text.split_at((0..bytes.len()).find(|at| !is_of_number(*at)).unwrap_or(bytes.len()));
    let number = Exact::parse(number).ok_or_else(|| operands.refuse("the text does not start with an amount"))?;
    Ok((number, unit.into()))
}

/// `k` is a thousand, and `ki` is 1,024.
fn multiple(operands: &Operands, unit: &str) -> Result<Exact, Failure> {
    let (prefix, base) =
        unit.strip_suffix('i').filter(|rest| !rest.is_empty()).map_or((unit, 1000), |rest| (rest, 1024));
    let power = ["", "k", "m", "g", "t", "p", "e"].iter().position(|known| *known == prefix);
    let power = power.ok_or_else(|| operands.refuse(format!("`{unit}` is not a unit")))?;
    Ok(BigInt::from(base).pow(power as u32).into())
}

pub(super) fn units(operands: &Operands) -> Outcome {
    let (number, unit) = amount(operands)?;
    let scaled = match unit.as_str() {
        "m" => number.over(&BigInt::from(1000).into()).unwrap_or(number),
        _ => number.times(&multiple(operands, &unit.to_ascii_lowercase())?),
    };
    result(operands, scaled)
}

pub(super) fn bytes(operands: &Operands) -> Outcome {
    let (number, unit) = amount(operands)?;
    let unit = unit.to_ascii_lowercase();
    let prefix = unit.strip_suffix('b').filter(|prefix| !prefix.is_empty()).unwrap_or(&unit);
    result(operands, number.times(&multiple(operands, prefix)?).truncate().into())
}
