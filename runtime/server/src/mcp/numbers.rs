//! Carries numbers of any length past rmcp, which would hold them as floats.

use belay_ir::Value;

/// The same message with its long numbers [tagged](Value::to_tagged_json). What is not JSON is left for rmcp to refuse.
pub(super) fn tag(message: Vec<u8>) -> Vec<u8> {
    match std::str::from_utf8(&message).map(Value::parse_json) {
        Ok(Ok(value)) if value.to_json_exactly().is_err() => value.to_tagged_json().to_string().into_bytes(),
        _ => message,
    }
}
