//! What Belay adds to regorus's values: exact numbers, OPA's order, and OPA's reading and writing of text.

pub(crate) mod json;
mod number;
pub(crate) mod yaml;

use std::cmp::Ordering;

pub(crate) use number::Exact;
use regorus::Value;

/// How deep data may nest.
pub(crate) const MAX_DEPTH: usize = 128;

/// An object with no more fields than this is searched from its start.
const FEW_FIELDS: usize = 16;

/// Why some JSON or YAML cannot be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum DataError {
    #[error("{cause}")]
    Malformed { cause: String, line: usize, column: usize },
    #[error("the data is deeper than the nesting limit of {MAX_DEPTH}")]
    TooDeep,
    #[error("the data has more than {} items once its aliases are expanded", yaml::MAX_ITEMS)]
    TooMany,
    #[error("`{0}` is not a number that Rego can hold")]
    Number(String),
}

/// Wraps something that regorus must carry but has no type for. No policy and no input can make such a value,
/// since their arrays never hold `Undefined`.
pub(crate) fn marked(content: Value) -> Value {
    vec![Value::Undefined, content].into()
}

pub(crate) fn mark(value: &Value) -> Option<&Value> {
    match value {
        Value::Array(items) if matches!(items.first(), Some(Value::Undefined)) => items.get(1),
        _ => None,
    }
}

pub(crate) fn is_undefined(value: &Value) -> bool {
    matches!(value, Value::Undefined)
}

pub(crate) fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Undefined | Value::Bool(false))
}

/// `Value::as_string` would build an error for anything else.
pub(crate) fn text(value: &Value) -> Option<&str> {
    if let Value::String(text) = value { Some(text) } else { None }
}

/// Rego's types, in the order in which OPA sorts them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
    Set,
}

impl Kind {
    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null | Value::Undefined => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) if mark(value).is_some() => Self::Number,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
            Value::Set(_) => Self::Set,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
            Self::Set => "set",
        }
    }
}

/// `collection[key]`, which is undefined where there is no such member.
pub(crate) fn member<'a>(collection: &'a Value, key: &Value) -> &'a Value {
    match (collection, key) {
        (Value::Object(fields), Value::String(name)) if fields.len() <= FEW_FIELDS => field(collection, name),
        _ if mark(collection).is_some() => &Value::Undefined,
        _ => &collection[key],
    }
}

/// `object.name`. It is quicker than indexing, which makes a value of the name and compares values of any kind.
pub(crate) fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    match object {
        Value::Object(fields) if fields.len() <= FEW_FIELDS => {
            fields.iter().find(|(key, _)| text(key) == Some(name)).map_or(&Value::Undefined, |(_, value)| value)
        }
        Value::Object(_) => &object[name],
        _ => &Value::Undefined,
    }
}

/// The keys and values of a collection, or `None` for a scalar.
pub(crate) fn members(value: &Value) -> Option<Vec<(Value, &Value)>> {
    match value {
        Value::Array(_) if mark(value).is_some() => None,
        Value::Array(items) => Some(items.iter().enumerate().map(|(index, item)| (index.into(), item)).collect()),
        Value::Set(items) => {
            let mut members: Vec<_> = items.iter().map(|item| (item.clone(), item)).collect();
            if !is_in_opas_order(value) {
                members.sort_by(|(one, _), (other, _)| compare(one, other));
            }
            Some(members)
        }
        Value::Object(fields) => Some(fields.iter_sorted().map(|(key, item)| (key.clone(), item)).collect()),
        _ => None,
    }
}

/// regorus keeps a set in an order of its own, which differs for long fractions, and for objects beside sets.
pub(crate) fn is_in_opas_order(value: &Value) -> bool {
    match value {
        Value::Set(items) if matches!(items.last(), Some(Value::Array(_) | Value::Set(_) | Value::Object(_))) => {
            items.iter().is_sorted_by(|one, other| compare(one, other).is_le())
        }
        _ => true,
    }
}

pub(crate) fn length(value: &Value) -> Option<usize> {
    match value {
        Value::Array(items) if mark(value).is_none() => Some(items.len()),
        Value::Set(items) => Some(items.len()),
        Value::Object(fields) => Some(fields.len()),
        _ => None,
    }
}

/// OPA's total order.
pub(crate) fn compare(left: &Value, right: &Value) -> Ordering {
    let kind = Kind::of(left);
    match (left, right) {
        _ if kind != Kind::of(right) => kind.cmp(&Kind::of(right)),
        (Value::Number(left), Value::Number(right)) => left.cmp(right),
        _ if kind == Kind::Number => Exact::of(left).cmp(&Exact::of(right)),
        _ if kind < Kind::Array => left.cmp(right),
        _ => compare_collections(left, right),
    }
}

fn compare_collections(left: &Value, right: &Value) -> Ordering {
    // A set's items are its keys.
    let is_set = matches!(left, Value::Set(_));
    let left = members(left).unwrap_or_default();
    let right = members(right).unwrap_or_default();
    for ((left_key, left_item), (right_key, right_item)) in left.iter().zip(&right) {
        let mut order = compare(left_key, right_key);
        if order.is_eq() && !is_set {
            order = compare(left_item, right_item);
        }
        if order.is_ne() {
            return order;
        }
    }
    left.len().cmp(&right.len())
}

/// Sets the value at a path, making objects on the way wherever something else is.
pub(crate) fn upsert(document: &mut Value, path: &[Value], value: Value) {
    let Some((key, rest)) = path.split_first() else {
        *document = value;
        return;
    };
    if !matches!(document, Value::Object(_)) {
        *document = Value::new_object();
    }
    if let Ok(fields) = document.as_object_mut() {
        upsert(fields.get_or_insert_with(key.clone(), Value::new_object), rest, value);
    }
}

/// A path as it is written in Rego, such as `data.limits["欧元"]`.
pub(crate) fn path_text(root: &str, path: &[Value]) -> String {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let mut written = root.to_owned();
    for step in path {
        match text(step) {
            Some(name) if is_name(name) => written += &format!(".{name}"),
            _ => written += &format!("[{}]", belay_ir::text::clip(&json::as_rego(step), 80)),
        }
    }
    written
}
