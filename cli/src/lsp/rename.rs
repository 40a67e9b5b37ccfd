//! Renaming something in the agents and the policies that mention it.

use std::collections::BTreeMap;
use std::path::Path;

use belay_compiler::internal::{Kind, Note, Symbol};
use belay_ir::written;
use lsp_types::{PrepareRenameResponse, TextEdit, WorkspaceEdit};

use super::complete::TYPES;
use super::documents::is_agent;
use super::navigate::{Indexes, Reach};
use super::params::{AtCursor, Rename};
use super::{Refusal, Server, positions};

/// No input, fact or other value may have these names.
const RESERVED: [&str; 11] =
    ["true", "false", "null", "not", "args", "result", "raw", "status", "stderr", "error", "principal"];

impl Server {
    pub(super) fn prepare_rename(&self, at: AtCursor) -> Result<Option<PrepareRenameResponse>, Refusal> {
        let cursor = self.cursor(&at, Reach::Project)?;
        let Some((place, symbol)) = cursor.mentions().next() else { return Ok(None) };
        let range = positions::range_of(place);
        Ok(Some(PrepareRenameResponse::RangeWithPlaceholder { range, placeholder: symbol.name.to_string() }))
    }

    pub(super) fn rename(&self, params: Rename) -> Result<WorkspaceEdit, Refusal> {
        let cursor = self.cursor(&params.at, Reach::Project)?;
        let mentions = cursor.related();
        if mentions.is_empty() {
            return Err(Refusal::NothingToRename);
        }
        let new = params.new_name.trim().trim_matches('`');
        if new.is_empty() || new.contains(|c: char| matches!(c, '`' | '"' | '\\' | '{' | '}') || c.is_control()) {
            return Err(Refusal::BadName);
        }
        let namesakes: Vec<&Symbol> = cursor.indexes.symbols().filter(|other| other.name == new).collect();
        let mut by_file: BTreeMap<&Path, Vec<TextEdit>> = BTreeMap::new();
        for ((file, _), (place, symbol)) in &mentions {
            if is_reserved(symbol.kind, new) || namesakes.iter().any(|other| clashes(&cursor.indexes, symbol, other)) {
                return Err(Refusal::NameTaken(new.into()));
            }
            by_file.entry(file).or_default().push(edit(file, place, new));
        }
        let changes = by_file.into_iter().filter_map(|(file, edits)| Some((self.documents.uri(file)?, edits)));
        Ok(WorkspaceEdit::new(changes.collect()))
    }
}

fn is_value(kind: Kind) -> bool {
    matches!(kind, Kind::Input | Kind::Fact | Kind::Let | Kind::Local)
}

fn is_reserved(kind: Kind, name: &str) -> bool {
    (is_value(kind) && RESERVED.contains(&name)) || (kind == Kind::Type && TYPES.contains(&name))
}

/// Whether `symbol` cannot take the name that `other` has.
fn clashes(indexes: &Indexes, symbol: &Symbol, other: &Symbol) -> bool {
    let is_either_shared = symbol.owner.is_empty() || other.owner.is_empty();
    let is_near = is_either_shared || indexes.spot(&other.place).0 == indexes.spot(&symbol.place).0;
    if other.name == symbol.name || !is_near {
        return false;
    }
    // A shared action is a member of each agent that uses it.
    let has_same_owner = other.owner == symbol.owner || (symbol.kind == Kind::Action && is_either_shared);
    let are_both_values = is_value(other.kind) && is_value(symbol.kind);
    (has_same_owner && other.kind == symbol.kind) || (are_both_values && other.agent() == symbol.agent())
}

fn edit(file: &Path, place: &Note, new: &str) -> TextEdit {
    let text = place.source_text();
    let mut span = place.span();
    let written = if text[..span.start].ends_with(['`', '"']) {
        new.into()
    } else if is_agent(file) || (new.is_ascii() && written::name(new) == new) {
        written::name(new)
    } else {
        // Rego's own names are ASCII, so `.old` becomes `["new"]`.
        span.start -= 1;
        format!("[\"{new}\"]")
    };
    TextEdit::new(positions::range(text, span.start..span.end), written)
}
