//! JSON text whose numbers keep every digit. `serde_json::Value` rounds whatever neither 64 bits nor a float holds.

use std::collections::BTreeMap;
use std::fmt;

use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

use crate::Value;

/// A float holds any number of this many digits.
const SAFE_DIGITS: usize = 15;
/// A decimal with this many digits is full, so arithmetic has rounded it already.
const DECIMAL_DIGITS: u32 = 28;
/// Stands in a `serde_json::Value` for a number that it cannot hold: `{"$number": "123…"}`.
const TAG: &str = "$number";

/// A number that would be rounded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the number {} has more digits than can be sent exactly", crate::text::clip(.0, 48))]
pub struct InexactNumber(pub String);

impl Value {
    /// Reads JSON text, and keeps every digit of its numbers.
    pub fn parse_json(text: &str) -> Result<Self, serde_json::Error> {
        // This also refuses text that nests too deeply to be taken apart.
        let json: Json = serde_json::from_str(text)?;
        if !has_long_number(text) {
            return Ok(Self::from_json(&json));
        }
        Self::from_raw(serde_json::from_str(text)?)
    }

    fn from_raw(raw: &RawValue) -> Result<Self, serde_json::Error> {
        let text = raw.get();
        match text.as_bytes().first() {
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                Ok(Self::List(items.into_iter().map(Self::from_raw).collect::<Result<_, _>>()?))
            }
            Some(b'{') => {
                let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
                fields.into_iter().map(|(name, item)| Ok((name.into(), Self::from_raw(item)?))).collect()
            }
            Some(b'-' | b'0'..=b'9') => Ok(Self::from_digits(text)),
            _ => Ok(Self::from_json(&serde_json::from_str(text)?)),
        }
    }

    /// `None` unless the text is a JSON number.
    pub(crate) fn parse_number(text: &str) -> Option<Self> {
        Self::parse_json(text).ok().filter(|value| matches!(value, Self::Number(_) | Self::Wide(_)))
    }

    /// `digits` is a JSON number.
    pub(crate) fn from_digits(digits: &str) -> Self {
        let decimal = match digits.contains(['e', 'E']) {
            true => Decimal::from_scientific(digits).ok().filter(|read| is_same_number(&read.to_string(), digits)),
            false => Decimal::from_str_exact(digits).ok(),
        };
        match decimal {
            Some(decimal) => Self::Number(decimal.normalize()),
            None => Self::Wide(digits.into()),
        }
    }

    /// Whether [`Self::to_json`] keeps every digit of this number.
    pub(crate) fn fits_a_float(&self) -> bool {
        match self {
            Self::Number(number) if number.mantissa().unsigned_abs() < 10_u128.pow(SAFE_DIGITS as u32) => true,
            Self::Number(number) => is_same_number(&self.to_json().to_string(), &number.to_string()),
            Self::Wide(digits) => is_same_number(&self.to_json().to_string(), digits),
            _ => true,
        }
    }

    /// Whether this looks like a quotient without end, such as a third, which arithmetic has rounded already.
    fn is_endless(&self) -> bool {
        let Self::Number(number) = self else { return false };
        let number = number.normalize();
        let is_full =
            number.scale() == DECIMAL_DIGITS || number.mantissa().unsigned_abs() >= 10_u128.pow(DECIMAL_DIGITS - 1);
        is_full && !number.is_integer()
    }

    /// The digits of a number that a float would change.
    fn long_digits(&self) -> Option<String> {
        match self {
            _ if self.fits_a_float() => None,
            Self::Number(number) => Some(number.normalize().to_string()),
            Self::Wide(digits) => Some(digits.to_string()),
            _ => None,
        }
    }

    /// Plain JSON, for a receiver that takes nothing else. It refuses a number that it would round, but for a
    /// quotient without end.
    pub fn to_json_exactly(&self) -> Result<Json, InexactNumber> {
        self.map_long_numbers(&|number| match number.is_endless() {
            true => Ok(number.to_json()),
            false => Err(InexactNumber(number.to_text())),
        })
    }

    /// Plain JSON in which a number that it would round is `{"$number": "123…"}`. A field that is serialised with
    /// [`exact_json`] writes that as the number again.
    pub fn to_tagged_json(&self) -> Json {
        self.map_long_numbers(&|number| Ok(json!({ TAG: number.to_text() }))).unwrap_or_default()
    }

    fn map_long_numbers(&self, long: &dyn Fn(&Self) -> Result<Json, InexactNumber>) -> Result<Json, InexactNumber> {
        match self {
            Self::List(items) => items.iter().map(|item| item.map_long_numbers(long)).collect(),
            Self::Map(fields) => {
                fields.iter().map(|(name, item)| Ok((name.to_string(), item.map_long_numbers(long)?))).collect()
            }
            plain if plain.fits_a_float() => Ok(plain.to_json()),
            number => long(number),
        }
    }

    /// The reverse of [`Self::to_tagged_json`].
    pub fn from_tagged_json(json: &Json) -> Self {
        match json {
            Json::Array(items) => Self::List(items.iter().map(Self::from_tagged_json).collect()),
            Json::Object(fields) => {
                let tagged = fields.get(TAG).and_then(Json::as_str).filter(|_| fields.len() == 1);
                match tagged.and_then(Self::parse_number).filter(|number| !number.fits_a_float()) {
                    Some(number) => number,
                    None => {
                        fields.iter().map(|(name, item)| (name.as_str().into(), Self::from_tagged_json(item))).collect()
                    }
                }
            }
            plain => Self::from_json(plain),
        }
    }
}

