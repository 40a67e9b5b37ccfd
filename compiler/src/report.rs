//! Collects diagnostics.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use belay_dsl::{Span, ast};
use belay_ir::text;

use crate::diagnostic::{Code, Diagnostic, Source};

/// Past this many, a file needs mending before more would help, and suggestions grow costly.
const MAX_DIAGNOSTICS: usize = 500;

#[derive(Default)]
pub(crate) struct Report {
    diagnostics: RefCell<Vec<Diagnostic>>,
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
    pub(crate) fn at<'a>(&'a self, source: &'a Arc<Source>) -> At<'a> {
        At { report: self, source }
    }

    pub(crate) fn excuse(&self, broken: &[ast::Broken]) {
        self.excused.borrow_mut().extend(broken.iter().map(|item| item.name.clone()));
    }

    pub(crate) fn count(&self) -> usize {
        self.diagnostics.borrow().len()
    }

    fn is_full(&self) -> bool {
        self.count() >= MAX_DIAGNOSTICS
    }

    /// A shared action is checked once for each agent that uses it, so repeats are dropped.
    pub(crate) fn finish(&self) -> Vec<Diagnostic> {
        let all = self.diagnostics.take().into_iter();
        let ordered: BTreeMap<_, _> =
            all.map(|d| ((d.source.name.clone(), d.span, d.code, d.message.clone()), d)).collect();
        ordered.into_values().collect()
    }
}

impl At<'_> {
    pub(crate) fn error(self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) {
        if !self.report.is_full() {
            let diagnostic =
                Diagnostic { code, source: self.source.clone(), span, message: message.into(), help: help.into() };
            self.report.diagnostics.borrow_mut().push(diagnostic);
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
        let help = match declare {
            "" => text::suggest(&name.text, known).unwrap_or_else(|| "there is none to choose from; remove it".into()),
            _ => text::nearest(&name.text, known)
                .map_or_else(|| declare.into(), |near| format!("did you mean `{near}`?")),
        };
        self.error(Code::UnknownName, name.span, format!("there is no {kind} `{}`", name.text), help);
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

    /// Source text on one line.
    pub(crate) fn quote(self, span: Span) -> String {
        let written = self.source.text.get(span.start..span.end).unwrap_or_default();
        written.lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }
}
