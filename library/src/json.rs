//! JSON whose long numbers keep every digit. In memory, such a number is `{"$number": "123…"}`.

use belay_ir::Value;
use serde_json::Value as Json;

/// A float holds any number of this many digits.
const SAFE_DIGITS: usize = 15;

/// Most text has no long number, and is read the quick way.
pub(crate) fn parse_json(text: &str) -> Result<Json, serde_json::Error> {
    let mut digits = 0;
    for byte in text.bytes() {
        digits = if byte.is_ascii_digit() || byte == b'.' { digits + 1 } else { 0 };
        if digits > SAFE_DIGITS {
            return Ok(Value::parse_json(text)?.to_tagged_json());
        }
    }
    serde_json::from_str(text)
}

pub(crate) fn json_text(json: &Json) -> String {
    Value::from_tagged_json(json).to_string()
}
