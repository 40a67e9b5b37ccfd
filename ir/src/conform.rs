//! Fitting a value to a type.

use std::fmt;

use crate::time::{Duration, Time};
use crate::{Field, Map, Type, Value};

/// Deeper values are refused, so that whatever enters a run can be stored and read again.
const MAX_VALUE_DEPTH: usize = 64;

/// Why a value is not of a type, and where in the value.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    path: String,
    problem: String,
}

impl Mismatch {
    pub(crate) fn new(problem: impl Into<String>) -> Self {
        Self { path: String::new(), problem: problem.into() }
    }

    fn under(mut self, step: impl fmt::Display) -> Self {
        self.path = format!("/{step}{}", self.path);
        self
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "at {}: ", self.path)?;
        }
        f.write_str(&self.problem)
    }
}

impl Type {
    /// The value as this type holds it: strings become durations and times where those are
    /// declared, and undeclared fields and null optional fields are dropped.
    pub fn conform(&self, value: &Value) -> Result<Value, Mismatch> {
        if too_deep(value, MAX_VALUE_DEPTH) {
            return Err(Mismatch::new(format!("the value nests deeper than the limit of {MAX_VALUE_DEPTH}")));
        }
        self.fit(value)
    }

    fn fit(&self, value: &Value) -> Result<Value, Mismatch> {
        let kept = |fits: bool| fits.then(|| value.clone());
        let fitted = match (self, value) {
            (Self::Json, _) | (Self::Optional(_), Value::Null) => kept(true),
            (Self::Bool, Value::Bool(_)) | (Self::Time, Value::Time(_)) => kept(true),
            (Self::Optional(inner), _) => Some(inner.fit(value)?),
            (Self::String(pattern), Value::String(text)) => kept(pattern.as_ref().is_none_or(|p| p.is_match(text))),
            (Self::Enum(names), Value::String(text)) => kept(names.contains(text)),
            (Self::Int(range), Value::Number(number)) => kept(number.is_integer() && range.contains(value)),
            (Self::Number(range), Value::Number(_)) | (Self::Duration(range), Value::Duration(_)) => {
                kept(range.contains(value))
            }
            (Self::Duration(range), Value::String(text)) => {
                Duration::parse(text).map(Value::Duration).filter(|duration| range.contains(duration))
            }
            (Self::Time, Value::String(text)) => Time::parse(text).map(Value::Time),
            (Self::List(item), Value::List(items)) => {
                let items = items.iter().enumerate().map(|(index, v)| item.fit(v).map_err(|e| e.under(index)));
                Some(Value::List(items.collect::<Result<_, _>>()?))
            }
            (Self::Map(item), Value::Map(entries)) => {
                let entries = entries.iter().map(|(key, v)| Ok((key.clone(), item.fit(v).map_err(|e| e.under(key))?)));
                Some(entries.collect::<Result<_, _>>()?)
            }
            (Self::Record(fields), Value::Map(entries)) => Some(fit_record(fields, entries)?),
            _ => None,
        };
        fitted.ok_or_else(|| Mismatch::new(format!("expected {}, found {}", self.wanted(), found(value))))
    }

    fn wanted(&self) -> String {
        match self {
            Self::Time => "an RFC 3339 time with its offset, like 2024-05-15T15:00:00-05:00".into(),
            Self::Duration(_) => format!("{self}, written like \"250ms\" or \"PT1H\""),
            other => other.to_string(),
        }
    }
}

fn fit_record(fields: &[Field], entries: &Map) -> Result<Value, Mismatch> {
    let mut record = Map::new();
    for field in fields {
        match entries.get(&field.name) {
            None | Some(Value::Null) if field.ty.is_optional() => {}
            None => return Err(Mismatch::new(format!("the field `{}` is missing", field.name))),
            Some(value) => {
                drop(record.insert(field.name.clone(), field.ty.fit(value).map_err(|e| e.under(&field.name))?))
            }
        }
    }
    Ok(record.into())
}

/// Containers are named, not quoted: they may hold undeclared fields, which no model may see.
fn found(value: &Value) -> String {
    match value {
        Value::List(_) | Value::Map(_) | Value::Wide(_) => value.kind().into(),
        plain => plain.brief(),
    }
}

fn too_deep(value: &Value, room: usize) -> bool {
    match value {
        Value::List(items) => room == 0 || items.iter().any(|item| too_deep(item, room - 1)),
        Value::Map(fields) => room == 0 || fields.values().any(|item| too_deep(item, room - 1)),
        _ => false,
    }
}
