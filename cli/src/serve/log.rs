//! A server's log, as plain lines or as JSON.

use std::sync::Arc;

use belay_runtime::internal::{Log, now, trace_id};
use serde_json::json;

use crate::args::{Format, Shared};
use crate::terminal::{self, PLAIN, paint};

pub(super) fn to_stderr(shared: &Shared) -> Log {
    let (is_json, quiet) = (shared.format == Format::Json, shared.quiet);
    Arc::new(move |is_problem, message| match is_problem {
        false if quiet => {}
        _ if is_json => terminal::log(&terminal::json(&line(is_problem, message)).unwrap_or_default()),
        true => terminal::warn(message),
        false => terminal::log(&(paint(PLAIN, message) + "\n")),
    })
}

/// A message about a run names it.
fn line(is_problem: bool, message: &str) -> serde_json::Value {
    let mut line = json!({ "time": now(), "level": if is_problem { "warn" } else { "info" }, "message": message });
    if let Some(run) = message.split([' ', ':']).find(|word| word.starts_with("run_")) {
        (line["run"], line["trace_id"]) = (run.into(), trace_id(run).into());
    }
    line
}
