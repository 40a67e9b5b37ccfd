//! Live diagnostics, and quick fixes for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use belay::{Diagnostic, Severity};
use belay_compiler::internal::{Workspace, all_codes};
use belay_ir::sources::Sources;
use belay_ir::text;
use lsp_types::{
    CodeAction, CodeActionKind, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString,
    PublishDiagnosticsParams, TextEdit, WorkspaceEdit,
};

use super::documents::is_agent;
use super::params::InRange;
use super::{Refusal, Server, positions};

impl Server {
    pub(super) fn workspace(&self) -> Workspace<'_> {
        Workspace::new(&self.documents, self.documents.agents.iter().cloned())
    }

    fn check<'p>(&self, paths: impl IntoIterator<Item = &'p PathBuf>) -> Vec<Diagnostic> {
        let mut workspace = self.workspace();
        let roots: BTreeSet<PathBuf> = paths.into_iter().flat_map(|path| roots_of(&mut workspace, path)).collect();
        for root in &roots {
            // A configuration that is being edited must not take the diagnostics away.
            let levels = belay::internal::lint_levels(root, self.config_file.as_deref()).unwrap_or_default();
            workspace.check(root, &levels);
        }
        workspace.finish()
    }

    /// For each file that is open or has any, and each that has just lost its last.
    pub(super) fn diagnostics(&mut self) -> Vec<PublishDiagnosticsParams> {
        let mut by_file: BTreeMap<PathBuf, Vec<lsp_types::Diagnostic>> = BTreeMap::new();
        for path in self.marked.iter().chain(self.documents.open_paths()) {
            by_file.insert(path.clone(), Vec::new());
        }
        self.marked.clear();
        for diagnostic in self.check(self.documents.open_paths()) {
            let path = self.documents.identify(diagnostic.file().as_ref());
            self.marked.insert(path.clone());
            by_file.entry(path).or_default().push(self.shown(&diagnostic));
        }
        let mut all = Vec::new();
        for (path, diagnostics) in by_file {
            if let Some(uri) = self.documents.uri(&path) {
                all.push(PublishDiagnosticsParams::new(uri, diagnostics, None));
            }
        }
        all
    }

    fn shown(&self, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
        let mut related = Vec::new();
        for note in diagnostic.notes() {
            if let Some(location) = self.documents.location(note) {
                related.push(DiagnosticRelatedInformation { location, message: note.message().into() });
            }
        }
        let is_error = diagnostic.severity() == Severity::Error;
        lsp_types::Diagnostic {
            range: positions::range_of(diagnostic.place()),
            severity: Some(if is_error { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
            code: Some(NumberOrString::String(diagnostic.code().into())),
            source: Some("belay".into()),
            message: format!("{}\n{}", diagnostic.message(), diagnostic.help()),
            related_information: Some(related),
            ..Default::default()
        }
    }

    pub(super) fn fixes(&self, params: InRange) -> Result<Vec<CodeAction>, Refusal> {
        let (path, source) = self.documents.path_and_text(&params.text_document)?;
        let asked = positions::offsets(&source, params.range);
        let mut actions = Vec::new();
        for diagnostic in self.check([&path]) {
            let span = diagnostic.place().span();
            let line = line_start(&source, span.start);
            // The cursor may be anywhere on its line.
            let is_asked = line <= asked.end && span.end >= line_start(&source, asked.start);
            if !is_asked || self.documents.identify(diagnostic.file().as_ref()) != path {
                continue;
            }
            if let Some(fix) = diagnostic.fix() {
                let title = match fix.text.as_str() {
                    "" => "Remove it".into(),
                    new => format!("Change to `{}`", text::clip(new.trim(), 40)),
                };
                let edit = self.documents.edit(&path, &source, fix.span.start..fix.span.end, &fix.text);
                actions.push(CodeAction { is_preferred: Some(true), ..self.action(title, &diagnostic, &path, edit) });
            }
            if let Some(comment) = allowing_comment(&diagnostic, &path, &source[line..]) {
                let edit = self.documents.edit(&path, &source, line..line, &comment);
                actions.push(self.action(format!("Allow `{}` here", diagnostic.code()), &diagnostic, &path, edit));
            }
        }
        Ok(actions)
    }

    fn action(&self, title: String, diagnostic: &Diagnostic, path: &Path, edit: TextEdit) -> CodeAction {
        CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![self.shown(diagnostic)]),
            edit: self.documents.uri(path).map(|uri| WorkspaceEdit::new([(uri, vec![edit])].into())),
            is_preferred: Some(false),
            ..Default::default()
        }
    }
}

/// The files to compile for a document: itself, or for a policy the agents that take it.
pub(super) fn roots_of(workspace: &mut Workspace, path: &Path) -> Vec<PathBuf> {
    if is_agent(path) { vec![path.into()] } else { workspace.takers_of(path) }
}

fn line_start(source: &str, offset: usize) -> usize {
    source[..source.floor_char_boundary(offset)].rfind('\n').map_or(0, |at| at + 1)
}

/// A line to put above a warning's own, in a file that has comments.
fn allowing_comment(diagnostic: &Diagnostic, path: &Path, line: &str) -> Option<String> {
    let code = diagnostic.code();
    all_codes().find(|about| about.name == code && about.severity == Severity::Warning)?;
    let mark = match path.extension() {
        _ if is_agent(path) => "//",
        Some(ending) if ending == "rego" => "#",
        _ => return None,
    };
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    Some(format!("{indent}{mark} belay: allow({code})\n"))
}
