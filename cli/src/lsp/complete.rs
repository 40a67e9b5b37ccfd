//! Completion. The line being typed rarely parses, so its words say what is wanted and the index says what there is.

use std::collections::BTreeSet;
use std::path::Path;

use belay_compiler::internal::{FUNCTIONS, Index, Kind, Workspace};
use belay_ir::{Purpose, Signal, Type, Via, written};
use lsp_types::{CompletionItem, CompletionItemKind};

use super::documents::is_agent;
use super::params::AtCursor;
use super::{Refusal, Server, positions};

const VALUES: &[Kind] = &[Kind::Input, Kind::Fact, Kind::Let];
pub(super) const TYPES: &[&str] = &["string", "int", "number", "bool", "duration", "time", "json", "map"];
const CORRECTIONS: &[&str] = &["retry", "rollback", "replan", "clarify", "interrupt"];
/// Stands where the cursor is, so that the expression parses and is typed.
const PLACEHOLDER: &str = "belay_cursor";

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn item(label: &str, kind: CompletionItemKind, detail: &str) -> CompletionItem {
    CompletionItem { kind: Some(kind), ..CompletionItem::new_simple(label.into(), detail.into()) }
}

impl Server {
    pub(super) fn complete(&self, at: AtCursor) -> Result<Vec<CompletionItem>, Refusal> {
        let (path, text) = self.documents.path_and_text(&at.text_document)?;
        let cursor = positions::offset(&text, at.position);
        let before = text[..cursor].trim_end_matches(is_word);
        let line = before.rsplit('\n').next().unwrap_or_default();
        if !is_agent(&path) || line.trim_start().starts_with("//") {
            return Ok(Vec::new());
        }
        if let Some(expression) = before.strip_suffix('.') {
            return Ok(self.fields(&path, expression, text[cursor..].trim_start_matches(is_word)));
        }
        let block = enclosing_block(before);
        let mut statement = line.rsplit(';').next().unwrap_or_default();
        if statement.trim_end().ends_with('{') && !block.is_empty() {
            statement = "";
        }
        let forms = belay_dsl::forms_in(block);
        if statement.trim().is_empty() && !forms.is_empty() {
            return Ok(forms.iter().map(|(word, example)| item(word, CompletionItemKind::KEYWORD, example)).collect());
        }
        let (keywords, kinds) = wanted(block, statement);
        let mut items: Vec<_> = keywords.iter().map(|word| item(word, CompletionItemKind::KEYWORD, "")).collect();
        if kinds == VALUES {
            items.extend(FUNCTIONS.iter().map(|(name, (_, usage))| item(name, CompletionItemKind::FUNCTION, usage)));
        }
        items.extend(names(&Workspace::index(&path, &self.documents), &path, cursor, kinds));
        Ok(items)
    }

    /// The fields of the expression that ends `before`.
    fn fields(&self, path: &Path, before: &str, after: &str) -> Vec<CompletionItem> {
        let ty = self.type_before(path, before, after);
        let Some(Type::Record(fields)) = ty.as_ref().map(Type::present) else { return Vec::new() };
        let mut items = Vec::new();
        for field in fields.iter() {
            items.push(item(&written::name(&field.name), CompletionItemKind::FIELD, &field.ty.to_string()));
        }
        items
    }

    fn type_before(&self, path: &Path, before: &str, after: &str) -> Option<Type> {
        // Its brackets may not be closed yet.
        for closers in ["", ")", "}\"", "]", "))", " }"] {
            let documents = self.documents.supposing(path, format!("{before}.{PLACEHOLDER}{closers}{after}"));
            let mut types = Workspace::index(path, &documents).types;
            types.retain(|(place, _)| Path::new(place.file()) == path && place.span().end == before.len());
            if let Some((_, ty)) = types.into_iter().max_by_key(|(place, _)| place.span().start) {
                return Some(ty);
            }
        }
        None
    }
}

