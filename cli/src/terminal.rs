//! Writing to a terminal, a pipe or a file. Text from users, tools and models gets there only through
//! [`paint`] or [`json`], so it can hold no control sequence.

use std::io::{ErrorKind, Write};
use std::path::Path;

use belay::Diagnostic;
pub(crate) use belay::style::*;

use crate::{Failure, Outcome};

/// One line of JSON. serde leaves the C1 controls as they are, and some terminals obey those.
pub(crate) fn json(value: &impl serde::Serialize) -> Outcome<String> {
    Ok(escape_controls(&serde_json::to_string(value)?) + "\n")
}

/// As within a JSON string.
pub(crate) fn escape_controls(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' {
            safe += &format!("\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// A result. A reader that has gone, such as `head`, is no error.
pub(crate) fn out(text: &str) -> Outcome<()> {
    let written = if text.contains('\x1b') {
        anstream::stdout().write_all(text.as_bytes())
    } else {
        std::io::stdout().write_all(text.as_bytes())
    };
    match written.and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn out_json(value: &impl serde::Serialize) -> Outcome<()> {
    out(&json(value)?)
}

/// Replaces a file in one step or, given none, writes to stdout.
pub(crate) fn save(file: Option<&Path>, text: &str) -> Outcome<()> {
    match file {
        Some(file) => Ok(belay::internal::replace(file, text.as_bytes())?),
        None => out(text),
    }
}

/// `-` is stdout. The page's data is JSON, so a control character in it can be escaped for a terminal's sake.
pub(crate) fn save_page(file: &Path, html: &str) -> Outcome<()> {
    if file == Path::new("-") { out(&escape_controls(html)) } else { save(Some(file), html) }
}

/// Progress, which is never worth failing for.
pub(crate) fn log(text: &str) {
    anstream::stderr().write_all(text.as_bytes()).ok();
}

pub(crate) fn error(problem: &str) {
    log(&format!("{}: {}\n", paint(BAD.bold(), "error"), paint(PLAIN, problem)));
}

pub(crate) fn warn(problem: &str) {
    log(&format!("{}: {}\n", paint(WARY.bold(), "warning"), paint(PLAIN, problem)));
}

/// Each with its source.
pub(crate) fn diagnostics(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.render(true) + "\n").collect()
}

/// For whatever compiles: shows the compiler's errors, which the failure only counts.
pub(crate) fn show_errors(error: belay::Error) -> Failure {
    log(&diagnostics(error.diagnostics()));
    error.into()
}
