//! Arrays, sets and objects.

use std::collections::BTreeSet;

use regorus::Value;

use super::{Operands, Outcome};
use crate::budget::ITEM_BYTES;
use crate::error::Failure;
use crate::value::{Kind, compare, is_undefined, length, member, members};

pub(super) fn equal(operands: &Operands) -> Outcome {
    let (left, right) = (operands.get(0), operands.get(1));
    if let (Value::String(left), Value::String(right)) = (left, right) {
        operands.budget.read(left.len().min(right.len()))?;
        return Ok((left == right).into());
    }
    if Kind::of(left) != Kind::of(right) || length(left) != length(right) {
        return Ok(false.into());
    }
    operands.budget.measure(left)?;
    Ok((left == right).into())
}

pub(super) fn and(operands: &Operands) -> Outcome {
    Ok(operands.set(0)?.intersection(operands.set(1)?).into_value())
}

pub(super) fn or(operands: &Operands) -> Outcome {
    let union = operands.set(0)?.union(operands.set(1)?).into_value();
    operands.budget.measure(&union)?;
    Ok(union)
}

/// `item in collection`.
pub(super) fn is_item(operands: &Operands) -> Outcome {
    let (item, collection) = (operands.get(0), operands.get(1));
    let bytes = operands.budget.measure(item)?;
    let Some(length) = length(collection) else { return Ok(false.into()) };
    if let Value::Set(items) = collection {
        return Ok(items.contains(item).into());
    }
    operands.budget.read(length.saturating_mul(bytes))?;
    Ok(match collection {
        Value::Array(items) => items.contains(item).into(),
        Value::Object(fields) => fields.values().any(|each| each == item).into(),
        _ => false.into(),
    })
}

/// `key, item in collection`, which never holds for a set.
pub(super) fn is_member(operands: &Operands) -> Outcome {
    let collection = operands.get(2);
    operands.budget.measure(operands.get(1))?;
    Ok((Kind::of(collection) != Kind::Set && member(collection, operands.get(0)) == operands.get(1)).into())
}

pub(super) fn count(operands: &Operands) -> Outcome {
    if Kind::of(operands.get(0)) == Kind::String {
        return Ok(operands.text(0)?.chars().count().into());
    }
    let length = length(operands.get(0)).ok_or_else(|| operands.mismatch(0, "a collection or a string"))?;
    Ok(length.into())
}

pub(super) fn sorted(operands: &Operands) -> Result<Vec<Value>, Failure> {
    let mut items: Vec<Value> = operands.items(0)?.into_iter().cloned().collect();
    operands.budget.build(operands.budget.measure(operands.get(0))?)?;
    items.sort_by(compare);
    Ok(items)
}

/// Every `[path, part]` of a value. The call is rewritten to a loop over them.
pub(super) fn walk(operands: &Operands) -> Outcome {
    let mut found = Vec::new();
    let mut pending = vec![(Vec::new(), operands.get(0))];
    while let Some((path, part)) = pending.pop() {
        for (key, item) in members(part).unwrap_or_default().into_iter().rev() {
            operands.budget.build((path.len() + 6) * ITEM_BYTES)?;
            pending.push(([path.as_slice(), &[key]].concat(), item));
        }
        found.push(Value::from(vec![path.into(), part.clone()]));
    }
    Ok(found.into())
}

