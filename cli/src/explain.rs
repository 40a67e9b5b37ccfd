//! `belay explain`.

use belay_compiler::internal;
use serde_json::json;

use crate::args::{Format, Shared};
use crate::terminal::{self, BAD, BOLD, GOOD, PLAIN, paint};
use crate::{Exit, Failure, Outcome};

pub(crate) fn explain(code: Option<&str>, shared: &Shared) -> Outcome {
    let topics = internal::topics();
    terminal::out(&match (code.map(internal::explain).transpose().map_err(Failure)?, shared.format) {
        (Some(text), Format::Json) => terminal::json(&json!({ "code": code, "text": text }))?,
        (Some(text), _) => for_terminal(&text),
        (None, Format::Json) => {
            let entry = |[code, kind, summary]: [String; 3]| json!({ "code": code, "kind": kind, "summary": summary });
            terminal::json(&json!({ "codes": topics.into_iter().map(entry).collect::<Vec<_>>() }))?
        }
        (None, _) => terminal::table(topics.into_iter().map(|row| (PLAIN, row))),
    })?;
    Ok(Exit::Success)
}

/// Markdown with its fences turned into indentation.
fn for_terminal(markdown: &str) -> String {
    let (mut shown, mut fence) = (String::new(), None);
    for line in markdown.lines() {
        shown += &match (line.strip_prefix("```"), fence) {
            (Some(language), _) => {
                fence = fence.is_none().then_some(language);
                continue;
            }
            (None, Some("diff")) => paint(if line.starts_with('-') { BAD } else { GOOD }, format!("    {line}")),
            (None, Some(_)) => format!("    {line}").trim_end().to_owned(),
            (None, None) => line.strip_prefix("## ").map_or_else(|| line.replace("**", ""), |title| paint(BOLD, title)),
        };
        shown.push('\n');
    }
    shown
}
