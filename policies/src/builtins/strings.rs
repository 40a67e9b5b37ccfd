//! Text. Whatever can be longer than its operands is paid for before it is built.

use regorus::Value;

use super::{Operands, Outcome};
use crate::budget::{ITEM_BYTES, MAX_VALUE_BYTES};
use crate::error::Failure;
use crate::value::{Exact, json, mark, members, text};

pub(super) fn concat(operands: &Operands) -> Outcome {
    let separator = operands.text(0)?;
    let parts = operands.texts(1)?;
    operands.budget.build(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}

/// The places, in characters, at which the second operand starts in the first. They may overlap.
fn places(operands: &Operands, most: usize) -> Result<Vec<Value>, Failure> {
    let (mut rest, sought) = (operands.text(0)?, operands.text(1)?);
    let first = sought.chars().next().ok_or_else(|| operands.refuse("the text to look for is empty"))?;
    let mut places = Vec::new();
    let mut passed = 0;
    while places.len() < most
        && let Some(start) = rest.find(sought)
    {
        operands.budget.build(2 * ITEM_BYTES + sought.len())?;
        passed += rest[..start].chars().count();
        places.push(passed.into());
        passed += 1;
        rest = &rest[start + first.len_utf8()..];
    }
    Ok(places)
}

pub(super) fn index_of(operands: &Operands) -> Outcome {
    Ok(places(operands, 1)?.pop().unwrap_or(Value::from(-1)))
}

pub(super) fn indexes_of(operands: &Operands) -> Outcome {
    Ok(places(operands, usize::MAX)?.into())
}

/// Go maps each character to one character, whatever stands beside it.
pub(super) fn lower(operands: &Operands) -> Outcome {
    let text = operands.text(0)?;
    operands.budget.build(text.len())?;
    if text.is_ascii() {
        return Ok(text.to_ascii_lowercase().into());
    }
    Ok(text.chars().map(|c| c.to_lowercase().next().unwrap_or(c)).collect::<String>().into())
}

pub(super) fn upper(operands: &Operands) -> Outcome {
    let text = operands.text(0)?;
    operands.budget.build(text.len())?;
    let raised = |c: char| if c.to_uppercase().len() == 1 { c.to_uppercase().next().unwrap_or(c) } else { c };
    Ok(text.chars().map(raised).collect::<String>().into())
}

pub(super) fn replace(operands: &Operands) -> Outcome {
    let (text, old, new) = (operands.text(0)?, operands.text(1)?, operands.text(2)?);
    operands.budget.build(text.matches(old).count().saturating_mul(new.len()).saturating_add(text.len()))?;
    Ok(text.replace(old, new).into())
}

/// One pass from the left, in which the first key in sorted order wins. What was put in is not looked at again.
pub(super) fn replace_n(operands: &Operands) -> Outcome {
    let mut pairs = Vec::new();
    for (old, new) in operands.object(0)?.iter_sorted() {
        pairs.push(text(old).zip(text(new)).ok_or_else(|| operands.refuse("keys and values must be strings"))?);
    }
    let mut rest = operands.text(1)?;
    operands.budget.read(rest.len().saturating_mul(pairs.iter().map(|(old, _)| 4 + old.len() / 8).sum()))?;
    let mut replaced = String::new();
    let mut was_empty = false;
    loop {
        let found = pairs.iter().find(|(old, _)| rest.starts_with(old) && !(was_empty && old.is_empty()));
        was_empty = found.is_some_and(|(old, _)| old.is_empty());
        if let Some((old, new)) = found {
            replaced.push_str(new);
            rest = &rest[old.len()..];
        } else if let Some(next) = rest.chars().next() {
            replaced.push(next);
            rest = &rest[next.len_utf8()..];
        } else {
            operands.budget.build(replaced.len())?;
            return Ok(replaced.into());
        }
        if replaced.len() > MAX_VALUE_BYTES {
            return Err(Failure::Memory);
        }
    }
}

pub(super) fn split(operands: &Operands) -> Outcome {
    match (operands.text(0)?, operands.text(1)?) {
        (text, "") => operands.pieces(text.split_inclusive(|_| true)),
        (text, separator) => operands.pieces(text.split(separator)),
    }
}

pub(super) fn trim(operands: &Operands) -> Outcome {
    let text = operands.text(0)?;
    let cut: std::collections::BTreeSet<char> = operands.text(1)?.chars().collect();
    operands.budget.build(text.len())?;
    let is_cut = |c: char| cut.contains(&c);
    Ok(match operands.function {
        "trim_left" => text.trim_start_matches(is_cut).into(),
        "trim_right" => text.trim_end_matches(is_cut).into(),
        _ => text.trim_matches(is_cut).into(),
    })
}

pub(super) fn any_match(operands: &Operands, matches: fn(&str, &str) -> bool) -> Outcome {
    let one_or_many = |position| match text(operands.get(position)) {
        Some(one) => Ok(vec![one]),
        None => operands.texts(position),
    };
    let (texts, ends) = (one_or_many(0)?, one_or_many(1)?);
    operands.budget.read(texts.len().saturating_mul(ends.iter().map(|end| 4 + end.len()).sum()))?;
    Ok(texts.iter().any(|text| ends.iter().any(|end| matches(text, end))).into())
}

/// regorus formats as Go does, given the values that OPA hands to Go.
pub(super) fn sprintf(operands: &Operands) -> Outcome {
    let format = operands.text(0)?;
    let bytes = operands.budget.measure(operands.get(1))?;
    let mut values = Vec::new();
    for value in operands.array(1)? {
        values.push(match Exact::of(value) {
            Some(fraction) if mark(value).is_some() => fraction.approximate().into(),
            None if !matches!(value, Value::String(_)) => json::as_rego(value).into(),
            _ => value.clone(),
        });
    }
    // A width pads, `*` takes a width of up to a million from the values, and `[1]` repeats a value.
    let mut growth = format.matches('[').count().saturating_mul(bytes);
    for verb in format.split('%').skip(1) {
        let flags = verb.split(|c: char| c.is_alphabetic()).next().unwrap_or_default();
        let widths = flags.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
        let widest = if flags.contains('*') { 1_000_000 } else { widths.max().unwrap_or(0) };
        growth = growth.saturating_add(widest as usize);
    }
    Operands { values: &[operands.get(0).clone(), values.into()], ..*operands }.ask_regorus(growth)
}

/// `$"…"`, rewritten to an array of its text and, for each expression in it, the set of that expression's values.
pub(super) fn template(operands: &Operands) -> Outcome {
    operands.budget.build(operands.budget.measure(operands.get(0))?)?;
    let mut written = String::new();
    for part in operands.array(0)? {
        match (part, members(part).unwrap_or_default().as_slice()) {
            (Value::Set(_), []) => written.push_str("<undefined>"),
            (Value::Set(_), [(only, _)]) => written.push_str(&json::as_text(only)),
            (Value::Set(_), _) => return Err(Failure::Conflict("an expression in the template string".into())),
            _ => written.push_str(&json::as_text(part)),
        }
    }
    Ok(written.into())
}
