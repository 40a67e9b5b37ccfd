//! Text. Whatever can be longer than its operands is paid for before it is built.

use regorus::Value;

use super::patterns::PatternError;
use super::{Operands, Outcome};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::value::{json, length, member, members, text};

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
    check_empty_pattern(operands, old, text)?;
    operands.budget.build(text.matches(old).count().saturating_mul(new.len()).saturating_add(text.len()))?;
    Ok(text.replace(old, new).into())
}

/// OPA finds the empty string between the bytes of a character, and garbles it.
fn check_empty_pattern(operands: &Operands, pattern: &str, text: &str) -> Result<(), Failure> {
    match pattern.is_empty() && !text.is_ascii() {
        true => Err(operands.refuse("the text to look for is empty")),
        false => Ok(()),
    }
}

/// One pass from the left, in which the first key in sorted order wins. What was put in is not looked at again.
pub(super) fn replace_n(operands: &Operands) -> Outcome {
    let mut pairs = Vec::new();
    for (old, new) in operands.object(0)?.iter_sorted() {
        pairs.push(text(old).zip(text(new)).ok_or_else(|| operands.refuse("keys and values must be strings"))?);
    }
    let mut rest = operands.text(1)?;
    operands.budget.read(rest.len().saturating_mul(pairs.iter().map(|(old, _)| 4 + old.len() / 8).sum()))?;
    for (old, _) in &pairs {
        check_empty_pattern(operands, old, rest)?;
    }
    operands.budget.build(rest.len())?;
    let mut replaced = String::new();
    let mut was_empty = false;
    loop {
        let found = pairs.iter().find(|(old, _)| rest.starts_with(old) && !(was_empty && old.is_empty()));
        was_empty = found.is_some_and(|(old, _)| old.is_empty());
        if let Some((old, new)) = found {
            operands.budget.grow(replaced.len(), new.len())?;
            replaced.push_str(new);
            rest = &rest[old.len()..];
        } else if let Some(next) = rest.chars().next() {
            replaced.push(next);
            rest = &rest[next.len_utf8()..];
        } else {
            return Ok(replaced.into());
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

/// A Go template as its texts, each with the path of the field that follows it. `None` if it does more than name fields.
pub(super) fn go_template(template: &str) -> Option<Vec<(&str, Vec<Value>)>> {
    let mut parts = Vec::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("{{") {
        let (action, after) = after.split_once("}}")?;
        let names: Vec<&str> = action.trim().strip_prefix('.')?.split('.').collect();
        if names.iter().any(|name| name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_')) {
            return None;
        }
        parts.push((before, names.into_iter().map(Value::from).collect()));
        rest = after;
    }
    parts.push((rest, Vec::new()));
    Some(parts)
}

pub(super) fn render_template(operands: &Operands) -> Outcome {
    operands.object(1)?;
    let parts = go_template(operands.text(0)?).ok_or_else(|| operands.refuse(PatternError::GoTemplate))?;
    let mut written = String::new();
    for (before, path) in parts {
        let field = match path.iter().fold(operands.get(1), member) {
            _ if path.is_empty() => String::new(),
            Value::Undefined | Value::Null => "<undefined>".into(),
            scalar if length(scalar).is_none() => json::as_text(scalar),
            _ => return Err(operands.refuse(PatternError::GoTemplate)),
        };
        operands.budget.grow(written.len(), ITEM_BYTES + before.len() + field.len())?;
        written += before;
        written += &field;
    }
    Ok(written.into())
}
