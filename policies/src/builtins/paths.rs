//! `json.filter` and `json.remove`, which keep or drop the parts of a document at some paths.

use regorus::Value;

use super::{Operands, Outcome};
use crate::error::Failure;
use crate::rewrite::form::Collection;
use crate::value::{Kind, json, members};

pub(super) fn filter(operands: &Operands) -> Outcome {
    select(operands, true)
}

pub(super) fn remove(operands: &Operands) -> Outcome {
    select(operands, false)
}

fn select(operands: &Operands, keeps: bool) -> Outcome {
    operands.object(0)?;
    operands.budget.build(operands.budget.measure(operands.get(0))? + operands.budget.measure(operands.get(1))?)?;
    let mut paths = Vec::new();
    for path in operands.items(1)? {
        paths.push(match path {
            Value::String(pointer) if pointer.is_empty() => continue,
            Value::String(pointer) => {
                let steps = pointer.trim_start_matches('/').split('/');
                steps.map(|step| step.replace("~1", "/").replace("~0", "~").into()).collect()
            }
            Value::Array(steps) if Kind::of(path) == Kind::Array => steps.to_vec(),
            _ => return Err(operands.mismatch_within(1, path, "made of strings and arrays")),
        });
    }
    let paths: Vec<&[Value]> = paths.iter().map(Vec::as_slice).filter(|path| !path.is_empty()).collect();
    selected(operands, operands.get(0), &paths, keeps)
}

/// A path that goes on into a scalar leaves it as it is.
fn selected(operands: &Operands, value: &Value, paths: &[&[Value]], keeps: bool) -> Result<Value, Failure> {
    let Some(members) = members(value) else { return Ok(value.clone()) };
    operands.budget.spend(members.len().saturating_mul(paths.len()) / 8)?;
    let collection = match Kind::of(value) {
        Kind::Array => Collection::Array,
        Kind::Set => Collection::Set,
        _ => Collection::Object,
    };
    let mut parts = Vec::new();
    for (key, item) in members {
        let step = if collection == Collection::Array { json::as_text(&key).into() } else { key.clone() };
        let rests: Vec<&[Value]> =
            paths.iter().filter_map(|path| path.strip_prefix(std::slice::from_ref(&step))).collect();
        let ends_here = rests.iter().any(|rest| rest.is_empty());
        let item = match (rests.is_empty(), ends_here) {
            (false, false) => selected(operands, item, &rests, keeps)?,
            _ if ends_here == keeps => item.clone(),
            _ => continue,
        };
        parts.extend((collection == Collection::Object).then_some(key));
        parts.push(item);
    }
    Ok(collection.of(parts))
}
