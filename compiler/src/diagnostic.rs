//! One finding, with its place and its fix.

use std::sync::Arc;

use belay_dsl::Span;
use serde::Serialize;

pub(crate) use crate::lints::Code;

/// A file's name as the user would type it, and its text.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub(crate) fn new(name: String, text: String) -> Arc<Self> {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Arc::new(Self { name, text, line_starts })
    }

    pub(crate) fn line_column(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let start = self.line_starts[line - 1];
        (line, belay_ir::text::line_column(&self.text[start..], offset - start).1)
    }

    /// The whole line that holds an offset, with its line break.
    pub(crate) fn line_at(&self, offset: usize) -> Span {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Span::new(self.line_starts[line - 1], self.line_starts.get(line).copied().unwrap_or(self.text.len()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    Error,
    Warning,
}

/// Something said about one place in a file.
#[derive(Clone, Debug)]
pub struct Note {
    pub(crate) source: Arc<Source>,
    pub(crate) span: Span,
    pub(crate) message: String,
}

impl Note {
    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// Both count from 1, and columns count characters.
    pub fn line_column(&self) -> (usize, usize) {
        self.source.line_column(self.span.start)
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn source_text(&self) -> &str {
        &self.source.text
    }

    /// The line and the UTF-16 column of its start and of its end, from 0.
    pub fn utf16_ends(&self) -> [(usize, usize); 2] {
        let source = &self.source;
        [self.span.start, self.span.end.max(self.span.start)].map(|offset| source.text.floor_char_boundary(offset)).map(
            |offset| {
                (
                    source.line_column(offset).0 - 1,
                    source.text[source.line_at(offset).start..offset].encode_utf16().count(),
                )
            },
        )
    }

    /// Those of the first character after the place.
    pub fn end_line_column(&self) -> (usize, usize) {
        self.source.line_column(self.span.end.clamp(self.span.start, self.source.text.len().max(self.span.start)))
    }
}

/// A replacement in a diagnostic's own file.
#[derive(Clone, Debug)]
pub struct Fix {
    /// Bytes of the text as it was decoded, with `\n` for each line ending.
    pub span: Span,
    pub text: String,
    /// It cannot change what the author meant. Otherwise it is a guess.
    pub is_safe: bool,
}

/// It serialises as one entry of `belay check --format json`, and displays as one line.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(crate) code: Code,
    pub(crate) severity: Severity,
    pub(crate) main: Note,
    pub(crate) help: String,
    pub(crate) notes: Vec<Note>,
    pub(crate) fix: Option<Fix>,
}

impl Diagnostic {
    pub(crate) fn new(code: Code, main: Note, help: impl Into<String>) -> Self {
        Self { code, severity: code.about().severity, main, help: help.into(), notes: Vec::new(), fix: None }
    }

    pub(crate) fn noting(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// Offers the name that was probably meant, if the place holds just the wrong one.
    pub(crate) fn meaning(self, meant: Option<&str>) -> Self {
        let span = self.main.span;
        let written = self.main.source.text.get(span.start..span.end).unwrap_or_default();
        let is_name = |text: &str| !text.is_empty() && !text.contains(['"', '`', '\\', '\n']);
        let fix = meant.filter(|meant| is_name(written) && is_name(meant));
        let fix =
            fix.map(|meant| Fix { span, text: meant.into(), is_safe: written.to_lowercase() == meant.to_lowercase() });
        Self { fix, ..self }
    }

    /// A stable name such as `unknown-name`.
    pub fn code(&self) -> &'static str {
        self.code.about().name
    }

    pub fn severity(&self) -> Severity {
        self.severity
    }

    pub fn message(&self) -> &str {
        self.main.message()
    }

    pub fn help(&self) -> &str {
        &self.help
    }

    pub fn file(&self) -> &str {
        self.main.file()
    }

    /// Both count from 1, and columns count characters.
    pub fn line_column(&self) -> (usize, usize) {
        self.main.line_column()
    }

    #[doc(hidden)]
    pub fn place(&self) -> &Note {
        &self.main
    }

    /// Other places that bear on it, such as a declaration.
    #[doc(hidden)]
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    #[doc(hidden)]
    pub fn fix(&self) -> Option<&Fix> {
        self.fix.as_ref()
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (line, column) = self.line_column();
        write!(f, "{}:{line}:{column}: {}: {} ({})", self.file(), self.code(), self.message(), self.help)
    }
}

#[derive(Serialize)]
struct Located<'a> {
    message: &'a str,
    file: &'a str,
    line: usize,
    column: usize,
}

impl<'a> From<&'a Note> for Located<'a> {
    fn from(note: &'a Note) -> Self {
        let (line, column) = note.line_column();
        Self { message: &note.message, file: note.file(), line, column }
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            code: &'a str,
            severity: Severity,
            #[serde(flatten)]
            main: Located<'a>,
            help: &'a str,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            notes: Vec<Located<'a>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            fix: Option<&'a str>,
        }
        let notes = self.notes.iter().map(Located::from).collect();
        let fix = self.fix.as_ref().map(|fix| if fix.is_safe { "safe" } else { "unsafe" });
        Entry { code: self.code(), severity: self.severity, main: (&self.main).into(), help: &self.help, notes, fix }
            .serialize(serializer)
    }
}
