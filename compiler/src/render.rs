//! Draws a diagnostic beside its source with miette.

use std::fmt::{self, Display};

use belay_ir::text;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};

use crate::diagnostic::Note;
use crate::{Diagnostic, Severity};

/// A longer line is not drawn, since it would fill the screen.
const WIDEST_LINE: usize = 400;

impl Diagnostic {
    /// The message, the source around it, the fix and any notes, for a terminal.
    pub fn render(&self, colour: bool) -> String {
        let main = Excerpt::of(&self.main, Some(self)).draw(colour).map(|drawn| drawn.replacen("\n\n", "\n", 1));
        let note = |note: &Note| {
            let (line, column) = note.line_column();
            let plain = || text::printable(&format!("{}:{line}:{column}: note: {}\n", note.file(), note.message));
            Excerpt::of(note, None).draw(colour).unwrap_or_else(plain)
        };
        main.unwrap_or_else(|| text::printable(&format!("{self}\n"))) + &self.notes.iter().map(note).collect::<String>()
    }
}

/// The line that a place starts on, safe to print.
#[derive(Debug)]
struct Excerpt<'a> {
    note: &'a Note,
    /// Absent for a note.
    diagnostic: Option<&'a Diagnostic>,
    line: String,
    marked: SourceSpan,
}

impl<'a> Excerpt<'a> {
    fn draw(&self, colour: bool) -> Option<String> {
        let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_links(false);
        let mut drawn = String::new();
        ((1..=WIDEST_LINE).contains(&self.line.len()) && handler.render_report(&mut drawn, self).is_ok())
            .then_some(drawn)
    }

    fn of(note: &'a Note, diagnostic: Option<&'a Diagnostic>) -> Self {
        let (source, span) = (&note.source.text, note.span);
        let at = source.floor_char_boundary(span.start);
        let start = source[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let end = source[at..].find('\n').map_or(source.len(), |newline| at + newline);
        let stop = source.floor_char_boundary(span.end).clamp(at, end);
        let [before, marked, after] = [start..at, at..stop, stop..end].map(|range| text::printable(&source[range]));
        Self { note, diagnostic, line: format!("{before}{marked}{after}"), marked: (before.len(), marked.len()).into() }
    }
}

impl Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::printable(&self.note.message))
    }
}

impl std::error::Error for Excerpt<'_> {}

impl miette::Diagnostic for Excerpt<'_> {
    fn code<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        let severity = if self.diagnostic?.severity() == Severity::Error { "error" } else { "warning" };
        Some(Box::new(format!("{severity}[{}]", self.diagnostic?.code())))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.diagnostic.map(Diagnostic::severity) {
            Some(Severity::Error) => miette::Severity::Error,
            Some(Severity::Warning) => miette::Severity::Warning,
            None => miette::Severity::Advice,
        })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(text::printable(&self.diagnostic?.help)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::new_primary_with_span(None, self.marked))))
    }
}

// miette would count columns in bytes, which is wrong for Chinese text.
impl SourceCode for Excerpt<'_> {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (line, column) = self.note.line_column();
        let name = text::printable(self.note.file());
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            self.line.as_bytes(),
            (0, self.line.len()).into(),
            line - 1,
            column - 1,
            1,
        )))
    }
}
