//! Writing to a terminal or a pipe. Text from users, tools and models gets there only through
//! [`paint`] or [`json`], so it can hold no control sequence.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use belay_ir::text;
use unicode_width::UnicodeWidthStr;

use crate::{Failure, Outcome};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const WARY: Style = AnsiColor::Yellow.on_default();
pub(crate) const NOTED: Style = AnsiColor::Cyan.on_default();

const LABEL_WIDTH: usize = 11;

/// The streams strip the colour again where it is not wanted.
pub(crate) fn paint(style: Style, words: impl Display) -> String {
    format!("{style}{}{style:#}", text::printable(&words.to_string()))
}

/// An indented line with a label. Further lines of the text stay in its column, so none can pass for a label.
pub(crate) fn row(style: Style, label: &str, words: impl Display) -> String {
    let words = paint(if style == DIM { DIM } else { PLAIN }, words.to_string().trim_end());
    let words = words.replace('\n', &format!("\n  {:LABEL_WIDTH$} ", ""));
    format!("  {} {words}\n", paint(style, format!("{label:LABEL_WIDTH$}")))
}

/// Columns that line up in any script. Each row has one style.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = (Style, [String; N])>) -> String {
    let one_line = |cell: String| text::printable(&cell).replace(['\n', '\t'], " ");
    let rows: Vec<_> = rows.into_iter().map(|(style, cells)| (style, cells.map(one_line))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|(_, cells)| cells[at].width()).max().unwrap_or(0));
    let line = |(style, cells): &(Style, [String; N])| {
        let padded =
            cells.iter().zip(widths).map(|(cell, width)| format!("  {cell}{}", " ".repeat(width - cell.width())));
        paint(*style, padded.collect::<String>().trim_end()) + "\n"
    };
    rows.iter().map(line).collect()
}

pub(crate) fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// One line of JSON. serde leaves the C1 controls as they are, and some terminals obey those.
pub(crate) fn json(value: &impl serde::Serialize) -> Outcome<String> {
    Ok(escape_controls(&serde_json::to_string(value)?) + "\n")
}

/// As within a JSON string.
pub(crate) fn escape_controls(text: &str) -> String {
    let is_risky = |c: char| c.is_control() && c != '\n';
    let escape = |c: char| if is_risky(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    if text.contains(is_risky) { text.chars().map(escape).collect() } else { text.into() }
}

/// A result. A reader that has gone, such as `head`, is no error.
pub(crate) fn out(text: &str) -> Outcome<()> {
    let written = match text.contains('\x1b') {
        true => anstream::stdout().write_all(text.as_bytes()),
        false => std::io::stdout().write_all(text.as_bytes()),
    };
    match written.and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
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

/// Text for an XML element or attribute.
pub(crate) fn xml(words: &str) -> String {
    let safe = text::printable(words).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    safe.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
