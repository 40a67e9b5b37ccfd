//! `via file`: a JSON, TOML or text file under the agent's folder.

use std::path::Path;

use belay_engine::log::ErrorKind;
use belay_engine::{ActionError, Reply};
use belay_ir::sources::Unreadable;
use belay_ir::text;
use serde_json::Value as Json;

use super::unsent;
use crate::net::MAX_RESULT;

pub(super) async fn read(folder: &Path, path: &str) -> Result<Reply, ActionError> {
    let (folder, path) = (folder.to_owned(), path.to_owned());
    tokio::task::spawn_blocking(move || read_now(&folder, &path))
        .await
        .unwrap_or_else(|error| Err(unsent(ErrorKind::Failed, error.to_string())))
}

/// `path` must lie under `folder`.
pub fn read_now(folder: &Path, path: &str) -> Result<Reply, ActionError> {
    let unreadable = |error: std::io::Error| {
        unsent(ErrorKind::Failed, format!("cannot read {path}: {}", Unreadable::io(Path::new(path), &error).cause))
    };
    // Links are resolved first, so that none leads out.
    let real = folder.join(path).canonicalize().map_err(unreadable)?;
    if !real.starts_with(folder.canonicalize().map_err(unreadable)?) {
        return Err(unsent(ErrorKind::Denied, format!("{path} lies outside the agent's folder")));
    }
    let bytes = crate::disk::read_at_most(&real, MAX_RESULT as u64).map_err(unreadable)?;
    let malformed = |problem: String| unsent(ErrorKind::BadResult, problem);
    let raw = text::decode(&bytes).map_err(|error| malformed(format!("{path}: {error}; {}", text::NotText::FIX)))?;
    let data =
        match Path::new(path).extension().and_then(|extension| extension.to_str()).map(str::to_lowercase).as_deref() {
            Some("json") => Some(
                serde_json::from_str(&raw).map_err(|error| malformed(format!("{path} is not valid JSON: {error}")))?,
            ),
            Some("toml") => Some(from_toml(toml::Value::Table(toml::from_str(&raw).map_err(|error| {
                let (line, column) = text::line_column(&raw, error.span().map_or(0, |span| span.start));
                malformed(format!(
                    "{path} is not valid TOML: {} at line {line} column {column}",
                    error.message().trim()
                ))
            })?))),
            _ => None,
        };
    Ok(Reply { raw, data: data.map(|data: Json| data.to_string()), ..Reply::default() })
}

fn from_toml(value: toml::Value) -> Json {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect(),
        toml::Value::Table(fields) => fields.into_iter().map(|(name, item)| (name, from_toml(item))).collect(),
    }
}
