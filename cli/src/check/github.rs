//! Diagnostics as GitHub workflow commands.

use belay_compiler::internal::Note;
use belay_compiler::{Diagnostic, Severity};
use belay_ir::text;

pub(super) fn annotation(diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.severity() == Severity::Error { "error" } else { "warning" };
    let (line, column) = diagnostic.line_column();
    let file = data(diagnostic.file()).replace(':', "%3A").replace(',', "%2C");
    let note = |note: &Note| format!("\n{}:{}: {}", note.file(), note.line_column().0, note.message());
    let notes: String = diagnostic.notes().iter().map(note).collect();
    let message = data(&format!("{}\n{}{notes}", diagnostic.message(), diagnostic.help()));
    format!("::{level} file={file},line={line},col={column},title={}::{message}\n", diagnostic.code())
}

/// A line break would let a file's text start a command of its own.
fn data(words: &str) -> String {
    text::printable(words).replace('%', "%25").replace('\n', "%0A")
}
