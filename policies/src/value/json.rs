//! JSON, read with every digit of its numbers and written as OPA writes it.

use std::collections::BTreeMap;

use regorus::Value;
use serde_json::value::RawValue;

use super::{DataError, Exact, Kind, MAX_DEPTH, members, text};

impl From<serde_json::Error> for DataError {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed { cause: error.to_string(), line: error.line(), column: error.column() }
    }
}

pub(crate) fn parse(json: &str) -> Result<Value, DataError> {
    read(serde_json::from_str(json)?, 0)
}

fn read(raw: &RawValue, depth: usize) -> Result<Value, DataError> {
    let json = raw.get();
    if depth > MAX_DEPTH {
        return Err(DataError::TooDeep);
    }
    match json.as_bytes().first() {
        Some(b'{') => {
            let mut fields = BTreeMap::new();
            for (key, item) in serde_json::from_str::<BTreeMap<String, &RawValue>>(json)? {
                fields.insert(Value::from(key), read(item, depth + 1)?);
            }
            Ok(fields.into())
        }
        Some(b'[') => {
            let mut items = Vec::new();
            for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
                items.push(read(item, depth + 1)?);
            }
            Ok(items.into())
        }
        Some(b'"') => Ok(serde_json::from_str::<String>(json)?.into()),
        Some(b'n') => Ok(Value::Null),
        Some(b't' | b'f') => Ok(Value::Bool(json == "true")),
        _ => number(json),
    }
}

pub(crate) fn number(written: &str) -> Result<Value, DataError> {
    if let Ok(small) = written.parse::<i64>() {
        return Ok(small.into());
    }
    // A float holds any 15 digits, and most amounts have fewer.
    if written.len() <= 15
        && written.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b'-'))
        && let Ok(float) = written.parse::<f64>()
    {
        return Ok(if float.fract() == 0.0 { (float as i64).into() } else { float.into() });
    }
    match Exact::parse(written) {
        Some(exact) => Ok(exact.into_value()),
        None => Err(DataError::Number(belay_ir::text::clip(written, 40))),
    }
}

pub(crate) fn to_serde(value: &Value) -> serde_json::Value {
    match value {
        Value::Null | Value::Undefined => serde_json::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => (&**text).into(),
        _ if Kind::of(value) == Kind::Number => serde_json::from_str(&as_json(value)).unwrap_or_default(),
        Value::Object(fields) => fields.iter().map(|(key, item)| (key_text(key), to_serde(item))).collect(),
        _ => members(value).unwrap_or_default().into_iter().map(|(_, item)| to_serde(item)).collect(),
    }
}

/// As `json.marshal` gives it.
pub(crate) fn as_json(value: &Value) -> String {
    let mut written = String::new();
    write(value, Style::Json, &mut written);
    written
}

/// As it is written in a policy.
pub(crate) fn as_rego(value: &Value) -> String {
    let mut written = String::new();
    write(value, Style::Rego, &mut written);
    written
}

/// As it stands inside a string.
pub(crate) fn as_text(value: &Value) -> String {
    text(value).map_or_else(|| as_rego(value), str::to_owned)
}

fn key_text(key: &Value) -> String {
    text(key).map_or_else(|| as_json(key), str::to_owned)
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Json,
    Rego,
}

fn write(value: &Value, style: Style, out: &mut String) {
    let brackets = match (Kind::of(value), value) {
        (Kind::Array, _) => ['[', ']'],
        (Kind::Set, _) if style == Style::Json => ['[', ']'],
        (Kind::Set, Value::Set(items)) if items.is_empty() => return out.push_str("set()"),
        (Kind::Set | Kind::Object, _) => ['{', '}'],
        (_, Value::String(text)) => return write_string(text, style, out),
        (_, Value::Bool(flag)) => return out.push_str(if *flag { "true" } else { "false" }),
        _ => return out.push_str(&Exact::of(value).map_or("null".into(), |number| number.to_string())),
    };
    let mut members = members(value).unwrap_or_default();
    let is_object = matches!(value, Value::Object(_));
    if is_object && style == Style::Json {
        for (key, _) in members.iter_mut().filter(|(key, _)| text(key).is_none()) {
            *key = key_text(key).into();
        }
        members.sort();
    }
    let space = if style == Style::Rego { " " } else { "" };
    out.push(brackets[0]);
    for (position, (key, item)) in members.iter().enumerate() {
        if position > 0 {
            out.push(',');
            out.push_str(space);
        }
        if is_object {
            write(key, style, out);
            out.push(':');
            out.push_str(space);
        }
        write(item, style, out);
    }
    out.push(brackets[1]);
}

fn write_string(text: &str, style: Style, out: &mut String) {
    for character in serde_json::Value::from(text).to_string().chars() {
        // Go escapes these, so that its JSON is safe inside HTML.
        if style == Style::Json && matches!(character, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') {
            out.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            out.push(character);
        }
    }
}
