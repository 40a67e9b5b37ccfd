//! The values that facts, arguments and results hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Number, Value as Json, json};

use crate::Name;
use crate::time::{Duration, Time};

pub type Map = BTreeMap<Name, Value>;

/// An immutable value. Copies share their contents.
#[derive(Clone, Debug, Default, Eq, Hash)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "it gives the answers that a derived one would")]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Decimal),
    /// The digits of a JSON number that no exact decimal holds, such as 1e300. It is carried, never computed with.
    Wide(Name),
    String(Name),
    Duration(Duration),
    Time(Time),
    List(Arc<[Value]>),
    Map(Arc<Map>),
}

/// `Arc` compares a slice item by item even with itself, and each of an `each`'s n results is compared with its list.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match self {
            Self::Null => matches!(other, Self::Null),
            Self::Bool(a) => matches!(other, Self::Bool(b) if a == b),
            Self::Number(a) => matches!(other, Self::Number(b) if a == b),
            Self::Wide(a) => matches!(other, Self::Wide(b) if a == b),
            Self::String(a) => matches!(other, Self::String(b) if a == b),
            Self::Duration(a) => matches!(other, Self::Duration(b) if a == b),
            Self::Time(a) => matches!(other, Self::Time(b) if a == b),
            Self::List(a) => matches!(other, Self::List(b) if Arc::ptr_eq(a, b) || a == b),
            Self::Map(a) => matches!(other, Self::Map(b) if a == b),
        }
    }
}

impl Value {
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => number.as_i64().map_or_else(|| Self::from_digits(&number.to_string()), Self::from),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::List(items.iter().map(Self::from_json).collect()),
            Json::Object(fields) => {
                fields.iter().map(|(key, item)| (key.as_str().into(), Self::from_json(item))).collect()
            }
        }
    }

    /// Plain JSON, in which durations and times are strings. A number of more than about 16 digits is rounded, so
    /// whatever is sent on is written with `Display` or [`Self::to_json_exactly`] instead.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Number(number) => json_number(*number).map_or(Json::Null, Json::Number),
            Self::Wide(digits) => digits.parse().map_or_else(|_| Json::String(digits.to_string()), Json::Number),
            Self::String(_) | Self::Duration(_) | Self::Time(_) => Json::String(self.to_text()),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(fields) => fields.iter().map(|(key, item)| (key.to_string(), item.to_json())).collect(),
        }
    }

    /// The value as it appears inside a string: text without quotes, anything else as JSON.
    pub fn to_text(&self) -> String {
        match self {
            Self::String(text) => text.to_string(),
            Self::Number(number) => number.normalize().to_string(),
            Self::Duration(duration) => duration.to_string(),
            Self::Time(time) => time.to_string(),
            other => other.to_string(),
        }
    }

    /// A short form for messages.
    pub fn brief(&self) -> String {
        crate::text::clip(&self.to_string(), 80)
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(fields) = self { Some(fields) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a bool",
            Self::Number(_) => "a number",
            Self::Wide(_) => "a number outside the exact range",
            Self::String(_) => "a string",
            Self::Duration(_) => "a duration",
            Self::Time(_) => "a time",
            Self::List(_) => "a list",
            Self::Map(_) => "a record",
        }
    }

    /// JSON that loses nothing. What plain JSON cannot tell apart is tagged with a `$` key, and
    /// a real key that starts with `$` gets a second one.
    fn to_stored(&self) -> Json {
        let escape = |key: &str| if key.starts_with('$') { format!("${key}") } else { key.to_owned() };
        match self {
            Self::Number(_) | Self::Wide(_) if !self.fits_a_float() => json!({ "$number": self.to_text() }),
            Self::Duration(_) => json!({ "$duration": self.to_text() }),
            Self::Time(_) => json!({ "$time": self.to_text() }),
            Self::List(items) => items.iter().map(Self::to_stored).collect(),
            Self::Map(fields) => fields.iter().map(|(key, item)| (escape(key), item.to_stored())).collect(),
            plain => plain.to_json(),
        }
    }

    fn from_stored(json: &Json) -> Option<Self> {
        let tagged = |tag| json.get(tag).and_then(Json::as_str);
        if let Some(text) = tagged("$number") {
            return Self::parse_number(text);
        } else if let Some(text) = tagged("$duration") {
            return Duration::parse(text).map(Self::Duration);
        } else if let Some(text) = tagged("$time") {
            return Time::parse(text).map(Self::Time);
        }
        match json {
            Json::Array(items) => items.iter().map(Self::from_stored).collect::<Option<_>>().map(Self::List),
            Json::Object(fields) => fields
                .iter()
                .map(|(key, item)| Some((key.strip_prefix('$').unwrap_or(key).into(), Self::from_stored(item)?)))
                .collect(),
            plain => Some(Self::from_json(plain)),
        }
    }
}

fn json_number(number: Decimal) -> Option<Number> {
    let whole = || number.to_i64().map(Number::from).or_else(|| number.to_u64().map(Number::from));
    number.is_integer().then(whole).flatten().or_else(|| Number::from_f64(number.to_string().parse().ok()?))
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl From<Map> for Value {
    fn from(fields: Map) -> Self {
        Self::Map(Arc::new(fields))
    }
}

impl FromIterator<(Name, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(fields: I) -> Self {
        Map::from_iter(fields).into()
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_stored().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_stored(&Json::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("a `$number`, `$duration` or `$time` is malformed"))
    }
}

impl schemars::JsonSchema for Value {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "description": "Any JSON. An object with the one key `$number`, `$duration` or `$time` holds \
                that kind of value as a string. Any other key that starts with `$` has it doubled."
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_value_comes_back_exactly() {
        let value = Value::List(Arc::new([
            Value::Number(Decimal::ONE / Decimal::from(3)),
            Value::Duration(Duration::seconds(90)),
            Value::Time(Time(1)),
            Value::from_json(&json!({"$time": "soon", "big": 1e300, "small": 1e-40, "id": u64::MAX, "price": 19.99})),
        ]));
        assert_eq!(serde_json::from_str::<Value>(&serde_json::to_string(&value).unwrap()).unwrap(), value);
    }

    #[test]
    fn numbers_outside_the_exact_range_pass_through_unchanged() {
        let json = json!([1e300, 1e-40, 0.1]);
        assert_eq!(Value::from_json(&json).to_json(), json);
    }
}
