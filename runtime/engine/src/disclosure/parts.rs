//! Parts of a value, by a path such as `items[*].id`. It is how a model reads a large value, and points at evidence.

use belay_ir::{FactRef, Name, Value, text};

use crate::disclosure::{Disclosure, notation};
use crate::log::CallId;

/// Why a path leads nowhere.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadPath {
    #[error("{0:?} names no result or fact that is at hand")]
    NoHandle(String),
    #[error("{0:?} is not a path like `.items[0].id` or `.items[*].id`")]
    Malformed(String),
    #[error("there is no `{step}` in {shape}")]
    Absent { step: String, shape: String },
}

#[derive(Clone, PartialEq)]
pub(crate) enum Step {
    Field(Name),
    Index(usize),
    Every,
}

/// A result or a fact as a model may see it, and a path into it.
pub(crate) struct Pointer {
    pub(crate) call: Option<CallId>,
    pub(crate) handle: String,
    pub(crate) whole: Value,
    pub(crate) path: Vec<Step>,
}

/// What a model calls the result of a call.
pub(crate) fn handle(call: CallId) -> String {
    format!("r{call}")
}

/// A text that is JSON, as a file server returns it, is the data that it spells.
pub(crate) fn as_data(value: Value) -> Value {
    let parsed = value.as_str().and_then(|text| Value::parse_json(text.trim_start_matches('\u{feff}')).ok());
    parsed.filter(|data| matches!(data, Value::List(_) | Value::Map(_))).unwrap_or(value)
}

pub(crate) fn result_of(shown: Disclosure, call: CallId) -> Option<Value> {
    Some(as_data(shown.result(call, shown.state.calls.get(call)?.result.as_ref()?)))
}

impl Pointer {
    pub(crate) fn read(shown: Disclosure, written: &str) -> Result<Self, BadPath> {
        let written = written.trim();
        let follows =
            |handle: &str| written.strip_prefix(handle).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        let name = written.split(['.', '[']).next().unwrap_or_default();
        let whole = FactRef::whole(&name.into());
        let entries = shown.state.facts.within(&whole).map(|(fact, _)| fact.clone());
        let facts = entries.chain([whole.clone()]).filter(|_| !shown.hides(name)).find_map(|fact| {
            let handle = shown.fact_ref(&fact).to_string();
            let rest = follows(&handle)?;
            Some((None, handle, as_data(shown.fact(&fact, &shown.state.facts.value(&fact)?)), rest))
        });
        let result = || {
            let call = name.strip_prefix('r')?.parse().ok()?;
            Some((Some(call), handle(call), result_of(shown, call)?, follows(name)?))
        };
        let (call, handle, whole, rest) =
            facts.or_else(result).ok_or_else(|| BadPath::NoHandle(text::clip(written, 80)))?;
        let path = steps(rest).ok_or_else(|| BadPath::Malformed(text::clip(rest, 80)))?;
        Ok(Self { call, handle, whole, path })
    }

    pub(crate) fn value(&self) -> Result<Value, BadPath> {
        select(&self.whole, &self.path)
    }

    pub(crate) fn title(&self) -> String {
        format!("{}{}", self.handle, written(&self.path))
    }
}

fn steps(mut rest: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('[') {
            Some(inside) => {
                let (key, after) = inside.split_once(']')?;
                let step = match key.trim() {
                    "*" | "" => Step::Every,
                    key => key.parse().map_or_else(|_| Step::Field(key.trim_matches(['"', '\'']).into()), Step::Index),
                };
                (step, after)
            }
            None => {
                let field = rest.strip_prefix('.')?;
                let (field, after) = field.split_at(field.find(['.', '[']).unwrap_or(field.len()));
                (Step::Field(field.into()), after)
            }
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

pub(crate) fn written(path: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Field(field) if notation::name(field) == **field => format!(".{field}"),
        Step::Field(field) => format!("[{}]", notation::name(field)),
        Step::Index(position) => format!("[{position}]"),
        Step::Every => "[*]".into(),
    };
    path.iter().map(step).collect()
}

/// After `[*]` it is one list of all that the rest of the path leads to, the items of lists included.
pub(crate) fn select(whole: &Value, path: &[Step]) -> Result<Value, BadPath> {
    let Some((step, rest)) = path.split_first() else { return Ok(whole.clone()) };
    let absent = || BadPath::Absent { step: written(std::slice::from_ref(step)), shape: shape(whole) };
    let part = match (step, whole) {
        (Step::Field(field), _) => whole.get(field),
        (Step::Index(position), Value::List(items)) => items.get(*position),
        (Step::Index(key), _) => whole.get(&key.to_string()),
        (Step::Every, _) => {
            let items = whole.as_list().map(Vec::from_iter).or_else(|| Some(whole.as_map()?.values().collect()));
            let mut all = Vec::new();
            for item in items.ok_or_else(absent)? {
                match select(item, rest)? {
                    Value::List(inner) if !rest.is_empty() => all.extend(inner.iter().cloned()),
                    part => all.push(part),
                }
            }
            return Ok(Value::List(all.into()));
        }
    };
    select(part.ok_or_else(absent)?, rest)
}

/// Visits each part of a value with its path, and goes inside those for which `visit` says so.
pub(crate) fn walk(value: &Value, path: &mut Vec<Step>, visit: &mut dyn FnMut(&[Step], &Value) -> bool) {
    if !visit(path, value) {
        return;
    }
    let items = value.as_list().into_iter().flatten().enumerate().map(|(position, item)| (Step::Index(position), item));
    let fields = value.as_map().into_iter().flatten().map(|(name, item)| (Step::Field(name.clone()), item));
    for (step, part) in items.chain(fields) {
        path.push(step);
        walk(part, path, visit);
        path.pop();
    }
}

/// What kind of value it is and how large, in a line.
pub(crate) fn shape(value: &Value) -> String {
    text::clip(&shape_within(value, 3), 1500)
}

fn shape_within(value: &Value, depth: usize) -> String {
    match value {
        Value::String(text) if text.len() > 80 => {
            format!("a text of {} characters that begins {}", text.chars().count(), Value::from(&*text::clip(text, 60)))
        }
        Value::List(items) if depth > 0 && !items.is_empty() => {
            format!("a list of {}, the first being {}", items.len(), shape_within(&items[0], depth - 1))
        }
        Value::List(items) => format!("a list of {}", items.len()),
        Value::Map(fields) if depth > 0 => {
            let field =
                |(name, item): (&Name, &Value)| format!("{}: {}", notation::name(name), shape_within(item, depth - 1));
            format!("{{{}}}", text::list(fields.iter().map(field), 16))
        }
        Value::Map(fields) => format!("a record of {} fields", fields.len()),
        small => small.to_string(),
    }
}
