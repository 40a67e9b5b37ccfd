//! Collects diagnostics.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;

use belay_dsl::{Span, ast};
use belay_ir::{Type, text};

use crate::Severity;
use crate::diagnostic::{Code, Diagnostic, Note, Source};

/// Past this many, a file needs mending before more would help, and suggestions grow costly.
pub(crate) const MAX_ERRORS: usize = 500;

#[derive(Default)]
pub(crate) struct Report {
    diagnostics: RefCell<Vec<Diagnostic>>,
    errors: Cell<usize>,
    /// The type of each expression, if an editor wants them.
    types: Option<RefCell<Vec<(Note, Type)>>>,
    /// Names whose declarations did not parse. That they are unknown is already reported.
    excused: RefCell<BTreeSet<String>>,
}

/// A report with the file that is being read.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    pub(crate) report: &'a Report,
    pub(crate) source: &'a Arc<Source>,
}

impl Report {
    pub(crate) fn with_types() -> Self {
        Self { types: Some(RefCell::default()), ..Self::default() }
    }

    pub(crate) fn take_types(&self) -> Vec<(Note, Type)> {
        self.types.as_ref().map(RefCell::take).unwrap_or_default()
    }

    pub(crate) fn at<'a>(&'a self, source: &'a Arc<Source>) -> At<'a> {
        At { report: self, source }
    }

    pub(crate) fn excuse(&self, broken: &[ast::Broken]) {
        self.excused.borrow_mut().extend(broken.iter().map(|item| item.name.clone()));
    }

    /// The number of errors so far.
    pub(crate) fn count(&self) -> usize {
        self.errors.get()
    }

    fn is_full(&self) -> bool {
        self.count() >= MAX_ERRORS
    }

    pub(crate) fn has(&self, wanted: impl Fn(&Diagnostic) -> bool) -> bool {
        self.diagnostics.borrow().iter().any(wanted)
    }

    pub(crate) fn push(&self, diagnostic: Diagnostic) {
        if !self.is_full() {
            self.errors.set(self.count() + usize::from(diagnostic.severity == Severity::Error));
            self.diagnostics.borrow_mut().push(diagnostic);
        }
    }

    pub(crate) fn finish(&self) -> Vec<Diagnostic> {
        self.diagnostics.take()
    }
}

impl At<'_> {
    pub(crate) fn note(self, span: Span, message: impl Into<String>) -> Note {
        Note { source: self.source.clone(), span, message: message.into() }
    }

    pub(crate) fn typed(self, span: Span, ty: &Type) {
        self.report.types.iter().for_each(|types| types.borrow_mut().push((self.note(span, ""), ty.clone())));
    }

    /// Reports at the code's own severity.
    pub(crate) fn error(self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.report.push(Diagnostic::new(code, self.note(span, message), help));
    }

    /// What to delete with an item: its `;` and its `///` comment, and its line if it stands alone.
    pub(crate) fn removal(self, item: Span) -> Span {
        let (source, text) = (self.source, &self.source.text);
        let (first, last) = (source.line_at(item.start), source.line_at(item.end));
        let (before, after) =
            (text[first.start..item.start].trim_end(), text[item.end..last.end].trim_start_matches([' ', '\t']));
        if before.is_empty() {
            let docs = text[..first.start]
                .split_inclusive('\n')
                .rev()
                .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with("//"));
            let lengths: Vec<(usize, bool)> =
                docs.map(|line| (line.len(), line.trim_start().starts_with("///"))).collect();
            let above = lengths
                .iter()
                .rposition(|(_, is_doc)| *is_doc)
                .map_or(0, |top| lengths[..=top].iter().map(|(length, _)| length).sum());
            let rest = after.trim_start_matches([';', ' ', '\t']);
            let indent = text[first.start - above..].len() - text[first.start - above..].trim_start().len();
            return match rest.trim().is_empty() {
                true => Span::new(first.start - above, last.end),
                false => Span::new(first.start - above + indent, last.end - rest.len()),
            };
        }
        match after.strip_prefix(';') {
            Some(rest) => Span::new(item.start, last.end - rest.trim_start_matches(' ').len()),
            None if before.ends_with(';') => Span::new(first.start + before.len() - 1, item.end),
            None => item,
        }
    }

    pub(crate) fn mismatch(self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.error(Code::TypeMismatch, span, message, help);
    }

    /// `kind` is what the name should have been, and `declare` the fix when nothing is close.
    pub(crate) fn unknown<'n>(
        self,
        kind: &str,
        name: &ast::Name,
        known: impl IntoIterator<Item = &'n str>,
        declare: &str,
    ) {
        if self.report.is_full() || self.report.excused.borrow().contains(&name.text) {
            return;
        }
        let known: Vec<&str> = known.into_iter().collect();
        let near = text::nearest(&name.text, known.iter().copied());
        let help = match (near, declare) {
            (Some(near), _) => format!("did you mean `{near}`?"),
            (None, "") => {
                text::suggest(&name.text, known).unwrap_or_else(|| "there is none to choose from; remove it".into())
            }
            (None, _) => declare.into(),
        };
        let main = self.note(name.span, format!("there is no {kind} `{}`", name.text));
        // A tag's place holds its `#`, and some names need backticks.
        let is_plain =
            |near: &&str| self.quote(name.span) == name.text && near.chars().all(|c| c.is_alphanumeric() || c == '_');
        self.report.push(Diagnostic::new(Code::UnknownName, main, help).meaning(near.filter(is_plain)));
    }

    pub(crate) fn duplicate(self, kind: &str, name: &ast::Name) {
        self.error(
            Code::DuplicateName,
            name.span,
            format!("the {kind} `{}` is declared twice", name.text),
            "rename or remove one of them",
        );
    }

    /// Reports each name that repeats an earlier one.
    pub(crate) fn distinct<'n>(self, kind: &str, names: impl IntoIterator<Item = &'n ast::Name>) {
        let mut seen = BTreeSet::new();
        names.into_iter().filter(|name| !seen.insert(&name.text)).for_each(|name| self.duplicate(kind, name));
    }

    /// The first of some items of which there may be only one.
    pub(crate) fn single<'i, T>(self, keyword: &str, items: &'i [T], span: impl Fn(&T) -> Span) -> Option<&'i T> {
        for extra in items.iter().skip(1) {
            self.error(Code::DuplicateName, span(extra), format!("`{keyword}` is given twice"), "keep only one");
        }
        items.first()
    }

    /// The entry of a table of fixed words.
    pub(crate) fn one_of<T: Copy>(self, kind: &str, name: &ast::Name, table: &[(&str, T)]) -> Option<T> {
        let found = table.iter().find(|(word, _)| *word == name.text).map(|(_, value)| *value);
        if found.is_none() {
            self.unknown(kind, name, table.iter().map(|(word, _)| *word), "");
        }
        found
    }

    /// An expression, a filter or a line of a test as the IR holds it, which is the same however it is laid out.
    pub(crate) fn canonical(self, span: Span) -> String {
        belay_dsl::one_line(self.source.text.get(span.start..span.end).unwrap_or_default())
    }

    /// Source text on one line.
    pub(crate) fn quote(self, span: Span) -> String {
        let written = self.source.text.get(span.start..span.end).unwrap_or_default();
        written.lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }
}
