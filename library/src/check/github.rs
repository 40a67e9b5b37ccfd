//! Diagnostics as GitHub workflow commands.

use belay_compiler::{Diagnostic, Severity};
use belay_ir::text;

pub(super) fn annotation(diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.severity() == Severity::Error { "error" } else { "warning" };
    let (line, column) = diagnostic.line_column();
    let file = escape(diagnostic.file()).replace(':', "%3A").replace(',', "%2C");
    let mut message = format!("{}\n{}", diagnostic.message(), diagnostic.help());
    for note in diagnostic.notes() {
        message += &format!("\n{}:{}: {}", note.file(), note.line_column().0, note.message());
    }
    format!("::{level} file={file},line={line},col={column},title={}::{}\n", diagnostic.code(), escape(&message))
}

/// A line break would let a file's text start a command of its own.
fn escape(words: &str) -> String {
    text::printable(words).replace('%', "%25").replace('\n', "%0A")
}
