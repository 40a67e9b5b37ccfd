//! `belay explain`.

use belay_compiler::internal;
use serde_json::json;

use crate::args::{Format, Shared};
use crate::terminal::{self, BAD, BOLD, GOOD, PLAIN, Table, paint};
use crate::{Exit, Failure, Outcome};

pub(crate) fn explain(code: Option<&str>, shared: &Shared) -> Outcome {
    let Some(code) = code else { return list(shared) };
    let text = internal::explain(code).map_err(|problem| Failure(problem.to_string()))?;
    match shared.format {
        Format::Json => terminal::out_json(&json!({ "code": code, "text": text }))?,
        _ => terminal::out(&for_terminal(&text))?,
    }
    Ok(Exit::Success)
}

fn list(shared: &Shared) -> Outcome {
    let mut codes = Vec::new();
    let mut table = Table::default();
    for [code, kind, summary] in internal::topics() {
        table.push(PLAIN, &[&code, &kind, &summary]);
        codes.push(json!({ "code": code, "kind": kind, "summary": summary }));
    }
    match shared.format {
        Format::Json => terminal::out_json(&json!({ "codes": codes }))?,
        _ => terminal::out(&table.render())?,
    }
    Ok(Exit::Success)
}

/// Markdown with its fences turned into indentation.
fn for_terminal(markdown: &str) -> String {
    let mut shown = String::new();
    let mut fence = None;
    for line in markdown.lines() {
        if let Some(language) = line.strip_prefix("```") {
            fence = if fence.is_none() { Some(language) } else { None };
            continue;
        }
        shown += &match (fence, line.strip_prefix("## ")) {
            (Some("diff"), _) => paint(if line.starts_with('-') { BAD } else { GOOD }, format!("    {line}")),
            (Some(_), _) => format!("    {line}").trim_end().to_owned(),
            (None, Some(title)) => paint(BOLD, title),
            (None, None) => line.replace("**", ""),
        };
        shown.push('\n');
    }
    shown
}
