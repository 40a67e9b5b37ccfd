//! Live diagnostics, and quick fixes for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use belay_compiler::internal::{Note, Workspace, all_codes};
use belay_compiler::{Diagnostic, Severity};
use belay_ir::sources::Sources;
use belay_ir::text;
use serde_json::{Value as Json, json};

use super::documents::{self, is_agent, range_of};
use super::{Answer, Server};
use crate::load;

impl Server<'_> {
    /// The files to compile for a document: itself, or for a policy the agents that take it.
    pub(super) fn roots_of(&self, workspace: &mut Workspace, path: &Path) -> Vec<PathBuf> {
        if is_agent(path) { vec![path.into()] } else { workspace.takers_of(path) }
    }

    fn check<'p>(&self, paths: impl Iterator<Item = &'p PathBuf>) -> Vec<Diagnostic> {
        let mut workspace = Workspace::new(&self.documents, self.documents.agents.iter().cloned());
        let roots: BTreeSet<PathBuf> = paths.flat_map(|path| self.roots_of(&mut workspace, path)).collect();
        // A configuration that is being edited must not take the diagnostics away.
        roots.iter().for_each(|root| workspace.check(root, &load::levels(root, self.shared).unwrap_or_default()));
        workspace.finish()
    }

    /// For each file that is open or has any, and each that has just lost its last.
    pub(super) fn diagnostics(&mut self) -> Vec<Json> {
        let cleared = std::mem::take(&mut self.marked).into_iter().chain(self.documents.open_paths().cloned());
        let mut by_file: BTreeMap<PathBuf, Vec<Json>> = cleared.map(|path| (path, Vec::new())).collect();
        for diagnostic in self.check(self.documents.open_paths()) {
            by_file
                .entry(self.documents.identify(diagnostic.file().as_ref()))
                .or_default()
                .push(self.shown(&diagnostic));
        }
        self.marked = by_file.iter().filter(|(_, found)| !found.is_empty()).map(|(path, _)| path.clone()).collect();
        by_file
            .into_iter()
            .map(|(path, found)| json!({ "uri": self.documents.uri(&path), "diagnostics": found }))
            .collect()
    }

    fn shown(&self, diagnostic: &Diagnostic) -> Json {
        let related = |note: &Note| json!({ "location": self.documents.location(note), "message": note.message() });
        json!({
            "range": range_of(diagnostic.place()),
            "severity": if diagnostic.severity() == Severity::Error { 1 } else { 2 },
            "code": diagnostic.code(),
            "source": "belay",
            "message": format!("{}\n{}", diagnostic.message(), diagnostic.help()),
            "relatedInformation": diagnostic.notes().iter().map(related).collect::<Json>(),
        })
    }

    pub(super) fn fixes(&mut self, params: &Json) -> Answer {
        let (path, source) = self.documents.text(params)?;
        let (asked, mut actions) = (documents::offsets(&source, &params["range"]), Vec::new());
        let line_start =
            |offset: usize| source[..source.floor_char_boundary(offset)].rfind('\n').map_or(0, |at| at + 1);
        for diagnostic in
            self.check([&path].into_iter()).iter().filter(|each| self.documents.identify(each.file().as_ref()) == path)
        {
            let (span, start) = (diagnostic.place().span(), line_start(diagnostic.place().span().start));
            // The cursor may be anywhere on its line.
            if start > asked.end || span.end < line_start(asked.start) {
                continue;
            }
            let mut offer = |title: String, bytes, new: &str, is_preferred: bool| {
                let edit = json!({ "range": documents::range(&source, bytes), "newText": self.documents.with_own_ending(&path, new) });
                let changes = json!({ self.documents.uri(&path): [edit] });
                actions.push(json!({ "title": title, "kind": "quickfix", "diagnostics": [self.shown(diagnostic)], "isPreferred": is_preferred, "edit": { "changes": changes } }));
            };
            if let Some(fix) = diagnostic.fix() {
                let title = if fix.text.is_empty() {
                    "Remove it".into()
                } else {
                    format!("Change to `{}`", text::clip(fix.text.trim(), 40))
                };
                offer(title, fix.span.start..fix.span.end, &fix.text, true);
            }
            let mark = if is_agent(&path) {
                Some("//")
            } else {
                path.extension().filter(|ending| *ending == "rego").map(|_| "#")
            };
            if let Some(mark) = mark.filter(|_| {
                all_codes().any(|about| about.name == diagnostic.code() && about.severity == Severity::Warning)
            }) {
                let indent: String = source[start..].chars().take_while(|c| matches!(c, ' ' | '\t')).collect();
                offer(
                    format!("Allow `{}` here", diagnostic.code()),
                    start..start,
                    &format!("{indent}{mark} belay: allow({})\n", diagnostic.code()),
                    false,
                );
            }
        }
        Ok(actions.into())
    }
}
