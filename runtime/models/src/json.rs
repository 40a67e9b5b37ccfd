//! JSON in which long numbers keep every digit, between a provider's text and the engine's.

use belay_ir::Value;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::Error;

pub(crate) fn parse(text: &str) -> Result<Json, serde_json::Error> {
    Ok(Value::parse_json(text)?.to_tagged_json())
}

pub(crate) fn write(json: &Json) -> String {
    Value::from_tagged_json(json).to_string()
}

/// Reads a reply, or an event of one, into its protocol's type.
pub(crate) fn read<T: DeserializeOwned>(json: &Json) -> Result<T, Error> {
    T::deserialize(json).map_err(|cause| Error::unexpected(cause, json))
}

/// A call's arguments as text, in whichever form they came.
pub(crate) fn arguments_text(arguments: &Json) -> String {
    match arguments {
        Json::String(written) => written.clone(),
        Json::Null => String::new(),
        other => write(other),
    }
}

/// A model's own JSON, mended if it has a slip such as a code fence.
pub(crate) fn parse_leniently(text: &str) -> Option<Json> {
    parse(text).ok().filter(Json::is_object).or_else(|| belay_engine::read_json(text).ok())
}

/// A call's arguments as an object. Providers refuse a history that holds anything else.
pub(crate) fn arguments_object(arguments: &str) -> Json {
    parse_leniently(arguments).filter(Json::is_object).unwrap_or_else(|| json!({}))
}

/// Adds `more` to `json` table by table, so that setting one field keeps its neighbours.
pub(crate) fn merge(json: &mut Json, more: &Json) {
    match (json, more) {
        (Json::Object(fields), Json::Object(added)) => {
            for (name, value) in added {
                merge(fields.entry(name).or_insert(Json::Null), value);
            }
        }
        (json, more) => *json = more.clone(),
    }
}
