//! One finding, with its place and its fix.

use std::sync::Arc;

use belay_dsl::Span;
use serde::Serialize;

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Code {
    Syntax,
    LimitExceeded,
    UnknownName,
    DuplicateName,
    TypeMismatch,
    Cycle,
    MissingCriteria,
    PolicySyntax,
    PolicyUnknownStage,
    PolicyUnknownFunction,
}

impl Code {
    fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::LimitExceeded => "limit-exceeded",
            Self::UnknownName => "unknown-name",
            Self::DuplicateName => "duplicate-name",
            Self::TypeMismatch => "type-mismatch",
            Self::Cycle => "cycle",
            Self::MissingCriteria => "missing-criteria",
            Self::PolicySyntax => "policy-syntax",
            Self::PolicyUnknownStage => "policy-unknown-stage",
            Self::PolicyUnknownFunction => "policy-unknown-function",
        }
    }
}

/// It serialises as one entry of `belay check --format json`, and displays as one line.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(crate) code: Code,
    pub(crate) source: Arc<Source>,
    pub(crate) span: Span,
    pub(crate) message: String,
    pub(crate) help: String,
}

impl Diagnostic {
    /// A stable name such as `unknown-name`.
    pub fn code(&self) -> &'static str {
        self.code.name()
    }

    pub fn severity(&self) -> Severity {
        Severity::Error
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn help(&self) -> &str {
        &self.help
    }

    pub fn file(&self) -> &str {
        &self.source.name
    }

    /// Both count from 1, and columns count characters.
    pub fn line_column(&self) -> (usize, usize) {
        self.source.line_column(self.span.start)
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (line, column) = self.line_column();
        write!(f, "{}:{line}:{column}: {}: {} ({})", self.file(), self.code(), self.message, self.help)
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            code: &'a str,
            severity: Severity,
            message: &'a str,
            file: &'a str,
            line: usize,
            column: usize,
            help: &'a str,
        }
        let (line, column) = self.line_column();
        let (code, severity, file) = (self.code(), self.severity(), self.file());
        Entry { code, severity, message: &self.message, file, line, column, help: &self.help }.serialize(serializer)
    }
}
