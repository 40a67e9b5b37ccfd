//! The root file and everything that it imports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use belay_dsl::{Help, Span, SyntaxError, ast};
use belay_ir::sources::{Sources, Unreadable, join, read_text};
use belay_ir::text;

use crate::diagnostic::{Code, Diagnostic, Fix, Source};
use crate::report::{At, Report};

const MAX_IMPORT_DEPTH: usize = 32;

pub(crate) struct File {
    /// Relative to the root file's folder.
    path: String,
    pub(crate) source: Arc<Source>,
    pub(crate) syntax: ast::File,
    pub(crate) is_root: bool,
}

impl File {
    /// Its folder, relative to the root file's.
    pub(crate) fn folder(&self) -> &str {
        folder_of(&self.path)
    }
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) struct Files {
    pub(crate) folder: PathBuf,
    /// Each file after those that it imports.
    pub(crate) all: Vec<File>,
    /// False if an import failed, so that an unknown type or action may only be in that file.
    pub(crate) complete: bool,
}

struct Loader<'a> {
    files: Files,
    sources: &'a dyn Sources,
    report: &'a Report,
    /// The chain of imports being read.
    open: Vec<String>,
}

impl Files {
    pub(crate) fn load(root: &Path, sources: &dyn Sources, report: &Report) -> Self {
        let files = Self { folder: root.parent().unwrap_or(Path::new("")).into(), all: Vec::new(), complete: true };
        let mut loader = Loader { files, sources, report, open: Vec::new() };
        if let Err(unreadable) = loader.read(root.file_name().unwrap_or_default().to_string_lossy().into_owned()) {
            report_unreadable(report, Code::Syntax, &unreadable);
        }
        loader.files
    }
}

/// Reports in the file itself, at the line that is not text if there is one.
pub(crate) fn report_unreadable(report: &Report, code: Code, unreadable: &Unreadable) {
    let above = unreadable.line.unwrap_or(1) - 1;
    let source = Source::new(unreadable.path.display().to_string(), "\n".repeat(above));
    report.at(&source).error(
        code,
        Span::new(above, above),
        format!("cannot read the file: {}", unreadable.cause),
        &unreadable.fix,
    );
}

impl Loader<'_> {
    fn read(&mut self, path: String) -> Result<(), Unreadable> {
        let full = self.files.folder.join(&path);
        let source = Source::new(full.display().to_string(), read_text(self.sources, &full)?);
        let at = self.report.at(&source);
        let syntax = parse(at);
        self.open.push(path.clone());
        for import in &syntax.imports {
            self.import(at, join(folder_of(&path), &at.plain(import)), import.span);
        }
        self.open.pop();
        self.files.complete &= !syntax.broken.iter().any(|item| item.keyword == "import");
        self.files.all.push(File { path, source: source.clone(), syntax, is_root: self.open.is_empty() });
        Ok(())
    }

    fn import(&mut self, at: At, path: String, span: Span) {
        if self.files.all.iter().any(|file| file.path == path) {
            return;
        }
        if self.open.contains(&path) {
            let message = format!("the imports form a cycle: {} → {path}", self.open.join(" → "));
            return at.error(Code::Cycle, span, message, "move what both files need into a third");
        }
        if self.open.len() > MAX_IMPORT_DEPTH {
            let message = format!("imports nest deeper than the import depth limit of {MAX_IMPORT_DEPTH}");
            at.error(Code::LimitExceeded, span, message, "import the inner files from a file nearer the root");
            self.files.complete = false;
        } else if let Err(unreadable) = self.read(path) {
            let message = format!("cannot import {}: {}", unreadable.path.display(), unreadable.cause);
            at.error(
                Code::UnknownName,
                span,
                message,
                format!("{}; a path starts at this file's folder", unreadable.fix),
            );
            self.files.complete = false;
        }
    }
}

fn parse(at: At) -> ast::File {
    let (syntax, errors) = belay_dsl::parse(&at.source.text);
    report_syntax(at, errors);
    at.report.excuse(&syntax.broken);
    for agent in &syntax.agents {
        at.report.excuse(&agent.broken);
        agent.plans.iter().for_each(|plan| at.report.excuse(&plan.broken));
    }
    syntax
}

fn report_syntax(at: At, errors: Vec<SyntaxError>) {
    for error in errors {
        let help = match error.help {
            Help::Text(help) => help,
            Help::OneOf(words) => text::suggest(&at.quote(error.span), words).unwrap_or_default(),
        };
        let code = if error.over_limit { Code::LimitExceeded } else { Code::Syntax };
        let fix = error.replacement.map(|(text, span)| Fix { span, text, is_safe: true });
        at.report.push(Diagnostic { fix, ..Diagnostic::new(code, at.note(error.span, error.message), help) });
    }
}

/// The source in the one style, or why it does not parse.
pub fn format(name: &str, text: &str) -> Result<String, Vec<Diagnostic>> {
    belay_dsl::format(text).map_err(|errors| {
        let report = Report::default();
        report_syntax(report.at(&Source::new(name.into(), text.into())), errors);
        report.finish()
    })
}