/// Whether the text may hold a number that a float would round. Digits inside a string count too, which is harmless.
fn has_long_number(text: &str) -> bool {
    text.as_bytes().split(|byte| !byte.is_ascii_digit() && *byte != b'.').any(|run| run.len() > SAFE_DIGITS)
}

/// One is a rounding of the other, so they are the same if their significant digits are.
fn is_same_number(one: &str, other: &str) -> bool {
    let significant = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['.', '-'], "").trim_matches('0').to_owned()
    };
    significant(one) == significant(other)
}

/// Serialises a value as plain JSON with every digit.
pub struct Exact<'a>(pub &'a Value);

impl Serialize for Exact<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter().map(Exact)),
            Value::Map(fields) => serializer.collect_map(fields.iter().map(|(name, item)| (name, Exact(item)))),
            plain => match plain.long_digits() {
                Some(digits) => RawValue::from_string(digits).map_err(serde::ser::Error::custom)?.serialize(serializer),
                None => plain.to_json().serialize(serializer),
            },
        }
    }
}

/// As JSON text with every digit.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(&Exact(self)).map_err(|_| fmt::Error)?)
    }
}

/// For `#[serde(with)]` on a `serde_json::Value` in the form of [`Value::to_tagged_json`].
pub mod exact_json {
    use super::{Deserialize, Deserializer, Exact, Json, RawValue, Serialize, Serializer, Value};

    pub fn serialize<S: Serializer>(json: &Json, serializer: S) -> Result<S::Ok, S::Error> {
        Exact(&Value::from_tagged_json(json)).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Json, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let json = match super::has_long_number(raw.get()) {
            true => Value::parse_json(raw.get()).map(|value| value.to_tagged_json()),
            false => serde_json::from_str(raw.get()),
        };
        json.map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: &str =
        r#"{"a":[123456789012345678901,1.234567890123456789],"b":1234567890123456789012345678901234567890,"c":0.1}"#;

    #[test]
    fn every_digit_survives_text_the_store_and_tagged_json() {
        let value = Value::parse_json(LONG).unwrap();
        let stored: Value = serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap();
        assert_eq!(stored.to_string(), LONG);
        assert_eq!(Value::from_tagged_json(&value.to_tagged_json()), value);
    }

    #[test]
    fn plain_json_refuses_a_long_number_by_name_and_rounds_only_an_endless_quotient() {
        let refusal = Value::parse_json(LONG).unwrap().to_json_exactly();
        assert_eq!(refusal, Err(InexactNumber("123456789012345678901".into())));
        assert_eq!(Value::Number(Decimal::ONE / Decimal::from(3)).to_json_exactly(), Ok(json!(1.0 / 3.0)));
    }

    #[test]
    fn a_number_is_the_same_however_it_is_written() {
        for written in ["1500", "1.5e3", "15E2", "1500.000000000000000000", "150000e-2"] {
            assert_eq!(Value::parse_json(written).unwrap(), Value::from(1500), "{written}");
        }
    }
}
