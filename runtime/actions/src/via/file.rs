//! `via file`: a JSON, TOML, text, image or PDF file under the agent's folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use belay_engine::log::ErrorKind;
use belay_engine::model::Attachment;
use belay_engine::{ActionError, Reply};
use belay_ir::sources::{self, Unreadable};
use belay_ir::{Value, text};
use belay_net::MAX_RESULT;
use serde::de::IgnoredAny;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Attempt;
use crate::content;
use crate::outcome::{Outcome, not_sent};

pub(super) async fn send(attempt: &Attempt<'_>, action_folder: &str, path: &str) -> Outcome {
    let folder = attempt.folder.to_owned();
    let path = sources::join(action_folder, path);
    let read = tokio::task::spawn_blocking(move || read(&folder, &path)).await;
    read.map_err(|error| not_sent(ErrorKind::Failed, error))?
}

/// Reads a file as a `via file` action does. `path` must lie under `folder`.
pub fn read(folder: &Path, path: &str) -> Result<Reply, ActionError> {
    let bytes = read_bytes(folder, path)?;
    let extension = Path::new(path).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["gif", "jpeg", "jpg", "pdf", "png", "webp"].contains(&extension.as_str()) {
        let attachment = Attachment::read(path, bytes).map_err(malformed)?;
        return Ok(Reply { raw: content::caption(&attachment), attachments: vec![attachment], ..Reply::default() });
    }

    let raw = content::text(&bytes, None).map_err(|error| {
        // The reader of source files knows the line.
        let problem = text::decode(&bytes).err().map_or(error.to_string(), |placed| placed.to_string());
        malformed(format!("{path}: {problem}; {}", text::NotText::FIX))
    })?;
    let data = match extension.as_str() {
        "json" => match serde_json::from_str::<IgnoredAny>(&raw) {
            Ok(_) => Some(raw.clone()),
            Err(error) => return Err(malformed(format!("{path} is not valid JSON: {error}"))),
        },
        "toml" => match parse_toml(&raw) {
            Ok(value) => Some(value.to_string()),
            Err(BadToml { problem, offset }) => {
                let (line, column) = text::line_column(&raw, offset);
                return Err(malformed(format!("{path} is not valid TOML: {problem} at line {line} column {column}")));
            }
        },
        _ => None,
    };
    Ok(Reply { raw, data, ..Reply::default() })
}

fn malformed(problem: impl ToString) -> ActionError {
    not_sent(ErrorKind::BadResult, problem)
}

fn read_bytes(folder: &Path, path: &str) -> Result<Vec<u8>, ActionError> {
    let cannot_read =
        |cause: &dyn std::fmt::Display| not_sent(ErrorKind::Failed, format!("cannot read {path}: {cause}"));
    let unreadable = |error: io::Error| cannot_read(&Unreadable::io(Path::new(path), &error).cause);
    // Links are resolved first, so that none leads out.
    let real = folder.join(path).canonicalize().map_err(unreadable)?;
    if !real.starts_with(folder.canonicalize().map_err(unreadable)?) {
        return Err(not_sent(ErrorKind::Denied, format!("{path} lies outside the agent's folder")));
    }
    let mut bytes = Vec::new();
    File::open(real).map_err(unreadable)?.take(MAX_RESULT as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_RESULT {
        return Err(cannot_read(&format!("it is larger than the size limit of {} MiB", MAX_RESULT >> 20)));
    }
    Ok(bytes)
}

struct BadToml {
    problem: String,
    offset: usize,
}

/// Works on the parser's own tree, in which numbers are still the digits that were written.
fn parse_toml(written: &str) -> Result<Value, BadToml> {
    let table = DeTable::parse(written).map_err(|error| BadToml {
        problem: error.message().trim().into(),
        offset: error.span().map_or(0, |span| span.start),
    })?;
    from_table(table.get_ref())
}

fn from_table(table: &DeTable) -> Result<Value, BadToml> {
    let mut fields = Vec::new();
    for (name, value) in table {
        fields.push((name.get_ref().as_ref().into(), from_toml(value)?));
    }
    Ok(fields.into_iter().collect())
}

fn from_toml(value: &Spanned<DeValue>) -> Result<Value, BadToml> {
    let no_number = |written: &str| BadToml {
        problem: format!("`{written}` is not a number that a result can hold"),
        offset: value.span().start,
    };
    let number = |digits: &str| Value::parse_json(digits.trim_start_matches('+')).map_err(|_| no_number(digits));
    match value.get_ref() {
        DeValue::String(text) => Ok(text.as_ref().into()),
        DeValue::Integer(integer) if integer.radix() == 10 => number(integer.as_str()),
        DeValue::Integer(integer) => match u128::from_str_radix(integer.as_str(), integer.radix()) {
            Ok(whole) => number(&whole.to_string()),
            Err(_) => Err(no_number(integer.as_str())),
        },
        DeValue::Float(float) => number(float.as_str()),
        DeValue::Boolean(flag) => Ok(Value::Bool(*flag)),
        DeValue::Datetime(time) => Ok(time.to_string().as_str().into()),
        DeValue::Array(items) => items.iter().map(from_toml).collect::<Result<_, _>>().map(Value::List),
        DeValue::Table(table) => from_table(table),
    }
}
