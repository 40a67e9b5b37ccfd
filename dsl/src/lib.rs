//! The syntax of `.agent` files: a pest grammar, a tree with spans, and the formatter.
//!
//! Parsing always gives a tree and a list of errors. This crate resolves no names and does no
//! I/O. It serves the Belay compiler and has no stable interface of its own.

pub mod ast;
mod build;
mod explain;
mod format;
mod scan;

pub use explain::forms_in;
pub use format::{format, one_line};

/// The largest source file, in bytes.
pub const MAX_SOURCE: usize = 4 << 20;
/// The deepest nesting of brackets, and the longest chain of operators.
pub(crate) const MAX_NESTING: usize = 128;

mod grammar {
    #![allow(unreachable_pub)]

    #[derive(pest_derive::Parser)]
    #[grammar = "grammar.pest"]
    pub(crate) struct Grammar;
}

/// A range of bytes in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn to(self, last: Span) -> Self {
        Self::new(self.start, last.end)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub help: Help,
    /// The text is too large or too deep, rather than malformed.
    pub over_limit: bool,
    /// The text that belongs at a span, where there is no doubt of it.
    pub replacement: Option<(String, Span)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Help {
    Text(String),
    /// The word at the error's span should be one of these.
    OneOf(Vec<&'static str>),
}

impl SyntaxError {
    fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: Help::Text(help.into()), over_limit: false, replacement: None }
    }

    fn limit(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { over_limit: true, ..Self::new(span, message, help) }
    }
}

/// Parses text whose line endings are `\n`.
pub fn parse(source: &str) -> (ast::File, Vec<SyntaxError>) {
    match scan::scan(source) {
        Ok(scanned) => build::file(scanned),
        Err(error) => (ast::File::default(), vec![error]),
    }
}