/// Those of these kinds that are shared, or that belong to the agent that the cursor is in.
fn names(index: &Index, path: &Path, cursor: usize, kinds: &[Kind]) -> Vec<CompletionItem> {
    let above =
        index.scopes.iter().filter(|(place, _)| Path::new(place.file()) == path && place.span().start <= cursor);
    let agent = above.max_by_key(|(place, _)| place.span().start).map_or("", |(_, agent)| agent);
    let mut seen = BTreeSet::new();
    let mut items = Vec::new();
    for symbol in &index.symbols {
        let is_visible = symbol.owner.is_empty() || symbol.owner == agent;
        if !is_visible || !kinds.contains(&symbol.kind) || !seen.insert(&symbol.name) {
            continue;
        }
        let kind = match symbol.kind {
            Kind::Action => CompletionItemKind::FUNCTION,
            Kind::Type | Kind::Agent => CompletionItemKind::CLASS,
            _ => CompletionItemKind::VARIABLE,
        };
        items.push(item(&written::name(&symbol.name), kind, &symbol.signature));
    }
    items
}

/// The keyword of the block whose brace is open, or nothing at the top of the file.
fn enclosing_block(before: &str) -> &str {
    let Some(brace) = open_brace(before) else { return "" };
    let line = before[..brace].rsplit('\n').next().unwrap_or_default();
    match line.split_whitespace().next().unwrap_or("{") {
        // The last line of a long signature.
        word if word.starts_with([')', '}', ']']) => "action",
        word => word,
    }
}

fn open_brace(text: &str) -> Option<usize> {
    let mut closed = 0;
    for (at, c) in text.char_indices().rev() {
        match c {
            '}' => closed += 1,
            '{' if closed == 0 => return Some(at),
            '{' => closed -= 1,
            _ => {}
        }
    }
    None
}

/// The fixed words and the kinds of name that may follow the start of a statement.
fn wanted(block: &str, statement: &str) -> (Vec<&'static str>, &'static [Kind]) {
    let words: Vec<&str> = statement.split(|c: char| !is_word(c)).filter(|word| !word.is_empty()).collect();
    let first = words.first().copied().unwrap_or_default();
    let last = words.last().copied().unwrap_or_default();
    let end = statement.trim_end();
    let only = |all: &[&'static str]| (all.to_vec(), &[][..]);
    let is_declaration = matches!(first, "fact" | "input" | "type" | "action") || block == "type";
    match (first, last) {
        _ if end.ends_with('#') => (Vec::new(), &[Kind::Tag]),
        (_, "called") => (Vec::new(), &[Kind::Action]),
        _ if is_declaration
            && (end.ends_with([':', '[', '<']) || end.ends_with("->") || (first == "type" && end.ends_with('='))) =>
        {
            (TYPES.to_vec(), &[Kind::Type])
        }
        (_, "effect") => only(&["read", "write", "irreversible"]),
        ("effect", _) => only(&["idempotent"]),
        (_, "via") => {
            let addressed = Via::ADDRESSED.iter().map(|(word, _)| *word);
            only(&Vec::from_iter(
                ["http", "mcp", "command", "eval", "user", "model", "agent", "host"].into_iter().chain(addressed),
            ))
        }
        ("via", "agent") | ("test", "for") => (Vec::new(), &[Kind::Agent]),
        ("on", "on") => only(&Signal::ALL.map(|(name, _)| name)),
        (_, "replan") => only(&["step", "local", "global"]),
        (_, "to") => (Vec::new(), &[Kind::Checkpoint]),
        ("on" | "else", _) if end.ends_with("=>") || matches!(last, "then" | "else") => only(CORRECTIONS),
        ("model", "model") if block == "test" => only(&["picks", "says", "scores", "for"]),
        ("model", "for") => only(&Purpose::ALL.map(|(name, _)| name)),
        ("user", "user") => only(&["says", "corrects", "disputes", "requires"]),
        ("expect", "expect" | "not") => {
            (vec!["finished", "waiting", "interrupted", "failed", "denied", "offered", "output"], VALUES)
        }
        (_, "after") | ("after", _) => (Vec::new(), &[Kind::Step]),
        (_, "by") => (Vec::new(), &[Kind::Constraint]),
        ("using" | "use", _)
        | (
            _,
            "using" | "drop" | "only" | "on" | "before" | "fallback" | "probe" | "undo" | "stub" | "answer" | "picks"
            | "denied" | "offered" | "action_failed",
        ) => (Vec::new(), &[Kind::Action]),
        (_, "provides" | "invalidates") => (vec!["verified"], &[Kind::Fact]),
        _ if block == "action" => (vec!["args", "result", "raw", "status", "principal"], VALUES),
        _ => (vec!["principal"], VALUES),
    }
}