pub(super) fn flatten(operands: &Operands) -> Outcome {
    operands.budget.build(operands.budget.measure(operands.get(0))?)?;
    let mut flat = Vec::new();
    for item in operands.array(0)? {
        match item {
            Value::Array(inner) if Kind::of(item) == Kind::Array => flat.extend_from_slice(inner.as_slice()),
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat.into())
}

pub(super) fn get(operands: &Operands) -> Outcome {
    operands.object(0)?;
    let key = operands.get(1);
    let path = if Kind::of(key) == Kind::Array { operands.array(1)? } else { std::slice::from_ref(key) };
    operands.budget.read(path.len() * ITEM_BYTES)?;
    let found = path.iter().fold(operands.get(0), member);
    Ok(if is_undefined(found) { operands.get(2) } else { found }.clone())
}

pub(super) fn keys(operands: &Operands) -> Outcome {
    let fields = operands.object(0)?;
    operands.budget.build(fields.len() * ITEM_BYTES)?;
    Ok(fields.keys().cloned().collect::<BTreeSet<_>>().into())
}

/// Looking for one array in another may compare every pair of their items.
pub(super) fn subset(operands: &Operands) -> Outcome {
    let whole = operands.budget.measure(operands.get(0))?;
    let part = operands.budget.measure(operands.get(1))?;
    operands.budget.read(whole.saturating_mul(part / ITEM_BYTES) / 16)?;
    match (operands.get(0), operands.get(1)) {
        (Value::Array(items), Value::Set(wanted)) => {
            let found = items.iter().filter(|item| wanted.contains(item)).collect::<BTreeSet<_>>();
            Ok((!items.is_empty() && found.len() == wanted.len()).into())
        }
        (whole, part) if Kind::of(whole) == Kind::of(part) && length(whole).is_some() => {
            Ok(holds_all(whole, part).into())
        }
        _ => Err(operands.refuse("it takes two objects, two sets, two arrays, or an array and a set")),
    }
}

fn holds_all(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(key, value)| holds_all(&whole[key], value)),
        (Value::Set(items), Value::Set(wanted)) => wanted.is_subset(items),
        (Value::Array(items), Value::Array(run)) => {
            run.is_empty() || items.as_slice().windows(run.len()).any(|window| window == run.as_slice())
        }
        _ => whole == part,
    }
}

/// Each `copy` may double the document.
pub(super) fn patch(operands: &Operands) -> Outcome {
    let copies = operands.array(1)?.iter().filter(|operation| operation["op"] == "copy".into()).count();
    let bytes = operands.budget.measure(operands.get(0))? + operands.budget.measure(operands.get(1))?;
    operands.ask_regorus(bytes.saturating_mul(2usize.saturating_pow(copies as u32)))
}

pub(super) fn reachable_paths(operands: &Operands) -> Outcome {
    operands.object(0)?;
    let graph = operands.get(0);
    let mut paths = BTreeSet::new();
    for start in operands.items(1)? {
        let edges = neighbours(graph, start);
        if edges.is_empty() && !is_undefined(&graph[start]) {
            paths.insert(Value::from(vec![start.clone()]));
        }
        for first in edges {
            paths.extend(follow(operands, start, first)?);
        }
    }
    let paths = paths.into();
    operands.budget.measure(&paths)?;
    Ok(paths)
}

/// The paths that go from `start` through one of its edges. A path ends at a node with no edges, before one that the
/// graph lacks, and before one that it has been through.
fn follow(operands: &Operands, start: &Value, first: &Value) -> Result<Vec<Value>, Failure> {
    let graph = operands.get(0);
    let mut paths = Vec::new();
    let mut passed = BTreeSet::new();
    let mut pending = vec![(vec![start], first)];
    while let Some((mut path, next)) = pending.pop() {
        operands.budget.build((path.len() + 2) * ITEM_BYTES)?;
        let mut edges = Vec::new();
        if !is_undefined(&graph[next]) && (path.len() == 1 || !path.contains(&next)) {
            path.push(next);
            edges = neighbours(graph, next);
        }
        if edges.is_empty() {
            paths.push(path.iter().copied().cloned().collect::<Vec<_>>().into());
        } else if !passed.insert(next) {
            let cause =
                "two paths meet and go on, for which versions of OPA give different answers; use `graph.reachable`";
            return Err(operands.refuse(cause));
        }
        operands.budget.build(edges.len().saturating_mul(path.len() * 8))?;
        pending.extend(edges.into_iter().rev().map(|neighbour| (path.clone(), neighbour)));
    }
    Ok(paths)
}

fn neighbours<'a>(graph: &'a Value, node: &Value) -> Vec<&'a Value> {
    let edges = members(&graph[node]).filter(|_| Kind::of(&graph[node]) != Kind::Object);
    edges.unwrap_or_default().into_iter().map(|(_, neighbour)| neighbour).collect()
}
